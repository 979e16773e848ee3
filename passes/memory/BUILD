load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "memory",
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
        "//passes",
        "//passes/memory/packing",
        "//passes/rewrite",
        "//passes/simplify",
    ],
)
