"""The memory that compiling takes for each byte of weights."""

import os
import sys
from pathlib import Path

import numpy as np
import onnx
from harness import LANEWISE, SANITIZED, call

# A child's peak starts from its parent's, so the parent must be small.
PRINT_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""
WIDTH = 1024


def measure_layers(count: int, folder: Path) -> int:
    layers = "\n".join(f"x{i + 1} = MatMul (x{i}, w{i})" for i in range(count))
    model = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["": 17]>
        layers (float[8, {WIDTH}] x0) => (float[8, {WIDTH}] x{count}) {{ {layers} }}"""
    )
    rng = np.random.default_rng(0)
    for i in range(count):
        weights = rng.random((WIDTH, WIDTH), np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, f"w{i}"))
    onnx.save(model, folder / "layers.onnx")
    command = [LANEWISE, "compile", folder / "layers.onnx", "-o", folder / "layers.o"]
    return int(call(sys.executable, "-c", PRINT_PEAK, *command))


def test_compiling_holds_the_weights_about_three_times(tmp_path, monkeypatch):
    # AddressSanitizer would hold on to freed memory, and adds a byte of shadow to every eight.
    monkeypatch.setenv("ASAN_OPTIONS", os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0")
    growth = measure_layers(20, tmp_path) - measure_layers(4, tmp_path)
    shadow = growth / 9 if SANITIZED else 0
    assert growth - shadow <= 3.2 * 16 * WIDTH * WIDTH * 4
