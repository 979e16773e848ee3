"""Reading StableHLO, against MLIR's own parser and against jaxlib's conversion to HLO.

Each figure is the lowest of several runs, and each ratio is jaxlib's over Hoist's.
"""

from functools import partial

from tools.benchmark.harness import HLO_OPT, best_figures, best_milliseconds, corpus, print_table

STEPS = ["steps/decoder_data_parallel", "steps/serving", "field/keras_efficientnet_fp16"]
REPEATS = 5


def main() -> None:
    from jax.interpreters.mlir import make_ir_context
    from jaxlib import _jax
    from jaxlib.mlir import ir

    convert = partial(
        _jax.mlir.mlir_module_to_xla_computation, use_tuple_args=False, return_tuple=False
    )
    rows: list[list[object]] = []
    for step in STEPS:
        path = corpus(f"{step}.mlir")
        text = path.read_text()
        ours = best_figures([HLO_OPT, path, "--timing", "-o", "/dev/null"], repeats=REPEATS)[0][
            "parse_ms"
        ]
        parsed = best_milliseconds(partial(ir.Module.parse, text, make_ir_context()), REPEATS)
        converted = best_milliseconds(partial(convert, text), REPEATS)
        rows.append([path.stem, ours, parsed, parsed / ours, converted, converted / ours])
    print_table(["step", "Hoist, ms", "MLIR, ms", "ratio", "to HLO, ms", "ratio"], rows)
