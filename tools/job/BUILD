load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "job",
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//cost_model",
        "//hlo/verifier",
        "//parser/io",
        "//passes",
        "//tools/cli",
    ],
)
