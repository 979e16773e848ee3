load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "check",
    visibility = [
        "//:__pkg__",
        "//backend:__subpackages__",
        "//passes:__subpackages__",
        "//python:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//hlo",
        "//hlo/evaluator",
        "//passes",
        "//support",
    ],
)
