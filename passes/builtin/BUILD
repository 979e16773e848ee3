load("//bazel:build_defs.bzl", "hoist_library")

hoist_library(
    name = "builtin",
    visibility = [
        "//:__pkg__",
        "//backend:__subpackages__",
        "//python:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//hlo/verifier",
        "//passes",
        "//passes/conditional",
        "//passes/lazy",
        "//passes/loop",
        "//passes/memory",
        "//passes/placement",
        "//passes/simplify",
        "//passes/target",
    ],
)
