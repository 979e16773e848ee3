load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "value",
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//backend",
        "//hlo/evaluator",
        "//parser",
        "//tools/job",
    ],
)
