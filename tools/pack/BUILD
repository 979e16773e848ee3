load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "pack",
    visibility = [
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//passes/memory/packing",
        "//support",
    ],
)
