load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "buffers",
    visibility = ["//:__subpackages__"],
    deps = [
        "//hlo",
        "//hlo/evaluator",
        "//support",
    ],
)
