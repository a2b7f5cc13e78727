"""Valid models of one node, from ONNX's node tests, whose operands can be replaced."""

from collections.abc import Sequence

import numpy as np
import onnx
from onnx_models import supported_ops
from test_onnx_nodes import find_obstacles, get_cases, to_arrays


def list_single_nodes() -> list[tuple[onnx.ModelProto, list[np.ndarray]]]:
    """A model and its operands, for each op with each choice of inputs and attributes."""
    ops, found = supported_ops(), {}
    for case in get_cases():
        graph = case.model.graph
        if len(graph.node) == 1 and not find_obstacles(graph, ops):
            [node] = graph.node
            form = (node.op_type, *map(bool, node.input), *((a.name, a.s) for a in node.attribute))
            found.setdefault(form, (case.model, to_arrays(case.data_sets[0][0])))
    return list(found.values())


def with_operands(original: onnx.ModelProto, operands: Sequence[np.ndarray]) -> onnx.ModelProto:
    """Short operands after the first become constants, since they may decide a shape."""
    model = onnx.ModelProto()
    model.CopyFrom(original)
    del model.graph.input[:]
    for output in model.graph.output:
        output.ClearField("type")
    for index, (value, array) in enumerate(zip(original.graph.input, operands, strict=True)):
        if index > 0 and array.size <= 16:
            model.graph.initializer.append(onnx.numpy_helper.from_array(array, value.name))
        else:
            code = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
            declared = onnx.helper.make_tensor_value_info(value.name, code, array.shape)
            model.graph.input.append(declared)
    return model
