load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "reduce",
    visibility = [
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//hlo/analysis",
        "//hlo/verifier",
        "//parser",
        "//passes/builtin",
    ],
)
