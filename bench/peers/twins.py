"""Writes a `.mlir` workload as the TFLite model that a user would have for it.

Only the ops and attributes that the workloads use are translated.
"""

import json
import math
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..tflite import RELU6, Graph, Type
from ..workload import DTYPES

TENSOR = r"tensor<((?:\d+x)*)(!quant\.uniform<[^>]*>|\w+)>"
STATEMENT = r"(%\w+) = \w+\.(\w+) (.*?) : (?:\(.*?\) -> )?" + TENSOR
# The ops that map one to one: TFLite's name, and its options.
PLAIN_OPS: dict[str, tuple[str, dict[str, Any]]] = {
    "dequantize": ("DEQUANTIZE", {}),
    "mul": ("MUL", {"options": "Mul"}),
    "quantize": ("QUANTIZE", {}),
    "sigmoid": ("LOGISTIC", {}),
    "softmax": ("SOFTMAX", {"options": "Softmax", "beta": 1.0}),
    "sub": ("SUB", {"options": "Sub"}),
}


def _parse_type(extents: str, element: str) -> Type:
    """Plain 8- and 16-bit integers get a scale of one, as the fast kernels need a scale."""
    grid = (1.0, 0) if element in ("i8", "ui8", "i16") else None
    if found := re.search(r"<(\w+):f32, ([^:>]+):?(.*)>", element):
        element, grid = found[1], (float(found[2]), int(found[3] or 0))
    return Type(tuple(map(int, extents.split("x")[:-1])), np.dtype(DTYPES[element]), grid)


@dataclass
class Op:
    name: str
    inputs: list[int]
    result: Type
    text: str

    def get(self, attribute: str, default: Any = None) -> Any:
        found = re.search(rf"\b{attribute} = (\[.*?\]|\S+)", self.text)
        return json.loads(found[1]) if found else default


class Twin(Graph):
    """Where TFLite has a second usual way to say an op, `other_way` takes that."""

    def __init__(self, source: str, other_way: bool) -> None:
        self.other_way = other_way
        for alias, meaning in re.findall(r"^(!\w+) = (.*)", source, re.MULTILINE):
            source = re.sub(rf"(?<=x){alias}\b", meaning, source)
        source = " ".join(source.split())
        parameters = re.findall(rf"(%\w+): {TENSOR}", source)
        super().__init__([_parse_type(*parts) for _, *parts in parameters])
        values = {name: i for i, (name, *_) in enumerate(parameters)}
        for value, name, text, *result in re.findall(STATEMENT, source):
            inputs = [values[operand] for operand in re.findall(r"%\w+", text)]
            op = Op(name, inputs, _parse_type(*result), text)
            values[value] = getattr(self, f"on_{name}", self.on_plain)(op)

    def view(self, x: int, *shape: int) -> int:
        """Reshapes. An input is declared in the wanted shape instead, which is free."""
        if x >= self.input_count:
            return self.reshape(x, *shape)
        self.types[x] = self.types[x].shaped(*shape)
        return x

    def on_plain(self, op: Op) -> int:
        name, fields = PLAIN_OPS[op.name]
        return self.add(name, op.result, *op.inputs, **fields)

    def on_constant(self, op: Op) -> int:
        return self.constant(np.array(json.loads(op.text[len("dense<") : -1]), op.result.dtype))

    def on_add(self, op: Op) -> int:
        x, y = op.inputs
        if self.types[x].dtype != op.result.dtype:
            x = self.add("CAST", op.result, x)
        return self.add("ADD", op.result, x, y, options="Add", potScaleInt16="saturate" in op.text)

    def on_clamp(self, op: Op) -> int:
        assert (op.get("min"), op.get("max")) == (0, 6)
        self.operators[-1].builtinOptions.fusedActivationFunction = RELU6
        return op.inputs[0]

    def on_pool(self, op: Op) -> int:
        x, result, is_planar = op.inputs[0], op.result, "channels_first" in op.text
        window, strides = op.get("window"), op.get("strides", [1, 1])
        pads = op.get("pads", [0] * 4)
        if is_planar and self.other_way:  # Each plane is an image of one channel.
            x = self.view(x, *self.types[x].shape[1:], 1)
            result = result.shaped(*result.shape[1:], 1)
        elif is_planar:
            x = self.transpose(x, 0, 2, 3, 1)
            result = result.shaped(*(result.shape[axis] for axis in (0, 2, 3, 1)))
        axes = zip(self.types[x].shape[1:3], window, strides, strict=True)
        totals = [max((math.ceil(n / s) - 1) * s + w - n, 0) for n, w, s in axes]
        is_same = pads == [t // 2 for t in totals] + [t - t // 2 for t in totals]
        if any(pads) and not is_same:
            # After a ReLU, real zero is the lowest value, so PAD serves a maximum.
            assert result.grid
            result = replace(result, grid=(result.grid[0], np.iinfo(result.dtype).min))
            self.types[x] = replace(self.types[x], grid=result.grid)
            amounts = np.array([[0, *pads[:2], 0], [0, *pads[2:], 0]], np.int32).T
            padded = result.shaped(*(amounts.sum(1) + self.types[x].shape).tolist())
            x = self.add("PAD", padded, x, amounts)
        names = ("filterHeight", "filterWidth", "strideH", "strideW")
        fields = dict(zip(names, window + strides, strict=True)) | {"padding": int(not is_same)}
        x = self.add(f"{op.text.split()[0].upper()}_POOL_2D", result, x, options="Pool2D", **fields)
        return self.transpose(x, 0, 3, 1, 2) if is_planar and not self.other_way else x

    def on_reduce(self, op: Op) -> int:
        x, axes, result = op.inputs[0], op.get("axes"), op.result
        if self.other_way:
            shape = self.types[x].shape
            result = result.shaped(*(1 if axis in axes else n for axis, n in enumerate(shape)))
        return self.add("MEAN", result, x, axes, options="Reducer", keepDims=self.other_way)

    def on_resize(self, op: Op) -> int:
        x, size = op.inputs[0], op.result.shape[1:3]
        fields: dict[str, Any] = {"halfPixelCenters": "half_pixel" in op.text}
        return self.add("RESIZE_BILINEAR", op.result, x, size, options="ResizeBilinear", **fields)

    def on_stack(self, op: Op) -> int:
        axis, shape, count = op.get("axis"), op.result.shape, len(op.inputs)
        if not self.other_way:
            return self.add(
                "PACK", op.result, *op.inputs, options="Pack", axis=axis, valuesCount=count
            )
        rows, columns = math.prod(shape[:axis]), math.prod(shape[axis + 1 :])
        inputs = [self.view(x, rows, columns) for x in op.inputs]
        result = op.result.shaped(rows, count * columns)
        return self.add("CONCATENATION", result, *inputs, options="Concatenation", axis=1)

    def on_transpose(self, op: Op) -> int:
        return self.transpose(op.inputs[0], *op.get("permutation"))


def make_twins(source: str) -> list[bytes]:
    """One model, or two."""
    return list(dict.fromkeys(Twin(source, other_way).serialize() for other_way in (False, True)))
