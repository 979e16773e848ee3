load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "lazy",
    visibility = [
        "//passes:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//cost_model",
        "//hlo/analysis",
        "//passes",
        "//passes/control_flow",
    ],
)
