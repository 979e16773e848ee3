load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "verifier",
    visibility = ["//:__subpackages__"],
    deps = [
        "//hlo",
        "//support",
    ],
)
