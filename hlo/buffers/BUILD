load("//bazel:build_defs.bzl", "COLD_COPTS", "hoist_library")

hoist_library(
    name = "buffers",
    copts = COLD_COPTS,
    visibility = ["//:__subpackages__"],
    deps = [
        "//hlo",
        "//hlo/evaluator",
        "//hlo/semantics",
        "//support",
    ],
)
