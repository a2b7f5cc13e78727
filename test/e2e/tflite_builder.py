"""Writes .tflite files with LiteRT's own schema, and runs them on its reference kernels."""

import struct
from collections.abc import Sequence

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

ABSENT = -1


def options(kind: str, **fields):
    """Makes a table: `options("Pack", axis=1)` is a PackOptions."""
    table = getattr(schema, f"{kind}OptionsT")()
    for name, value in fields.items():
        assert hasattr(table, name), name
        setattr(table, name, value)
    return table


def pack(values: np.ndarray, bits: int) -> np.ndarray:
    """Packs each row into bytes, from the low bits up."""
    digits = values.astype(np.uint8)[..., None] >> np.arange(bits, dtype=np.uint8) & 1
    return np.packbits(digits.reshape(*values.shape[:-1], -1), axis=-1, bitorder="little")


class AlignedBuffer(schema.BufferT):
    """LiteRT warns about data that is not aligned as its converter aligns it."""

    def Pack(self, builder):
        builder.Prep(16, len(self.data))
        return super().Pack(builder)


class Graph:
    """A subgraph of a new model, or of `main`'s. Tensors are numbers; `model` is open to edits."""

    def __init__(self, main: "Graph | None" = None):
        self.subgraph = schema.SubGraphT(tensors=[], inputs=[], outputs=[], operators=[])
        empty = schema.ModelT(version=3, operatorCodes=[], subgraphs=[], buffers=[schema.BufferT()])
        self.model = main.model if main else empty
        self.index = len(self.model.subgraphs)
        self.model.subgraphs.append(self.subgraph)
        self.tensors = self.subgraph.tensors

    def tensor(self, dtype="float32", shape=(), *, name=None, scale=None, zero_point=0, axis=0):
        tensor = schema.TensorT(shape=list(shape), name=name or f"t{len(self.tensors)}")
        tensor.type = getattr(schema.TensorType, str(dtype).upper())
        if scale is not None:
            scales = np.atleast_1d(np.float32(scale))
            tensor.quantization = schema.QuantizationParametersT(
                scale=scales,
                zeroPoint=np.broadcast_to(zero_point, scales.shape).astype(np.int64),
                quantizedDimension=axis,
            )
        self.tensors.append(tensor)
        return len(self.tensors) - 1

    def input(self, dtype="float32", shape=(), **details):
        self.subgraph.inputs.append(self.tensor(dtype, shape, **details))
        return self.subgraph.inputs[-1]

    def variable(self, dtype, shape, **details):
        index = self.tensor(dtype, shape, **details)
        self.tensors[index].isVariable = True
        return index

    def constant(self, data, dtype=None, **details):
        data = np.asarray(data, dtype)
        index = self.tensor(data.dtype, data.shape, **details)
        self.tensors[index].buffer = len(self.model.buffers)
        self.model.buffers.append(AlignedBuffer(data=np.frombuffer(data.tobytes(), np.uint8)))
        return index

    def packed(self, data, kind: str, **details):
        """Adds a constant of "int8", or of "int4", "uint4" or "int2", which share bytes."""
        index = self.constant(pack(np.ravel(data), int(kind[-1])), **details)
        self.tensors[index].shape = list(np.shape(data))
        self.tensors[index].type = getattr(schema.TensorType, kind.upper())
        return index

    def give_blocks(self, index: int, scales: int, size: int, zero_points: int = ABSENT):
        details = schema.BlockwiseQuantizationT(scales, zero_points, size)
        self.tensors[index].quantization = schema.QuantizationParametersT(
            detailsType=schema.QuantizationDetails.BlockwiseQuantization, details=details
        )
        return details

    def op(self, name: str, inputs: Sequence[int], outputs: Sequence[int], table=None):
        """Adds an op, whose results become the model's. An unknown name is a custom op's."""
        number = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
        code = schema.OperatorCodeT(deprecatedBuiltinCode=min(number, 127), builtinCode=number)
        if number == schema.BuiltinOperator.CUSTOM:
            code.customCode = name
        if name == "BROADCAST_TO":
            code.version = 2  # LiteRT has no version 1.
        op = schema.OperatorT(
            opcodeIndex=len(self.model.operatorCodes), inputs=list(inputs), outputs=list(outputs)
        )
        if table:
            op.builtinOptions = table
            op.builtinOptionsType = getattr(schema.BuiltinOptions, type(table).__name__[:-1])
        self.model.operatorCodes.append(code)
        self.subgraph.operators.append(op)
        self.subgraph.outputs = list(outputs)
        return op

    def serialize(self) -> bytes:
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def misalign_zero_points(model: bytes) -> bytes:
    """Moves the first tensor's zero points to the file's end, 4 bytes off their alignment."""
    parameters = schema.Model.GetRootAs(model).Subgraphs(0).Tensors(0).Quantization()
    # The fourth field holds the distance from itself to the list's length.
    field = parameters._tab.Pos + parameters._tab.Offset(10)
    file = bytearray(model + bytes(-len(model) % 8))
    struct.pack_into("<I", file, field, len(file) - field)
    zero_points = parameters.ZeroPointAsNumpy()
    return bytes(file + struct.pack("<I", len(zero_points)) + zero_points.tobytes())


def call_litert(
    model: bytes, inputs: Sequence[np.ndarray], kernels: str = "BUILTIN_REF"
) -> list[np.ndarray]:
    """Inputs and outputs have a first axis that counts the calls."""
    interpreter = Interpreter(
        model_content=model, experimental_op_resolver_type=OpResolverType[kernels]
    )
    interpreter.allocate_tensors()
    results = []
    for call in range(len(inputs[0]) if inputs else 1):
        for details, array in zip(interpreter.get_input_details(), inputs, strict=True):
            interpreter.set_tensor(details["index"], array[call, ...])
        interpreter.invoke()
        results.append(
            [interpreter.get_tensor(d["index"]) for d in interpreter.get_output_details()]
        )
    return [np.stack(calls) for calls in zip(*results, strict=True)]


def run_litert(
    model: bytes, inputs: Sequence[np.ndarray], kernels: str = "BUILTIN_REF"
) -> list[np.ndarray]:
    return [y[0, ...] for y in call_litert(model, [np.asarray(x)[None] for x in inputs], kernels)]
