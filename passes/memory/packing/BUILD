load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "packing",
    visibility = ["//:__subpackages__"],
    deps = ["//support"],
)
