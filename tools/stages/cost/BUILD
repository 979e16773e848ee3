load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "cost",
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//tools/job",
        "//tools/report/cost",
    ],
)
