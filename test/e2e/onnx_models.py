"""Builds ONNX models from their text form, and runs them in ONNX Runtime."""

import os
import re
from pathlib import Path

import numpy as np
import onnx
from harness import ROOT

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

TYPE_NAMES = {"float32": "float", "float64": "double"}


def declare(name: str, array: np.ndarray) -> str:
    element = TYPE_NAMES.get(array.dtype.name, array.dtype.name)
    return f"{element}{list(array.shape) if array.ndim else ''} {name}"


def build(
    nodes: str,
    inputs: dict[str, np.ndarray] | str,
    constants: dict[str, object] | None = None,
    outputs: str = "y",
    opset: int = 21,
    functions: str = "",
) -> onnx.ModelProto:
    """Among `constants`, Python's floats become `float` and its integers `int64`."""
    if not isinstance(inputs, str):
        inputs = ", ".join(declare(name, array) for name, array in inputs.items())
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": {opset}, "local": 1]>'
        f"main ({inputs}) => ({outputs}) {{ {nodes} }} {functions}"
    )
    for name, value in (constants or {}).items():
        array = np.asarray(value)
        if array.dtype == np.float64 and not isinstance(value, np.ndarray):
            array = array.astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    return model


def save(model: onnx.ModelProto, folder: Path) -> Path:
    path = folder / "model.onnx"
    path.write_bytes(model.SerializeToString())
    return path


def supported_ops(section: str = "ONNX") -> set[str]:
    manual = (ROOT / "docs" / "support.md").read_text()
    table = manual.split(f"## {section}")[1].split("\n## ")[0]
    return set(re.findall(r"^\| `(\w+)`", table, re.M))


def open_onnxruntime(model: onnx.ModelProto) -> onnxruntime.InferenceSession:
    """Runs each node as it stands, since fusing QDQ groups changes their rounding."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def run_onnxruntime(model: onnx.ModelProto, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
    return open_onnxruntime(model).run(None, inputs)
