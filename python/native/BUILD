load("//bazel:build_defs.bzl", "hoist_binary", "hoist_library")

# Manual, since these alone need Python's headers. scripts/test builds them.
hoist_library(
    name = "native",
    copts = [
        "-Os",
        "-fvisibility=hidden",
    ],
    tags = ["manual"],
    deps = [
        "//tools/opt",
        "@hoist_python//:headers",
    ],
    alwayslink = True,
)

hoist_binary(
    name = "_native.so",
    linkopts = [
        # Nothing of ours is exported, so nothing clashes with jaxlib's.
        "-Wl,--exclude-libs,ALL",
        # A wheel carries Abseil and protobuf there. Unlike RUNPATH, RPATH also
        # serves the libraries' own dependencies.
        "-Wl,--disable-new-dtags,-rpath,$$ORIGIN/lib",
    ],
    linkshared = True,
    tags = ["manual"],
    deps = [":native"],
)
