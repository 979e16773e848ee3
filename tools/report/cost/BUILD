load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "cost",
    visibility = [
        "//python:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//cost_model",
        "//hlo",
        "//hlo/analysis",
        "//support",
    ],
)
