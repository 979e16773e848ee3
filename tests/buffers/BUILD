load("//bazel:build_defs.bzl", "hoist_test")

hoist_test(
    name = "buffers_test",
    deps = [
        "//hlo",
        "//hlo/buffers",
        "//hlo/evaluator",
        "//parser",
        "//passes/memory",
        "//tests/random",
        "//tests/util",
    ],
)
