"""Grows a random TFLite model op by op. LiteRT says what shape and values each result has."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from random_search import Draws, Unsuitable, require
from tflite_builder import ABSENT, Graph, run_litert

# Kinds of element: NumPy's names, and these for quantized ones.
STORAGE = {"q8": "int8", "qu8": "uint8", "q16": "int16"}
FLOAT_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Element:
    kind: str
    scale: float | np.ndarray | None = None
    zero_point: int | np.ndarray = 0
    axis: int = 0

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(STORAGE.get(self.kind, self.kind))

    @property
    def quantized(self) -> bool:
        return self.kind in STORAGE

    @property
    def reach(self) -> float:
        """About the largest real magnitude."""
        return self.scale * 2 ** (8 * self.dtype.itemsize - 1) if self.quantized else 4.0

    def details(self) -> dict:
        return {"scale": self.scale, "zero_point": self.zero_point, "axis": self.axis}


@dataclass(frozen=True)
class Value:
    index: int
    element: Element
    data: np.ndarray
    # By how much a result may differ from LiteRT's, as `harness.difference` takes it.
    tolerance: float = 0

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape

    @property
    def rank(self) -> int:
        return self.data.ndim

    @property
    def kind(self) -> str:
        return self.element.kind

    @property
    def real(self) -> np.ndarray:
        return (self.data.astype(float) - self.element.zero_point) * (self.element.scale or 1)


@dataclass(frozen=True)
class Recipe:
    """How to add one op to a model, given its main operand."""

    name: str
    add: Callable[["RandomModel", str, Value], None]
    kinds: list[str]
    ranks: range
    # Small errors in a float operand stay small, so it need not be exact.
    smooth: bool

    def accepts(self, value: Value) -> bool:
        exact_enough = not value.tolerance or (self.smooth and value.kind == "float32")
        return value.kind in self.kinds and value.rank in self.ranks and exact_enough


class RandomModel(Draws):
    def __init__(self, seed):
        super().__init__(seed)
        self.graph = Graph()
        self.inputs: list[Value] = []
        self.results: list[Value] = []
        self.op_names: list[str] = []

    # Draws

    def element(self, kind: str, reach: float = 4.0) -> Element:
        if kind not in STORAGE:
            return Element(kind)
        limits = np.iinfo(STORAGE[kind])
        scale = np.clip(reach * self.factor(0.3, 3), 0.02, 60) / 2 ** (limits.bits - 1)
        if self.chance(0.15):  # Powers of two make many ties.
            scale = 2 ** np.floor(np.log2(scale))
        ends = [limits.min, limits.max, (limits.min + limits.max + 1) // 2]
        zero_point = self.choice(ends) if self.chance(0.2) else self.between(*ends[:2])
        return Element(kind, float(np.float32(scale)), 0 if kind == "q16" else zero_point)

    def data(self, element: Element, shape) -> np.ndarray:
        if element.kind == "float32":
            data = self.rng.normal(0, 2, shape)
            return np.asarray(np.round(data * 2) / 2 if self.chance(0.2) else data, np.float32)
        if element.kind == "bool":
            return np.asarray(self.rng.random(shape) < 0.5)
        limits = np.iinfo(element.dtype)
        low, high = (-1000, 1000) if limits.bits > 16 else (limits.min, limits.max)
        data = self.rng.integers(low, high + 1, shape)
        ends = self.rng.choice([low, high], shape)
        return np.where(self.rng.random(shape) < 0.05, ends, data).astype(element.dtype)

    # Tensors

    def input(self, element: Element, data: np.ndarray) -> Value:
        index = self.graph.input(element.dtype, data.shape, **element.details())
        self.inputs.append(Value(index, element, data))
        return self.inputs[-1]

    def constant(self, element: Element, data) -> Value:
        data = np.asarray(data, element.dtype)
        return Value(self.graph.constant(data, **element.details()), element, data)

    def integers(self, values, dtype="int32") -> Value:
        return self.constant(Element(dtype), values)

    def operand(self, element: Element, shape, adjust=lambda data: data) -> Value:
        """A new input or constant."""
        data = np.asarray(adjust(self.data(element, shape)), element.dtype)
        return (self.input if self.chance(0.7) else self.constant)(element, data)

    def partner(self, x: Value, element: Element | None = None, adjust=None) -> Value:
        """A second operand that broadcasts with `x`: an earlier tensor, or a new one."""
        earlier = [
            value
            for value in self.inputs + self.results
            if (value.kind, value.shape, value.tolerance) == (x.kind, x.shape, 0)
            and value is not x
            and (element is None or value.element == element)
        ]
        if earlier and not adjust and self.chance():
            return self.choice(earlier)
        shape = list(x.shape)
        if self.chance():
            shape = [self.choice([1, size if size > 1 else 3]) for size in shape]
            shape = shape[self.between(0, len(shape)) :] if self.chance() else shape
        element = element or self.element(x.kind, x.element.reach)
        return self.operand(element, shape, adjust or (lambda data: data))

    # Ops

    def emit(self, name, operands, element: Element, table=None, *, count=1, inexact=False):
        """Adds an op. `inexact` allows a float its tolerance, and an integer one step."""
        outputs = [self.graph.tensor(element.dtype, **element.details()) for _ in range(count)]
        self.graph.op(name, [v.index if v else ABSENT for v in operands], outputs, table)
        tolerance = max(value.tolerance for value in operands if value)
        if inexact:
            tolerance = FLOAT_TOLERANCE if element.kind == "float32" else 1
        for index, data in zip(outputs, self.run_litert(), strict=True):
            require(0 < data.size <= 4000)
            # Beyond these, LiteRT's floats are not IEEE's and its integers may overflow.
            require(element.quantized or (abs(data.astype(float)) < 2**24).all())
            require(not tolerance or element.quantized or (abs(data) < 100).all())
            self.graph.tensors[index].shape = list(data.shape)
            self.results.append(Value(index, element, data, tolerance))
        self.op_names.append(name)

    def grow(self, recipe: Recipe, x: Value | None = None) -> bool:
        """Tries to apply an op to `x`, or to a new input."""
        model, subgraph = self.graph.model, self.graph.subgraph
        growing = [model.buffers, model.operatorCodes, subgraph.tensors, subgraph.operators]
        growing += [subgraph.inputs, self.inputs, self.results, self.op_names]
        before = [items[:] for items in growing]
        try:
            if x is None:
                element = self.element(self.choice(recipe.kinds))
                x = self.input(element, self.data(element, self.shape(self.choice(recipe.ranks))))
            recipe.add(self, recipe.name, x)
        except Unsuitable:
            for items, earlier in zip(growing, before, strict=True):
                items[:] = earlier
            return False
        return True

    def finish(self) -> list[Value]:
        """Makes outputs of what nothing reads and a little more, as LiteRT computes them."""
        read = {index for op in self.graph.subgraph.operators for index in op.inputs}
        outputs = [v for v in self.results if v.index not in read or self.chance(0.15)]
        self.graph.subgraph.outputs = [value.index for value in outputs]
        return [replace(v, data=data) for v, data in zip(outputs, self.run_litert(), strict=True)]

    def run_litert(self) -> list[np.ndarray]:
        return run_litert(self.graph.serialize(), [value.data for value in self.inputs])
