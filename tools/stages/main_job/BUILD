load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "main_job",
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//backend",
        "//tools/job",
    ],
)
