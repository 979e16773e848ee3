load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "report",
    visibility = ["//:__subpackages__"],
    deps = [
        "//hlo",
        "//hlo/buffers",
        "//parser/proto:buffer_assignment_proto",
        "//passes/memory",
        "//support",
    ],
)
