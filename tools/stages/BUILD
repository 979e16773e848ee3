load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "stages",
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//backend",
        "//hlo/analysis",
        "//hlo/buffers",
        "//hlo/evaluator",
        "//parser",
        "//passes/memory",
        "//tools/job",
        "//tools/report",
        "//tools/report/cost",
        "//tools/report/page",
    ],
)
