load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "support",
    linkopts = ["-pthread"],
    visibility = ["//:__subpackages__"],
)
