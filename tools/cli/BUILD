load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "cli",
    visibility = [
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = ["//support"],
)
