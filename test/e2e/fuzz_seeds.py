"""Makes the files from which the fuzzers start: small ones, that between them hold every op.

As a script it writes them: `fuzz_seeds.py TARGET FOLDER`.
"""

import io
import itertools
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import test_onnx_control
import test_tflite_detection as detection
import test_tflite_state as state
import test_tosa
import tosa_file
from harness import BUILD, call
from onnx_models import build
from random_ops import RECIPES
from single_onnx_nodes import list_single_nodes, with_operands
from test_litert import make_model
from test_onnx_nodes import supported_ops
from test_onnx_ops import CASES
from tflite_builder import Graph

MAX_BYTES = 8192


def tflite_graphs_without_recipes() -> Iterator[Graph]:
    """The ops that keep state, hold subgraphs or pick by value, which no random graph has."""
    rng = np.random.default_rng(0)
    for kinds in [("float32", "float32"), ("float32", "int8"), ("int8", "int8")]:
        for features in [*state.FEATURES, "norm"]:
            yield state.make_lstm(rng, *kinds, features, width=5)[0]
    for flag in (False, True):
        yield state.make_rnn(rng, is_sequence=flag)[0]
        yield state.make_while(g := Graph(), g.constant(3, "int32"), g.input("int32", [3]), flag)
        yield detection.make_detector(rng, "uint8", 20, num_classes=5, use_regular_nms=flag)[0]
    yield from (state.make_svdf(rng, kind, 2)[0] for kind in ("float32", "int8"))
    for part, lengths in itertools.product(("REAL", "IMAG", "COMPLEX_ABS"), [(1, 32), (4, 16)]):
        yield state.make_spectrum(rng, part, lengths)[0]
    yield from (state.make_sparse(rng, block)[0] for block in (1, 4))
    yield from (detection.make_suppression(version, 4) for version in (4, 5))
    yield state.make_history(rng, 2, 3)
    yield state.make_if()
    yield state.make_composite(g := Graph(), state.make_branches(g, "NEG", "ABS").thenSubgraphIndex)
    yield state.make_transposed(2, is_custom=True)
    yield detection.make_top_k((3, 12), "float32", {})
    yield detection.make_where("bool")


def tflite_seeds() -> Iterator[bytes]:
    for seed in range(4 * len(RECIPES)):
        model = make_model(seed)
        model.finish()
        yield model.graph.serialize()
    yield from (graph.serialize() for graph in tflite_graphs_without_recipes())


# Parameters that are valid for an input of shape [1, 4, 4, 4], where ones would not be.
PARAMETERS = {
    "axes": [1], "axis": 1, "blocksize": 2, "ends": [3], "kernel_shape": [2, 2], "num_groups": 2,
    "dilations": [1, 1], "strides": [1, 1], "output_padding": [0, 0], "output_shape": [5, 5],
    "perm": [0, 2, 1, 3], "repeats": [1, 2, 1, 1], "shape": [1, 4, 4, 4], "split": [4],
    "scales": [1.0, 1.0, 2.0, 2.0], "sizes": [1, 4, 6, 3], "roi": [0.0] * 4 + [1.0] * 4,
    "W": np.ones((4, 4, 2, 2)), "w": np.ones((4, 4, 2, 2)), "indices": [[[[0]]]], "pads": [1] * 8,
    "direction": "LEFT",
}  # fmt: skip
WORDS = {
    "auto_pad": ["SAME_UPPER", "SAME_LOWER"],
    "mode": ["linear", "cubic", "reflect", "wrap", "CRD"],
    "coordinate_transformation_mode": ["align_corners", "tf_crop_and_resize", "asymmetric"],
    "keep_aspect_ratio_policy": ["not_larger"],
    "nearest_mode": ["ceil"],
    "approximate": ["tanh"],
    "equation": ["abcd->ba", "...ii"],
}
DTYPES = {"tensor(float)": "f4", "tensor(int64)": "i8", "tensor(int8)": "i1", "tensor(int32)": "i4"}


def attribute_values(schema, attribute) -> list:
    if attribute.name == "pads" and schema.name != "Pad":
        return [[1] * 4]
    if attribute.name in PARAMETERS:
        return [PARAMETERS[attribute.name]]
    tensor = onnx.numpy_helper.from_array(np.ones(1, "f4"))
    kinds = {"INT": [1], "FLOAT": [0.5], "INTS": [[1]], "FLOATS": [[0.5]], "TENSOR": [tensor]}
    body = "g (int64 i, bool c, float[N] a) => (bool d, float[N] b) { d = Not (c) b = Add (a, t0) }"
    branch = "g () => (float[N] b) { b = Identity (t0) }"
    kinds["GRAPH"] = [onnx.parser.parse_graph(branch if schema.name == "If" else body)]
    return kinds.get(attribute.type.name, WORDS.get(attribute.name, []))


def single_node(schema, operands, output_count: int, attributes: dict) -> onnx.ModelProto:
    """The first operand is the model's input, and the others are constants."""
    constants = {}
    for operand in operands:
        dtype = next((DTYPES[name] for name in DTYPES if name in operand.types), "?")
        value = PARAMETERS.get(operand.name, 1) if constants else np.ones((1, 4, 4, 4))
        if re.search("Gemm|MatMul", schema.name) and operand.name.upper() in ("A", "B"):
            value = np.ones((4, 4))
        constants[f"t{len(constants)}"] = np.asarray(value, dtype)
    names = list(constants)
    inputs = {"t0": constants.pop("t0")} if constants else {}
    outputs = [f"y{i}" for i in range(output_count)]
    model = build("", inputs, constants, ", ".join(outputs), schema.since_version)
    model.graph.node.append(onnx.helper.make_node(schema.name, names, outputs, **attributes))
    return model


def nodes_of(schema) -> Iterator[onnx.ModelProto]:
    """The op with what it requires, with all its operands, and with each further attribute."""
    operands = [i for i in schema.inputs if i.option.name != "Optional"]
    choices = {name: attribute_values(schema, a) for name, a in sorted(schema.attributes.items())}
    required = {name: choices[name][0] for name in choices if schema.attributes[name].required}
    yield single_node(schema, schema.inputs, len(schema.outputs), required)
    if schema.name == "Resize":
        operands = schema.inputs[:3]
    yield single_node(schema, operands, 1, required)
    for name, values in choices.items():
        for value in values:
            yield single_node(schema, operands, 1, required | {name: value})


def onnx_seeds() -> Iterator[bytes]:
    function = """<domain: "local", opset_import: ["": 21]>
        F <slope: float = 0.5> (a) => (b) { b = LeakyRelu <alpha: float = @slope> (a) }"""
    calls = "t1 = local.F <slope = 2.0> (t0) y = local.F (t1)"
    models = [build(calls, "float[N, 3] t0", functions=function)]
    models += [model for model, _, _ in CASES.values()]
    models += itertools.starmap(with_operands, list_single_nodes())
    branch = test_onnx_control.branches("t = Neg (x)", "t = Abs (x)")
    for nodes in [branch, *test_onnx_control.SEQUENCES]:
        models.append(build(nodes, "float[3, 4] x, bool c", test_onnx_control.NUMBERS))
    for name, opset in itertools.product(sorted(supported_ops()), (10, 24)):
        if onnx.defs.has(name, opset):
            models += nodes_of(onnx.defs.get_schema(name, opset))
    return (model.SerializeToString() for model in models)


def tosa_seeds() -> Iterator[bytes]:
    """Each is one op of test_tosa.py, with its constants."""
    graphs = []
    for family in test_tosa.FAMILIES:
        g = test_tosa.Graph()
        family(g)
        lines = {line.split()[0]: line for line in g.lines}
        types = {name: line.split(" -> ")[-1] for name, line in lines.items()}
        types |= {value.name: value.type for value in g.inputs}
        for result, line, _ in g.outputs:
            operands = dict.fromkeys(re.findall(r"%\w+", line)[1:])
            constants = [lines[name] for name in operands if "tosa.const" in lines.get(name, "")]
            inputs = {name: types[name] for name in operands if lines.get(name) not in constants}
            graphs.append(tosa_file.describe(inputs, [*constants, line], [result.name]))
    return iter(tosa_file.serialize(*graphs))


def npy_seeds() -> Iterator[bytes]:
    dtypes = ["<f4", ">f2", "?", "u1", ">i2", "<u4", "<i8"]
    shapes = [(), (3,), (2, 0), (2, 3, 2)]
    for dtype, shape, order, version in itertools.product(dtypes, shapes, "CF", (1, 2, 3)):
        file = io.BytesIO()
        np.lib.format.write_array(file, np.ones(shape, dtype, order), (version, 0))
        yield file.getvalue()


def lw_seeds() -> Iterator[bytes]:
    """Each is one op of a random graph, with those of its constants that are short."""
    graphs = call(BUILD / "bin" / "lanewise-random-graphs", "--print", "--count=400")
    seen: Counter[str] = Counter()
    for graph in graphs.split("// -----"):
        constants = dict(re.findall(r"(%\w+) = (lw\.constant dense<.{,400})$", graph, re.M))
        for op, types, result in re.findall(r"= (lw\..*) : \((.*)\) -> (.*)", graph):
            kind = op.split("%")[0]
            seen[kind] += 1
            if seen[kind] > 4:
                continue
            operands = dict(
                zip(re.findall(r"%\w+", op), re.split(", (?=tensor)", types), strict=True)
            )
            inputs = ", ".join(f"{v}: {t}" for v, t in operands.items() if v not in constants)
            lines = [f"func.func @main({inputs}) -> {result} {{"]
            lines += [f"{v} = {constants[v]}" for v in operands if v in constants]
            lines += [f"%y = {op} : ({types}) -> {result}", f"return %y : {result}", "}"]
            yield "\n".join(lines).encode()


SEEDS = {
    "tflite": tflite_seeds,
    "onnx": onnx_seeds,
    "tosa": tosa_seeds,
    "npy": npy_seeds,
    "lw": lw_seeds,
}


def write_seeds(target: str, folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    seeds = [seed for seed in dict.fromkeys(SEEDS[target]()) if len(seed) <= MAX_BYTES]
    paths = [folder / f"seed-{index}" for index in range(len(seeds))]
    for path, seed in zip(paths, seeds, strict=True):
        path.write_bytes(seed)
    return paths


if __name__ == "__main__":
    write_seeds(sys.argv[1], Path(sys.argv[2]))
