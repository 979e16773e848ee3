"""Shared by the tests that ask real XLA. They run in a Python that has jaxlib 0.10.2."""

import csv
import functools
import os
import subprocess
import unittest

from tools.benchmark.harness import CORPUS, HLO_OPT, corpus, load_script, run, xla_oracle, xla_peer

os.environ.setdefault("JAX_PLATFORMS", "cpu")

needs_corpus = unittest.skipIf(CORPUS is None, "HOIST_CORPUS is not set")


def hlo_opt(*arguments, check=True):
    return run(HLO_OPT, *arguments, check=check)


def oracle(*arguments):
    return run(xla_oracle(), *arguments, check=False)


def peer(*arguments):
    return run(xla_peer(), *arguments, check=False)


def peer_verdicts(paths):
    """ok, invalid or unparsed for each path. One on which XLA aborts is "aborted"."""
    verdicts, pending = {}, [str(path) for path in paths]
    while pending:
        batch = pending[:500]
        output = subprocess.run(
            [xla_peer(), "check", *batch], capture_output=True, check=False
        ).stdout
        words = [line.split(b"\t")[0].decode() for line in output.split(b"\n") if b"\t" in line]
        words += ["aborted"] * (len(words) < len(batch))
        verdicts.update(zip(batch, words, strict=False))
        pending = pending[len(words) :]
    return verdicts


@functools.cache
def oracle_module():
    """xla_oracle.py as a module, for thousands of files in one process."""
    return load_script(xla_oracle().with_name("xla_oracle.py"))


def manifest():
    """The rows of xla-tests/MANIFEST.tsv, each with its module's "path"."""
    with corpus("xla-tests/MANIFEST.tsv").open() as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [row | {"path": corpus("xla-tests") / row["file"]} for row in rows]
