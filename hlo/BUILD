load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "hlo",
    visibility = ["//:__subpackages__"],
    deps = ["//support"],
)
