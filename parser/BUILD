load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "parser",
    srcs = glob([
        "*.cc",
        "text/*.cc",
    ]),
    hdrs = glob([
        "*.h",
        "text/*.h",
    ]),
    visibility = ["//:__subpackages__"],
    deps = [
        "//hlo",
        "//hlo/verifier",
    ],
)
