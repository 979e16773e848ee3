load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "conditional",
    visibility = [
        "//backend:__subpackages__",
        "//passes:__subpackages__",
        "//python:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//cost_model",
        "//hlo",
        "//hlo/analysis",
        "//parser",
        "//passes",
        "//passes/control_flow",
        "//passes/rewrite",
        "//passes/simplify",
        "//support",
    ],
)
