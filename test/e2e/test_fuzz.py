"""A seeded sample of what the fuzzers try: each mutant is taken, or refused with a message."""

import re

import pytest
from fuzz_seeds import write_seeds
from harness import BUILD, call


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
