"""Writes a model together with its inputs and the outputs expected of it."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from harness import difference, run_model

DTYPES = {"f32": "f4", "f16": "f2", "i1": "?", "i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8"}
DTYPES |= {"ui8": "u1", "ui16": "u2", "ui32": "u4"}


@dataclass(frozen=True)
class Quant:
    """A type that is quantized per tensor; `storage` is "i8", "ui8", "i8<-127:127>" and so on."""

    storage: str
    scale: float
    zero_point: int = 0

    def __str__(self) -> str:
        storage, scale = self.storage.replace("ui", "u"), np.float32(self.scale)
        return f"!quant.uniform<{storage}:f32, {scale:.17e}:{self.zero_point}>"


Element = str | Quant


def dtype_of(element: Element) -> np.dtype:
    return np.dtype(DTYPES[getattr(element, "storage", element).split("<")[0]])


@dataclass
class Value:
    """A tensor of the model, and what it holds when the model runs."""

    name: str
    element: Element
    data: np.ndarray
    open_axes: Sequence[int] = ()
    origin: str = ""

    @property
    def type(self) -> str:
        extents = ("?" if i in self.open_axes else n for i, n in enumerate(self.data.shape))
        return f"tensor<{''.join(f'{n}x' for n in extents)}{self.element}>"


@dataclass
class Graph:
    """Starting the tool costs more than an op, so a graph should hold many unrelated ones."""

    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    inputs: list[Value] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    outputs: list[tuple[Value, float]] = field(default_factory=list)

    def random(self, element: Element, shape: Sequence[int]) -> np.ndarray:
        """Integers over their whole range, with its ends often; floats around zero."""
        dtype = dtype_of(element)
        if dtype.kind == "f":
            return self.rng.normal(0, 4, shape).astype(dtype)
        if dtype.kind == "b":
            return np.asarray(self.rng.random(shape) < 0.5)
        ends = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
        values = self.rng.integers(*ends, shape, dtype, endpoint=True)
        return np.where(self.rng.random(shape) < 1 / 16, ends[values & 1], values)

    def input(self, element: Element, contents, open_axes: Sequence[int] = ()) -> Value:
        """`contents` is an array, or the shape of a random one."""
        data = contents if isinstance(contents, np.ndarray) else self.random(element, contents)
        value = Value(f"%in{len(self.inputs)}", element, data.astype(dtype_of(element)), open_axes)
        self.inputs.append(value)
        return value

    def line(self, text: str, element: Element, expected, open_axes: Sequence[int] = ()) -> Value:
        """Adds any op of one result, whose type `text` may spell as `$type`."""
        data = np.asarray(expected).astype(dtype_of(element))
        value = Value(f"%v{len(self.lines)}", element, data, open_axes)
        value.origin = text.replace("$type", value.type)
        self.lines.append(f"{value.name} = {value.origin}")
        return value

    def op(self, text: str, operands: Sequence[Value], element: Element, expected, **more) -> Value:
        """Adds an op such as "lw.stack {} axis = 1", where `{}` stands for all the operands."""
        text = text.replace("{}", ", ".join(v.name for v in operands))
        types = ", ".join(v.type for v in operands)
        return self.line(f"{text} : ({types}) -> $type", element, expected, **more)

    def output(self, value: Value, tolerance: float = 0) -> None:
        """`tolerance` is as in `harness.difference`."""
        self.outputs.append((value, tolerance))

    def text(self) -> str:
        results = [value for value, _ in self.outputs]
        parameters = ", ".join(f"{v.name}: {v.type}" for v in self.inputs)
        types = ", ".join(v.type for v in results)
        body = [*self.lines, f"return {', '.join(v.name for v in results)} : {types}"]
        return "\n  ".join([f"func.func @main({parameters}) -> ({types}) {{", *body]) + "\n}\n"

    def write(self, folder: Path) -> Path:
        model = folder / "model.mlir"
        model.write_text(self.text())
        return model

    def check(self, folder: Path, target: str, *flags: object) -> None:
        """Runs the model, and asserts that every output is as expected."""
        assert self.outputs
        model, inputs = self.write(folder), [value.data for value in self.inputs]
        results = run_model(model, inputs, len(self.outputs), target, *flags)
        faults = [
            f"{value.origin}\n  {fault}"
            for got, (value, tolerance) in zip(results, self.outputs, strict=True)
            if (fault := difference(got, value.data, tolerance))
        ]
        assert not faults, "\n".join([f"in {model}:", *faults])


@dataclass(frozen=True)
class Case:
    name: str
    fill: Callable[[Graph], None]
    long: bool

    def build(self) -> Graph:
        graph = Graph(np.random.default_rng(zlib.crc32(self.name.encode())))
        self.fill(graph)
        return graph


CASES: list[Case] = []


def case(*variants, long: bool = False):
    """Adds `function(graph)` to the list, or `function(graph, variant)` for each variant."""

    def register(function):
        for arguments in [(variant,) for variant in variants] or [()]:
            name = "-".join([function.__name__, *map(_label, arguments)])
            CASES.append(Case(name, lambda g, a=arguments: function(g, *a), long))
        return function

    return register


def _label(variant) -> str:
    return "x".join(map(str, variant)) if isinstance(variant, tuple) else str(variant)
