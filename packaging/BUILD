load("//bazel:archive.bzl", "static_archive")

static_archive(
    name = "archive",
    out = "libhoist.a",
    library = "//:hoist",
)
