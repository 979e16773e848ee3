load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "page",
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//tools/job",
        "//tools/report/page",
        "//tools/stages/memory",
    ],
)
