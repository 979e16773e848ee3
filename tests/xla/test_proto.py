"""Protos both ways, with XLA as the judge."""

import os
import re
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from jaxlib import _hlo

from tests.xla.common import hlo_opt, manifest, needs_corpus, oracle_module
from tools.benchmark.harness import corpus

# HOIST_CASES=5410 tries every module.
CASES = int(os.environ.get("HOIST_CASES", "600"))


def from_proto(data):
    return _hlo.HloModule.from_serialized_hlo_module_proto(data)


def canonical(module):
    """What `xla-oracle equal` compares when a proto is involved."""
    oracle = oracle_module()
    text = oracle.full_text(from_proto(module.as_serialized_hlo_module_proto()))
    text = re.sub(r"(?<=backend_config=)\{.*\}$", oracle.sort_keys, text, flags=re.MULTILINE)
    return "\n".join(sorted(oracle.inline_frames(text).strip().split("\n\n")))


def difference(expected, output):
    """The first line of XLA's reading of our output that is not the expected one."""
    try:
        if output.suffix == ".pb":
            found = canonical(from_proto(output.read_bytes()))
        else:
            found = canonical(_hlo.hlo_module_from_text(output.read_text()))
    except (OSError, RuntimeError) as error:
        return str(error)[:300]
    pairs = zip([*expected.splitlines(), ""], [*found.splitlines(), ""], strict=False)
    return next((f"{a[:300]}\n  became {b[:300]}" for a, b in pairs if a != b), None)


@needs_corpus
class ProtoTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def failures(self, paths, output_suffix):
        def convert(numbered):
            output = self.folder / f"out{numbered[0]}{output_suffix}"
            return output, hlo_opt(numbered[1], "--verify=none", "-o", output, check=False)

        with ThreadPoolExecutor() as pool:
            results = list(pool.map(convert, enumerate(paths)))
        failures = []
        for path, (output, result) in zip(paths, results, strict=True):
            expected = canonical(oracle_module().load(str(path)))
            if problem := result.stderr if result.returncode else difference(expected, output):
                failures.append(f"{path.parent.name}/{path.name}: {problem}")
        return failures

    def assert_nearly_all(self, paths, output_suffix):
        failures = self.failures(paths, output_suffix)
        print(f"{len(paths) - len(failures)} of {len(paths)} survive", *failures, sep="\n")
        self.assertLessEqual(len(failures), len(paths) * 0.005)

    def sample(self):
        paths = [row["path"] for row in manifest() if row["proto"] == "proto"]
        return paths[:: max(1, len(paths) // CASES)]

    def test_xla_reads_our_protos(self):
        self.assert_nearly_all(self.sample(), ".pb")

    def test_we_read_xlas_protos(self):
        protos = []
        for path in self.sample():
            protos.append(self.folder / f"{path.parent.name}.{path.stem}.pb")
            module = _hlo.hlo_module_from_text(path.read_text())
            protos[-1].write_bytes(module.as_serialized_hlo_module_proto())
        self.assert_nearly_all(protos, ".hlo")

    def test_jax_files_survive_in_both_forms(self):
        protos = sorted(corpus("jax").glob("*.pb"))
        self.assertTrue(protos)
        self.assertEqual(self.failures(protos, ".hlo"), [])
        self.assertEqual(self.failures(protos, ".pb"), [])
        self.assertEqual(self.failures([path.with_suffix(".hlo") for path in protos], ".pb"), [])

    def test_compiled_hlo_protos_give_the_module_inside(self):
        protos = sorted(corpus("dumps").glob("*.pb"))
        self.assertTrue(protos)
        for path in protos:
            # An HloProto starts with its module: a tag, a length, the bytes.
            data = path.read_bytes()
            end = next(i for i in range(1, 6) if data[i] < 0x80) + 1
            size = sum((byte & 0x7F) << 7 * i for i, byte in enumerate(data[1:end]))
            expected = canonical(from_proto(data[end : end + size]))
            for output in (self.folder / "out.hlo", self.folder / "out.pb"):
                hlo_opt(path, "--verify=strict", "-o", output)
                self.assertIsNone(difference(expected, output), path.name)
