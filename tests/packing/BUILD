load("//bazel:build_defs.bzl", "hoist_test")

hoist_test(
    name = "packing_test",
    data = ["//tools:hlo-pack"],
    deps = [
        "//passes/memory/packing",
        "//tests/util",
        "//tools/pack",
    ],
)
