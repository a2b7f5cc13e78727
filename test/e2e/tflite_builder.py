"""Writes .tflite files with LiteRT's own schema, and runs them on its reference kernels."""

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


class AlignedBuffer(schema.BufferT):
    """LiteRT warns about data that is not aligned as its converter aligns it."""

    def Pack(self, builder):
        builder.Prep(16, len(self.data))
        return super().Pack(builder)


class Graph:
    """A model of one subgraph. Tensors are numbers; `model` is open to any edit."""

    def __init__(self):
        self.subgraph = schema.SubGraphT(tensors=[], inputs=[], outputs=[], operators=[])
        self.model = schema.ModelT(
            version=3, operatorCodes=[], subgraphs=[self.subgraph], buffers=[schema.BufferT()]
        )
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

    def constant(self, data, dtype=None, **details):
        data = np.asarray(data, dtype)
        index = self.tensor(data.dtype, data.shape, **details)
        self.tensors[index].buffer = len(self.model.buffers)
        self.model.buffers.append(AlignedBuffer(data=np.frombuffer(data.tobytes(), np.uint8)))
        return index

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


def run_litert(model: bytes, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
    interpreter = Interpreter(
        model_content=model, experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    interpreter.allocate_tensors()
    for details, array in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(details["index"], array)
    interpreter.invoke()
    return [np.array(interpreter.get_tensor(d["index"])) for d in interpreter.get_output_details()]
