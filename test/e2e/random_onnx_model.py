"""Grows a random ONNX graph node by node. ONNX Runtime says what each result is.

Two correct programs may round a float differently. So each tensor carries a bound on that, which
is found by running its node on disturbed inputs. A node that would turn such an error into a jump
is not kept, which lets every integer, quantized or not, be compared exactly.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import onnx
from onnx import helper
from onnx_models import open_onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as ort
from random_search import Draws, Unsuitable, require

OPSETS = [9, 11, 12, 13, 17, 18, 19, 21, 21, 23, 24, 24]
# What one node may add to the error, and the most that a tensor may have, by the size of its data.
ROUNDING = {"float32": 4e-6, "float16": 2e-3}
LARGEST_ERROR = {"float32": 3e-4, "float16": 3e-2}
REFUSALS = (
    ort.Fail,
    ort.InvalidArgument,
    ort.InvalidGraph,
    ort.NotImplemented,
    ort.RuntimeException,
)


@dataclass(frozen=True)
class Value:
    name: str
    data: np.ndarray
    # By how much any element may differ from ONNX Runtime's.
    error: float = 0
    # The scale and zero point of the DequantizeLinear that made it.
    grid: tuple[np.ndarray, np.ndarray] | None = None
    # Whether one of its sizes depends on the data.
    has_count: bool = False

    @property
    def shape(self) -> list[int]:
        return list(self.data.shape)

    @property
    def rank(self) -> int:
        return self.data.ndim

    @property
    def kind(self) -> str:
        return self.data.dtype.name

    @property
    def is_float(self) -> bool:
        return self.data.dtype.kind == "f"

    @property
    def peak(self) -> float:
        return float(abs(self.data.astype(float)).max(initial=0))


@dataclass(frozen=True)
class Recipe:
    """How to add one op to a graph, given its main operand."""

    name: str
    add: Callable[["RandomGraph", str, Value], object]
    kinds: list[str]
    ranks: range

    def accepts(self, value: Value) -> bool:
        return value.kind in self.kinds and value.rank in self.ranks and not value.has_count


def declare(value: Value) -> onnx.ValueInfoProto:
    code = helper.np_dtype_to_tensor_dtype(value.data.dtype)
    return helper.make_tensor_value_info(value.name, code, value.shape)


class RandomGraph(Draws):
    """If `quantized`, float ops stand between DequantizeLinear and QuantizeLinear."""

    def __init__(self, seed: int, quantized: bool):
        super().__init__(seed)
        self.quantized = quantized
        self.opset = self.draw_opset()
        self.inputs: list[Value] = []
        self.constants: list[Value] = []
        self.results: list[Value] = []
        self.nodes: list[onnx.NodeProto] = []

    def draw_opset(self) -> int:
        return self.choice([opset for opset in OPSETS if opset >= 13 or not self.quantized])

    # Tensors

    def data(self, kind: str, shape) -> np.ndarray:
        if kind == "bool":
            return np.asarray(self.rng.random(shape) < 0.5)
        if kind.startswith("float"):
            data = self.rng.normal(0, 1.5, shape)
            return np.asarray(np.round(data * 2) / 2 if self.chance(0.2) else data, kind)
        limits = np.iinfo(kind)
        low, high = max(limits.min, -1000), min(limits.max, 1000)
        return np.asarray(self.rng.integers(low, high + 1, shape), kind)

    def input(self, data: np.ndarray) -> Value:
        self.inputs.append(Value(f"x{len(self.inputs)}", np.asarray(data)))
        return self.inputs[-1]

    def constant(self, data) -> Value:
        """Python's floats become `float32`, and its integers `int64`."""
        array = np.asarray(data)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.constants.append(Value(f"c{len(self.constants)}", array))
        return self.constants[-1]

    def operand(self, data: np.ndarray, is_input: float = 0.6) -> Value:
        """A new input or constant."""
        value = (self.input if self.chance(is_input) else self.constant)(data)
        return self.snap(value) if self.quantized and value.kind == "float32" else value

    def partner(self, x: Value, adjust=None, grows: bool = True) -> Value:
        """A second operand that broadcasts with `x`: an earlier tensor, or a new one."""
        earlier = [v for v in self.inputs + self.results if (v.kind, v.shape) == (x.kind, x.shape)]
        earlier = [value for value in earlier if not value.has_count]
        if earlier and not adjust and self.chance(0.4):
            return self.choice(earlier)
        shape = x.shape
        if self.chance():
            shape = [self.choice([1, 3 if size == 1 and grows else size]) for size in shape]
            shape = shape[self.between(0, len(shape)) :] if self.chance() else shape
        data = self.data(x.kind, shape)
        return self.operand(np.asarray(adjust(data), x.kind) if adjust else data)

    # Quantizing

    def draw_grid(self, x: Value) -> tuple[np.ndarray, np.ndarray]:
        """A scale and a zero point that about span `x`."""
        kinds = ["int8", "uint8"] * 4 + ["int16", "uint16"] * (self.opset >= 21 and not x.error)
        limits = np.iinfo(self.choice(kinds))
        low, high = float(x.data.min(initial=0)), float(x.data.max(initial=0.1))
        scale = (high - low) * self.factor(0.7, 2) / 2**limits.bits
        if self.chance(0.15):  # Powers of two make many ties.
            scale = 2 ** np.ceil(np.log2(scale))
        zero_point = np.clip(limits.min - low / scale + self.between(0, 9), limits.min, limits.max)
        return np.float32(scale), np.asarray(zero_point).astype(limits.dtype)

    def snap(self, x: Value, grid=None) -> Value:
        """Quantizes and dequantizes, on a grid where no inexact element is near a tie."""
        for _ in range(100):
            scale, zero_point = grid or self.draw_grid(x)
            if not x.error or (abs(x.data / scale % 1 - 0.5) > 1.1 * x.error / scale).all():
                break
            grid = None
        stored = self.emit("QuantizeLinear", x, scale, zero_point, exact=True)
        real = self.emit("DequantizeLinear", stored, scale, zero_point, exact=True)
        self.results[-1] = replace(real, grid=(scale, zero_point))
        return self.results[-1]

    # Nodes

    def emit(self, name: str, *operands, count=1, exact=False, captures=(), **parameters):
        """Adds a node, and returns its result or `count` of them.

        A parameter becomes an attribute or an input, as the opset has it; None is left out.
        `exact` says that floats have one right value. `captures` are what its graphs read.
        """
        require(onnx.defs.has(name, self.opset))
        schema = onnx.defs.get_schema(name, self.opset)
        require(not schema.deprecated)
        operands, attributes = list(operands), {}
        positions = {formal.name: i for i, formal in enumerate(schema.inputs)}
        for key, value in parameters.items():
            if value is not None and key in schema.attributes:
                attributes[key] = value.tolist() if isinstance(value, np.ndarray) else value
            elif value is not None:
                require(key in positions)
                operands += [None] * (positions[key] + 1 - len(operands))
                operands[positions[key]] = value
        values = [v if v is None or isinstance(v, Value) else self.constant(v) for v in operands]
        while values and values[-1] is None:
            values.pop()
        names = [f"t{len(self.results) + i}" for i in range(count)]
        node = helper.make_node(name, [v.name if v else "" for v in values], names, **attributes)
        read = {value.name: value for value in (*values, *captures) if value}
        results = self.evaluate(node, list(read.values()), exact)
        self.nodes.append(node)
        self.results += results
        return results if count > 1 else results[0]

    def evaluate(self, node: onnx.NodeProto, operands: list[Value], exact: bool) -> list[Value]:
        feed = {value.name: value.data for value in operands}
        if node.op_type == "ReduceProd":
            # If some of the factors overflow together, the product depends on their order.
            require(np.log(np.maximum(abs(operands[0].data.astype(float)), 1)).sum() < 80)
        session = open_onnxruntime(self.make_model([node], operands, [], node.output))
        results = session.run(None, feed)
        require(all(0 < r.size <= 3000 and (abs(r.astype(float)) < 2**24).all() for r in results))
        results = [Value(*pair) for pair in zip(node.output, results, strict=True)]

        noise = {v.name: v.error * self.rng.choice([-1, 1], v.shape) for v in operands if v.error}
        errors = [0.0] * len(results)
        for sign in (-1, 1) if noise else ():
            moved = {k: np.asarray(feed[k] + sign * n, feed[k].dtype) for k, n in noise.items()}
            for i, other in enumerate(session.run(None, feed | moved)):
                change = float(abs(other.astype(float) - results[i].data).max())
                require(change == 0 or (results[i].is_float and np.isfinite(change)))
                errors[i] = max(errors[i], change)

        floats = [value for value in operands + results if value.is_float]
        kind = "float16" if any(value.kind == "float16" for value in floats) else "float32"
        size = 1 + max((value.peak for value in floats), default=0)
        # Between two nodes, ONNX Runtime keeps a `float16` tensor in `float32`.
        if not exact or noise or kind == "float16":
            floor = max((value.error for value in operands), default=0)
            for i, result in enumerate(results):
                if result.is_float:
                    error = max(errors[i], floor) + ROUNDING[kind] * size
                    require(error <= LARGEST_ERROR[kind] * (1 + result.peak))
                    results[i] = replace(result, error=error)
        return results

    def grow(self, recipe: Recipe, x: Value | None = None) -> bool:
        """Tries to apply an op to `x`, or to a new input."""
        growing = [self.inputs, self.constants, self.results, self.nodes]
        before = [items[:] for items in growing]
        try:
            if x is None:
                floats = "float32" in recipe.kinds and (self.quantized or self.chance(0.6))
                kind = "float32" if floats else self.choice(recipe.kinds)
                x = self.operand(self.data(kind, self.shape(self.choice(recipe.ranks))), 1)
            recipe.add(self, recipe.name, x)
            y = self.results[-1]
            if self.quantized and y.kind == "float32" and not y.grid and self.chance(0.85):
                if self.chance(0.2):
                    y = self.emit("Relu", y, exact=True)
                self.snap(y, x.grid if self.chance(0.4) else None)
            # For some pools, ONNX infers another shape than ONNX Runtime computes.
            self.run([self.results[-1]])
        except (Unsuitable, *REFUSALS):
            for items, earlier in zip(growing, before, strict=True):
                items[:] = earlier
            return False
        return True

    def make_model(self, nodes, inputs, constants, outputs) -> onnx.ModelProto:
        graph = helper.make_graph(
            nodes,
            "main",
            [declare(value) for value in inputs],
            [helper.make_empty_tensor_value_info(name) for name in outputs],
            [onnx.numpy_helper.from_array(value.data, value.name) for value in constants],
        )
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def finish(self) -> tuple[onnx.ModelProto, list[Value]]:
        """Makes outputs of what nothing reads and a little more, as ONNX Runtime computes them."""
        read = {name for node in self.nodes for name in node.input}
        outputs = [v for v in self.results if v.name not in read or self.chance(0.1)]
        return self.run(outputs)

    def run(self, outputs: list[Value]) -> tuple[onnx.ModelProto, list[Value]]:
        model = self.make_model(self.nodes, self.inputs, self.constants, [v.name for v in outputs])
        results = open_onnxruntime(model).run(None, {v.name: v.data for v in self.inputs})
        return model, [replace(v, data=data) for v, data in zip(outputs, results, strict=True)]
