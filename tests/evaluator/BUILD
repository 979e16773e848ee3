load("//bazel:build_defs.bzl", "hoist_library", "hoist_test")

hoist_library(
    name = "broken_passes",
    testonly = True,
    copts = ["-O0"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//hlo",
        "//passes",
    ],
)

hoist_test(
    name = "evaluator_test",
    deps = [
        ":broken_passes",
        "//hlo/evaluator",
        "//hlo/verifier",
        "//parser",
        "//passes/check",
        "//support",
        "//tests/util",
    ],
)
