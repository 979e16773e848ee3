load("//bazel:build_defs.bzl", "hoist_binary", "hoist_library")

hoist_library(
    name = "random",
    testonly = True,
    visibility = ["//tests:__subpackages__"],
    deps = ["//hlo"],
)

hoist_binary(
    name = "random-modules",
    testonly = True,
    srcs = ["random_modules_main.cc"],
    deps = [
        ":random",
        "//parser",
    ],
)
