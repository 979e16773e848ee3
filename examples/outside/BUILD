load("@hoist//bazel:rules.bzl", "hlo_opt", "hlo_test")

cc_binary(
    name = "square",
    srcs = ["square.cc"],
    deps = ["@hoist"],
)

cc_binary(
    name = "my_opt",
    srcs = ["my_opt.cc"],
    deps = ["@hoist"],
)

hlo_opt(
    name = "finished",
    src = "@hoist//examples:train_step.hlo",
    platform = "tpu-v5e",
    tool = ":my_opt",
)

hlo_test(
    name = "fits_test",
    src = "@hoist//examples:train_step.hlo",
    max_bytes = "4e6",
    platform = "tpu-v5e",
)
