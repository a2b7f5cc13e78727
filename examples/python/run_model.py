"""Runs a .tflite, .onnx or .mlir model on real values from .npy files, and prints real values."""

import argparse
import sys

import lanewise as lw
import numpy as np


def run(path: str, files: list[str]) -> None:
    model = lw.compile(path)
    if len(files) != len(model.inputs):
        sys.exit(f"{path}: error: the inputs are {[port.name for port in model.inputs]}")
    inputs = []
    for port, file in zip(model.inputs, files, strict=True):
        values = np.load(file)
        inputs.append(port.quantization.quantize(values) if port.quantization else values)

    results = model(*inputs)
    outputs = [results] if len(model.outputs) == 1 else results
    for port, stored in zip(model.outputs, outputs, strict=True):
        print(port.name, port.quantization.dequantize(stored) if port.quantization else stored)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("inputs", nargs="*")
    arguments = parser.parse_args()
    try:
        run(arguments.model, arguments.inputs)
    except (lw.Error, OSError) as error:
        sys.exit(str(error))
