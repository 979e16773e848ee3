load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "util",
    testonly = True,
    copts = ["-O0"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//hlo/verifier",
        "//parser",
        "//passes",
        "//passes/builtin",
        "//passes/check",
        "@hoist_system//:gtest",
    ],
)
