"""Small files that describe far more than they hold, and what the fuzzers found in the readers."""

import resource

import flatbuffers
import numpy as np
import onnx
import pytest
from harness import MUTATE, call, measure_peak, refuse, succeed
from onnx_models import build, save
from tflite_builder import Graph, options

FUNCTION = '<domain: "local", opset_import: ["": 21, "local": 1]>'
TOO_MANY_CONSTANTS = "the model's constants would be far larger than its file"


def write(graph: Graph, folder):
    (folder / "model.tflite").write_bytes(graph.serialize())
    return folder / "model.tflite"


def doubling_tflite(folder, steps):
    g = Graph()
    x = g.constant(np.arange(8), "int8")
    for _ in range(steps):
        g.op("CONCATENATION", [x, x], [x := g.tensor("int8")], options("Concatenation"))
    return write(g, folder)


def doubling_onnx(folder, steps):
    nodes = " ".join(f"t{i + 1} = Concat <axis = 0> (t{i}, t{i})" for i in range(steps))
    return save(build(nodes, "", {"t0": np.arange(8, dtype="i1")}, f"t{steps}"), folder)


def doubling_lw(folder, steps):
    types = [f"tensor<{8 << i}xi8>" for i in range(steps + 1)]
    lines = [f"%t0 = lw.constant dense<{list(range(8))}> : {types[0]}"]
    for i, old in enumerate(types[:-1]):
        lines += [f"%t{i + 1} = lw.concat %t{i}, %t{i} axis = 0 : ({old}, {old}) -> {types[i + 1]}"]
    lines = [f"func.func @main() -> {types[-1]} {{", *lines, f"return %t{steps} : {types[-1]} }}"]
    (folder / "model.mlir").write_text("\n".join(lines))
    return folder / "model.mlir"


@pytest.mark.parametrize(
    "make",
    [
        doubling_lw,
        *(pytest.param(f, marks=pytest.mark.long) for f in (doubling_tflite, doubling_onnx)),
    ],
)
def test_folding_stops_before_constants_fill_the_memory(make, tmp_path):
    assert "insert_slice" not in succeed("compile", make(tmp_path, 4), "--emit", "linalg")
    succeed("check", make(tmp_path, 36))


def test_tensors_that_share_one_buffer(tmp_path):
    g = Graph()
    parts = [g.constant(np.zeros(2**20, "i1")), *(g.tensor("int8", [2**20]) for _ in range(5000))]
    for part in parts:
        g.tensors[part].buffer = 1
    g.op("CONCATENATION", parts, [g.tensor("int8")], options("Concatenation"))
    assert TOO_MANY_CONSTANTS in refuse("check", write(g, tmp_path))


def test_tensors_that_share_one_name(tmp_path):
    class SharingBuilder(flatbuffers.Builder):
        def CreateString(self, _):
            return name

    g, builder = Graph(), SharingBuilder()
    g.op("ADD_N", [g.input(name="x") for _ in range(5000)], [g.tensor()])
    name = flatbuffers.Builder.CreateString(builder, "x" * 2**20)
    builder.Finish(g.model.Pack(builder), b"TFL3")
    (tmp_path / "model.tflite").write_bytes(builder.Output())
    assert "lists and names are longer than the file" in refuse("check", tmp_path / "model.tflite")


def test_an_op_with_outputs_that_it_does_not_give(tmp_path):
    g = Graph()
    g.op("ABS", [g.input()], [g.tensor(), g.tensor()])
    assert "it has 2 outputs, but gives one" in refuse("check", write(g, tmp_path))


def test_broadcast_of_shapes_that_no_tensor_has(tmp_path):
    g = Graph()
    shapes = [g.constant([-5], "int32"), g.constant([1], "int32")]
    g.op("BROADCAST_ARGS", shapes, [g.tensor("int32")])
    assert "is negative or too large" in refuse("check", write(g, tmp_path))


def test_initializers_that_share_external_data(tmp_path):
    names = [f"w{i}" for i in range(5000)]
    model = build(f"y = Concat <axis = 0> ({', '.join(names)})", "")
    (tmp_path / "data").write_bytes(bytes(2**20))
    for name in names:
        tensor = model.graph.initializer.add(name=name, dims=[2**20], data_location="EXTERNAL")
        tensor.data_type = onnx.TensorProto.INT8
        tensor.external_data.add(key="location", value="data")
    assert TOO_MANY_CONSTANTS in refuse("check", save(model, tmp_path))


def calls_that_double(depth, leaf):
    functions = [f"{FUNCTION} F0 (a) => (b) {{ {leaf} }}"]
    functions += [
        f"{FUNCTION} F{i + 1} (a) => (b) {{ t = local.F{i} (a) b = local.F{i} (t) }}"
        for i in range(depth)
    ]
    return build(f"y = local.F{depth} (x)", "float[2] x", functions=" ".join(functions))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (calls_that_double(40, "b = Neg (a)"), "more than 100000 ops"),
        (calls_that_double(14, f'b = Neg <k = "{"k" * 2**20}"> (a)'), "once they are inlined"),
        (build("y = LogSoftmax <axis = 3> (x)", "float16[2] x"), "axis 3 is outside"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_onnx(model, message, tmp_path):
    assert message in refuse("check", save(model, tmp_path))


def limit_cpu():
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def test_a_long_chain_of_counts_is_imported_quickly(tmp_path):
    """What is proved of each count rests on all the counts before it."""
    nodes = " ".join(f"t{i + 1} = NonZero (t{i})" for i in range(10))
    model = save(build(nodes, "bool[4] t0", outputs="t10"), tmp_path)
    call(MUTATE, "onnx", model, preexec_fn=limit_cpu)


def test_a_vast_resize_is_refused_before_its_tables_are_made(tmp_path):
    def measure(scale):
        model = build('y = Resize <mode = "cubic"> (x, , s)', "float[4] x", {"s": [scale]})
        return measure_peak(MUTATE, "onnx", save(model, tmp_path))

    # The four taps would take 32 bytes at each position.
    assert measure(2.0) + 32 * 2**24 > measure(2.0**22)
    assert TOO_MANY_CONSTANTS in refuse("check", tmp_path / "model.onnx")


def test_an_array_of_too_many_axes(tmp_path):
    np.save(tmp_path / "x.npy", np.ones([1] * 17, "f4"))
    model = save(build("y = Neg (x)", "float[1] x"), tmp_path)
    message = refuse("run", model, "-i", tmp_path / "x.npy", "-o", tmp_path / "y.npy")
    assert "x.npy: error: the array has rank 17; the limit is 16" in message
