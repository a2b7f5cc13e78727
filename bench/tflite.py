"""Writes TFLite models, for the peers that read nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from .workload import Array

# One scale or one for each index of the first axis, and a zero point.
Grid = tuple[float | Array, int]
# A tensor's number, a constant, or a list that becomes an int32 constant.
Operand = int | Array | Sequence[int]
RELU, RELU6 = schema.ActivationFunctionType.RELU, schema.ActivationFunctionType.RELU6


@dataclass(frozen=True)
class Type:
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    grid: Grid | None = None

    def shaped(self, *shape: int) -> "Type":
        return replace(self, shape=shape)


def _table(kind: str, **fields: Any) -> Any:
    made = getattr(schema, f"{kind}T")()
    vars(made).update(fields)
    return made


@dataclass
class Graph:
    """The inputs are the first tensors, and the output is the last operator's."""

    types: list[Type]
    constants: dict[int, Array] = field(default_factory=dict)
    operators: list[Any] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.input_count = len(self.types)

    def constant(self, values: Array, grid: Grid | None = None) -> int:
        self.constants[len(self.types)] = values
        self.types.append(Type(values.shape, values.dtype, grid))
        return len(self.types) - 1

    def add(
        self, op: str, result: Type, *operands: Operand, options: str = "", **fields: Any
    ) -> int:
        """`options` names the op's table of options, less its ending, and `fields` fill that."""
        inputs = [
            x if isinstance(x, int) else self.constant(np.asarray(x, getattr(x, "dtype", np.int32)))
            for x in operands
        ]
        self.types.append(result)
        made = _table("Operator", op=op, inputs=inputs, outputs=[len(self.types) - 1])
        if options:
            made.builtinOptionsType = getattr(schema.BuiltinOptions, f"{options}Options")
            made.builtinOptions = _table(f"{options}Options", **fields)
        self.operators.append(made)
        return len(self.types) - 1

    def reshape(self, x: int, *shape: int) -> int:
        return self.add("RESHAPE", self.types[x].shaped(*shape), x, shape)

    def transpose(self, x: int, *order: int) -> int:
        kind = self.types[x]
        return self.add("TRANSPOSE", kind.shaped(*(kind.shape[axis] for axis in order)), x, order)

    def serialize(self) -> bytes:
        tensors, buffers = [], [_table("Buffer")]
        for i, kind in enumerate(self.types):
            element = getattr(schema.TensorType, kind.dtype.name.upper())
            tensors.append(_table("Tensor", name=f"t{i}", shape=list(kind.shape), type=element))
            if kind.grid:
                scales = np.ravel(kind.grid[0]).tolist()
                grid = {"scale": scales, "zeroPoint": [kind.grid[1]] * len(scales)}
                tensors[i].quantization = _table("QuantizationParameters", **grid)
            if i in self.constants:
                tensors[i].buffer = len(buffers)
                data = np.frombuffer(self.constants[i].tobytes(), np.uint8)
                buffers.append(_table("Buffer", data=data))
        codes = []
        for i, operator in enumerate(self.operators):
            operator.opcodeIndex, code = i, getattr(schema.BuiltinOperator, operator.op)
            numbers = {"builtinCode": code, "deprecatedBuiltinCode": min(code, 127)}
            codes.append(_table("OperatorCode", version=1, **numbers))
        ends = {"inputs": list(range(self.input_count)), "outputs": self.operators[-1].outputs}
        graph = _table("SubGraph", tensors=tensors, operators=self.operators, **ends)
        model = _table("Model", version=3, operatorCodes=codes, subgraphs=[graph], buffers=buffers)
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())
