load("//bazel:build_defs.bzl", "hoist_test")

hoist_test(
    name = "simplify_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//hlo/analysis",
        "//hlo/evaluator",
        "//hlo/verifier",
        "//parser",
        "//passes",
        "//passes/builtin",
        "//passes/simplify",
        "//tests/random",
        "//tests/util",
    ],
)
