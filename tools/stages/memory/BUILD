load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "memory",
    visibility = ["//tools:__subpackages__"],
    deps = ["//tools/job"],
)
