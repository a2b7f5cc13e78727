"""A seeded sample of what the fuzzers try: each mutant is taken, or refused with a message."""

import re

import numpy as np
import pytest
from fuzz_seeds import write_seeds
from harness import BUILD, call, measure_peak
from onnx_models import build, save
from tflite_builder import Graph, misalign_zero_points


@pytest.mark.parametrize(
    ("reader", "count"),
    [("tflite", 10_000), ("onnx", 10_000), ("tosa", 5000), ("npy", 5000), ("lw", 600)],
)
def test_mutants(reader, count, tmp_path):
    seeds = write_seeds(reader, tmp_path / "seeds")
    flags = [f"--mutants={count}", f"--last={tmp_path / 'mutant'}"]
    report = call(BUILD / "bin" / "lanewise-mutate", reader, *flags, *seeds)
    taken, refused = map(int, re.findall(r"\d+", report))
    # Mutants that all fail at the door would test nothing.
    assert min(taken, refused) > count / 10, report


def test_mutants_of_misaligned_zero_points(tmp_path):
    """The sanitized build stops at a misaligned load, in the mutator as in the reader."""
    g = Graph()
    g.op("DEQUANTIZE", [g.input("int8", [4], scale=0.5)], [g.tensor("float32", [4])])
    (tmp_path / "seed").write_bytes(misalign_zero_points(g.serialize()))
    flags = ["--mutants=50", f"--last={tmp_path / 'mutant'}"]
    report = call(BUILD / "bin" / "lanewise-mutate", "tflite", *flags, tmp_path / "seed")
    assert int(report.split()[0]) > 0, report


def test_the_constants_of_earlier_files_are_freed(tmp_path):
    """Otherwise a fuzzer runs out of memory at a file that alone would not."""
    indices = 5_000_000
    scales = {"scales": np.array([indices / 4], "f4")}
    model = save(build("y = Resize (x, , scales)", "float[4] x", scales), tmp_path)
    few, many = (
        measure_peak(BUILD / "bin" / "lanewise-mutate", "onnx", *[model] * count)
        for count in (2, 10)
    )
    assert many - few < 2 * indices * 4
