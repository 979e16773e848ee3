load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "memory",
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//hlo/analysis",
        "//hlo/buffers",
        "//passes/memory",
        "//tools/job",
        "//tools/report",
    ],
)
