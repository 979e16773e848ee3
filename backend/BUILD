load("//bazel:build_defs.bzl", "hoist_library")
load("//bazel:proto.bzl", "hoist_proto_library")

hoist_proto_library(
    name = "executable_proto",
    src = "executable.proto",
)

hoist_library(
    name = "backend",
    visibility = [
        "//python:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        ":executable_proto",
        "//cost_model",
        "//cost_model/chip_file",
        "//hlo",
        "//hlo/analysis",
        "//hlo/buffers",
        "//hlo/evaluator",
        "//hlo/verifier",
        "//parser",
        "//parser/proto",
        "//passes",
        "//passes/builtin",
        "//passes/memory",
        "//passes/placement",
        "//support",
    ],
)
