load("//bazel:build_defs.bzl", "hoist_binary")

package(default_visibility = ["//visibility:public"])

hoist_binary(
    name = "hlo-opt",
    srcs = ["hlo_opt_main.cc"],
    static = True,
    deps = ["//tools/opt"],
)

hoist_binary(
    name = "hlo-reduce",
    srcs = ["hlo_reduce_main.cc"],
    static = True,
    deps = [
        "//parser/io",
        "//parser/proto",
        "//tools/cli",
        "//tools/reduce",
    ],
)

hoist_binary(
    name = "hlo-pack",
    srcs = ["hlo_pack_main.cc"],
    static = True,
    deps = [
        "//tools/cli",
        "//tools/pack",
    ],
)
