"""The memory that compiling takes for each byte of weights."""

from pathlib import Path

import numpy as np
import onnx
from harness import LANEWISE, SANITIZED, measure_peak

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
    return measure_peak(LANEWISE, "compile", folder / "layers.onnx", "-o", folder / "layers.o")


def test_compiling_holds_the_weights_about_three_times(tmp_path):
    growth = measure_layers(20, tmp_path) - measure_layers(4, tmp_path)
    # AddressSanitizer adds a byte of shadow to every eight.
    shadow = growth / 9 if SANITIZED else 0
    assert growth - shadow <= 3.2 * 16 * WIDTH * WIDTH * 4
