"""Copies, schedules and recomputation, judged by real XLA."""

import re
import statistics
import tempfile
import unittest
from pathlib import Path

from tests.xla.common import hlo_opt, needs_corpus, oracle, oracle_module
from tools.benchmark import bench_memory
from tools.benchmark.harness import corpus


def difference(before, after, seeds=2):
    """Why XLA's results for the two differ, if they do. The second runs as it stands."""
    xla = oracle_module()
    xla.jax.config.update("jax_enable_x64", True)
    programs = xla.Program(str(before), False), xla.Program(str(after), True)
    for seed in range(seeds):
        for x, y in zip(*(program.run(seed)[1] for program in programs), strict=True):
            if why := xla.difference(x, y, None):
                return why
    return None


def runs_on_one_device(text):
    return not re.search(r"token\[\]|callback|num_partitions=|replica_count=|all-reduce", text)


@needs_corpus
class MemoryTest(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.output = self.scratch / "out.hlo"

    def test_models_need_less_than_under_xla(self):
        rows = bench_memory.working_byte_rows(sorted(corpus("models").glob("*.hlo")))
        self.assertLessEqual(max(row[3] for row in rows), 1)
        self.assertLessEqual(statistics.geometric_mean(row[3] for row in rows), 0.8)

    def test_jax_programs_need_less_than_under_xla(self):
        rows = bench_memory.working_byte_rows(bench_memory.unoptimized_programs())
        self.assertLessEqual(statistics.mean(row[3] for row in rows), 0.95)

    def test_schedule_matches_xlas_best_under_its_own_assignment(self):
        before = corpus("wins/convnet_schedule.before.hlo")
        hlo_opt(before, "--passes=hlo-memory-scheduler", "-o", self.output)
        self.assertLessEqual(bench_memory.xla_temporary_bytes(self.output), 242_152)

    def test_rescheduled_programs_give_the_same_results(self):
        for path in sorted(corpus("jax").glob("*.opt.hlo")):
            text = path.read_text()
            if re.search(r"token\[\]|callback", text):
                continue
            with self.subTest(path.name):
                hlo_opt(path, "--passes=hlo-memory-scheduler", "-o", self.output)
                if runs_on_one_device(text):
                    self.assertIsNone(difference(path, self.output))
                else:
                    result = oracle("run-same", path, self.output, "--seeds=2")
                    self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_guarded_recomputation_survives_xlas_compiler(self):
        path = corpus("jax/transformer_adam.hlo")
        hlo_opt(path, "--passes=rematerialization", "--memory-limit=1000000", "-o", self.output)
        self.assertLess(
            bench_memory.xla_temporary_bytes(self.output), bench_memory.xla_temporary_bytes(path)
        )

    def test_our_copies_can_stand_in_for_xlas(self):
        """XLA's own copies come out of its finished programs, and ours go in."""
        copy = re.compile(r"^  (%copy\.\d+) = (\S+) copy\((%[\w.-]+)\).*$", re.MULTILINE)
        for name in (
            "kv_cache_decode",
            "scan_lstm_grad",
            "ode_adaptive",
            "nested_cond",
            "grad_accumulation",
            "prng_dropout",
        ):
            path = corpus(f"jax/{name}.opt.hlo")
            text = path.read_text().replace(", is_scheduled=true", "", 1)
            text = re.sub(r", control-predecessors=\{.*?\}", "", text)
            shapes = dict(re.findall(r"^  (%[\w.-]+) = (\S+) ", text, re.MULTILINE))
            for result, shape, source in copy.findall(text):
                if shapes.get(source) == shape:
                    text = text.replace(f"{result} = {shape} copy(", f"{result} = {shape} bitcast(")
            with self.subTest(name):
                bare = self.scratch / "bare.hlo"
                bare.write_text(text)
                hlo_opt(bare, "--passes=copy-insertion,hlo-memory-scheduler", "-o", self.output)
                self.assertIsNone(difference(path, self.output))
