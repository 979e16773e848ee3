load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "io",
    visibility = ["//:__subpackages__"],
    deps = [
        "//parser",
        "//parser/proto",
    ],
)
