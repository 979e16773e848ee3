load("//bazel:build_defs.bzl", "hoist_test")

hoist_test(
    name = "fit_test",
    deps = [
        "//driver",
        "//hlo",
        "//hlo/semantics",
        "//passes/estimate",
        "//passes/fit",
        "//passes/partition",
        "//tests/random",
        "//tests/util",
    ],
)
