load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "control_flow",
    visibility = [
        "//backend:__subpackages__",
        "//passes:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//hlo",
        "//hlo/analysis",
    ],
)
