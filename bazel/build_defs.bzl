"""How Hoist's own C++ targets are built. Internal: users want rules.bzl."""

load("@hoist_system//:link.bzl", "STATIC_LINKOPTS")
load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

COPTS = [
    "-Wall",
    "-Wextra",
    # Designated initializers leave fields at their defaults on purpose, and
    # counts are signed.
    "-Wno-missing-field-initializers",
    "-Wno-sign-compare",
    # GCC 12 reports these falsely inside the standard library and Abseil.
    "-Wno-array-bounds",
    "-Wno-restrict",
    "-Wno-maybe-uninitialized",
    # A fused multiply-add would make results depend on the build machine.
    "-ffp-contract=off",
    "-fno-semantic-interposition",
    "-fomit-frame-pointer",
    "-pipe",
]

# For the few libraries that every byte of a dump goes through.
HOT_COPTS = ["-O3"]

# For code that decides while other libraries do the work, and for tests: less
# optimizing is a faster build.
COLD_COPTS = ["-O1"]
TEST_COPTS = [
    "-O0",
    "-U_FORTIFY_SOURCE",  # Some C libraries refuse it without optimization.
]

def _including(precompiled):
    return ["-include", "hoist_%s.h" % precompiled]

def hoist_library(name, srcs = None, hdrs = None, deps = [], copts = [], precompiled = "common", **kwargs):
    """A library whose headers are included as "hoist/<folder>/<file>".

    Args:
      name: the target's name.
      srcs: by default, every source in the folder that is not a test or a main.
      hdrs: by default, every header in the folder.
      deps: besides Abseil.
      copts: besides the project's.
      precompiled: which header of //bazel/precompiled suits its sources.
      **kwargs: passed to cc_library.
    """
    cc_library(
        name = name,
        srcs = native.glob(["*.cc"], exclude = ["*_test.cc", "*_main.cc"]) if srcs == None else srcs,
        hdrs = native.glob(["*.h", "*.def"], allow_empty = True) if hdrs == None else hdrs,
        include_prefix = "hoist/" + native.package_name(),
        strip_include_prefix = ".",
        copts = COPTS + copts + _including(precompiled),
        linkstatic = True,
        deps = deps + ["//bazel:absl", "//bazel/precompiled:" + precompiled],
        **kwargs
    )

def hoist_binary(name, static = False, copts = [], linkopts = [], **kwargs):
    """A program. A static one starts several milliseconds sooner."""
    cc_binary(
        name = name,
        copts = COPTS + copts,
        linkopts = linkopts + ["-pthread"] + select({
            "//bazel:sanitizer": [],
            "//conditions:default": STATIC_LINKOPTS if static else [],
        }),
        **kwargs
    )

def hoist_test(name, srcs = None, deps = [], **kwargs):
    """A GoogleTest binary, by default of every test in the folder."""
    cc_test(
        name = name,
        srcs = native.glob(["*_test.cc"]) if srcs == None else srcs,
        copts = COPTS + TEST_COPTS + _including("testing"),
        linkopts = ["-pthread"],
        deps = deps + ["//bazel/precompiled:testing", "//bazel:gtest"],
        **kwargs
    )
