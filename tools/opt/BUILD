load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "opt",
    visibility = [
        "//:__pkg__",
        "//python:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//cost_model/chip_file",
        "//parser/proto",
        "//passes/builtin",
        "//passes/check",
        "//tools/stages",
    ],
)
