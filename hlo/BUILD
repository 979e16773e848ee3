load("//bazel:build_defs.bzl", "HOT_COPTS", "hoist_library")

hoist_library(
    name = "hlo",
    copts = HOT_COPTS,
    visibility = ["//:__subpackages__"],
    deps = ["//support"],
)
