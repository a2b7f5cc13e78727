"""Delegates in the stock LiteRT, against its reference kernels."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType, load_delegate
from harness import BUILD, LLVM, call, difference
from tflite_builder import Graph, call_litert, options

TOOL = BUILD / "bin/lanewise-delegate"
RNG = np.random.default_rng(0)
X = RNG.normal(size=(3, 2, 4)).astype(np.float32)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make_delegate(model: bytes, *flags: str) -> tuple[Path, str]:
    Path("m.tflite").write_bytes(model)
    return Path("m.so").absolute(), call(TOOL, "m.tflite", "-o", "m.so", "--target=host", *flags)


def start(model: bytes, library: Path, **settings) -> Interpreter:
    interpreter = Interpreter(
        model_content=model,
        experimental_delegates=[load_delegate(str(library))],
        experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
        **settings,
    )
    interpreter.allocate_tensors()
    return interpreter


def compare(interpreter: Interpreter, model: bytes, calls: np.ndarray, parts: int) -> None:
    names = [op["op_name"] for op in interpreter._get_ops_details()]
    assert names.count("DELEGATE") == parts
    for x, *wanted in zip(calls, *call_litert(model, [calls]), strict=True):
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], x)
        interpreter.invoke()
        for details, want in zip(interpreter.get_output_details(), wanted, strict=True):
            assert difference(interpreter.get_tensor(details["index"]), want) is None


def apply(g: Graph, op: str, *inputs: int, shape=(2, 4), table=None) -> int:
    """All tensors have one name, as a converter may leave them."""
    result = g.tensor(shape=shape, name="t")
    g.op(op, inputs, [result], table)
    return result


def make_convolution(activation: int = 0, bias: int = 7) -> bytes:
    g = Graph()
    x = g.input("int8", (1, 9, 9, 3), scale=0.05, zero_point=3)
    w = g.constant(np.arange(108).reshape(4, 3, 3, 3) % 19 - 9, "int8", scale=0.01)
    b = g.constant([bias] * 4, "int32", scale=0.0005)
    y = g.tensor("int8", (1, 9, 9, 4), scale=0.03, zero_point=-5)
    table = options("Conv2D", strideW=1, strideH=1, fusedActivationFunction=activation)
    g.op("CONV_2D", [x, w, b], [y], table)
    return g.serialize()


def make_mixed() -> bytes:
    """Lanewise has no MATRIX_DIAG. The first op belongs with those after it."""
    g = Graph()
    x = g.input(shape=(2, 4), name="t")
    early = apply(g, "ABS", x)
    weights = apply(g, "DEQUANTIZE", g.constant(X[0], "float16"))
    diagonals = apply(g, "MATRIX_DIAG", apply(g, "NEG", x), shape=(2, 4, 4))
    rows = apply(g, "REDUCE_MAX", diagonals, g.constant([1], "int32"), table=options("Reducer"))
    apply(g, "MUL", apply(g, "ADD", rows, early), weights)
    return g.serialize()


@pytest.fixture(scope="module")
def convolution(tmp_path_factory):
    folder = tmp_path_factory.mktemp("delegate")
    (folder / "m.tflite").write_bytes(make_convolution())
    report = call(TOOL, "m.tflite", "-o", "m.so", "--target", "host", cwd=folder)
    assert report == "m.tflite: 1 of 1 ops are compiled, in 1 part\n"
    return folder / "m.so"


def test_a_whole_model_is_exact(convolution):
    calls = RNG.integers(-128, 128, (3, 1, 9, 9, 3), np.int8)
    compare(start(make_convolution(), convolution), make_convolution(), calls, parts=1)
    assert convolution.stat().st_size < 100_000
    needed = re.findall(r"NEEDED.*\[lib(\w+)", call(LLVM / "llvm-readelf", "-d", convolution))
    assert set(needed) <= {"c", "m", "gcc_s"}


@pytest.mark.parametrize(
    "other",
    [make_convolution(bias=8), make_convolution(activation=1), make_mixed()],
    ids=["weights", "options", "graph"],
)
def test_refuses_another_model(convolution, other):
    with pytest.raises((RuntimeError, ValueError), match="built from another model"):
        start(other, convolution)


def test_refuses_a_far_shorter_file_of_the_same_wiring():
    def make(name: str) -> bytes:
        g = Graph()
        g.constant(np.zeros(len(name), np.uint8))
        g.op("NEG", [g.input(shape=[4], name=name)], [g.tensor(shape=[4])])
        return g.serialize()

    library, _ = make_delegate(make("x" * 3_000_000))
    with pytest.raises((RuntimeError, ValueError), match="built from another model"):
        start(make("x"), library)


def test_refuses_other_shapes_and_options(convolution):
    interpreter = start(make_convolution(), convolution)
    interpreter.resize_tensor_input(0, (2, 9, 9, 3))
    with pytest.raises(RuntimeError, match="tensor 't0' has another shape"):
        interpreter.allocate_tensors()
    with pytest.raises(ValueError, match="takes no options"):
        load_delegate(str(convolution), {"threads": 2})


def test_leaves_an_op_that_it_lacks():
    model = make_mixed()
    library, report = make_delegate(model)
    assert report.splitlines() == [
        "m.tflite: 6 of 7 ops are compiled, in 3 parts",
        "  LiteRT runs MATRIX_DIAG at 't': Lanewise has no such op",
    ]
    compare(start(model, library), model, X, parts=3)
    in_order = start(model, library, experimental_disable_delegate_clustering=True)
    compare(in_order, model, X, parts=2)


def test_leaves_state_branches_and_shapes_that_the_data_decide():
    g = Graph()
    x, handle = g.input(shape=(2, 4)), g.tensor("resource")
    branches = [Graph(g), Graph(g)]
    for branch, op in zip(branches, ["NEG", "ABS"], strict=True):
        apply(branch, op, branch.input(shape=(2, 4)))
    g.op("VAR_HANDLE", [], [handle], options("VarHandle", container="", sharedName="v"))
    g.op("ASSIGN_VARIABLE", [handle, apply(g, "SQUARE", x)], [])
    read = apply(g, "READ_VARIABLE", handle)
    choice = options("If", thenSubgraphIndex=1, elseSubgraphIndex=2)
    chosen = apply(g, "IF", g.constant([True]), apply(g, "SUB", x, read), table=choice)
    positive = apply(g, "RELU", apply(g, "ADD", chosen, x, table=options("Add")))
    places, total = g.tensor("int64", (1, 2)), g.tensor("int64", (2,))
    g.tensors[places].shapeSignature = [-1, 2]
    g.op("WHERE", [positive], [places])
    g.op("SUM", [places, g.constant([0], "int32")], [total], options("Reducer"))
    g.subgraph.outputs.append(positive)
    model = g.serialize()
    library, report = make_delegate(model)
    for reason in ["it has state", "a branch or a loop", "the data decide", "only LiteRT knows"]:
        assert reason in report
    compare(start(model, library), model, X, parts=3)


def test_compiles_one_signature():
    g = Graph()
    g.model.signatureDefs = []
    for graph, op in [(g, "NEG"), (Graph(g), "ABS")]:
        apply(graph, op, graph.input(shape=(2, 4)))
        ports = [schema.TensorMapT("x", 0)], [schema.TensorMapT("y", 1)]
        g.model.signatureDefs.append(schema.SignatureDefT(*ports, op, graph.index))
    library, _ = make_delegate(g.serialize(), "--entry=ABS", "--numerics=fast")
    interpreter = start(g.serialize(), library)
    assert "DELEGATE" not in [op["op_name"] for op in interpreter._get_ops_details()]
    for op, want in [("NEG", -X[0]), ("ABS", abs(X[0]))]:
        assert difference(interpreter.get_signature_runner(op)(x=X[0])["y"], want) is None


def test_an_installed_tool_builds_for_aarch64(tmp_path):
    call("cmake", "--install", BUILD, "--prefix", "a, b", "--component", "Application")
    Path("m.tflite").write_bytes(make_mixed())
    call("a, b/bin/lanewise-delegate", "m.tflite", "-o", "m.so", "--cpu", "generic,cortex-a55")
    assert "AArch64" in call(LLVM / "llvm-readelf", "-h", "m.so")
    exported = call(LLVM / "llvm-nm", "-D", "--defined-only", "-j", "m.so").split()
    assert exported == ["tflite_plugin_create_delegate", "tflite_plugin_destroy_delegate"]


def make_lone_op(op: str, named: bool = True) -> bytes:
    g = Graph()
    apply(g, op, g.input(shape=(2, 4)))
    for tensor in [] if named else g.tensors:
        tensor.name = None
    return g.serialize()


@pytest.mark.parametrize(
    ("model", "flags", "message"),
    [
        (make_lone_op("MATRIX_DIAG"), "", "nothing to delegate: 0 of 1 ops"),
        (make_lone_op("NEG", named=False), "", "could not recognize this model"),
        (make_lone_op("NEG")[:60], "", "truncated or damaged"),
        (make_lone_op("NEG"), "--target=arm64-apple-ios", "for Linux and Android only"),
        (make_lone_op("NEG"), "--cc=no-such-cc", "'no-such-cc' is not on the PATH"),
        (make_lone_op("NEG"), "--cc=false", "false cannot build the delegate"),
        (make_lone_op("NEG"), "--entry=serve", "has no signature 'serve'"),
    ],
    ids=range(7),
)
def test_refusal(model, flags, message):
    Path("m.tflite").write_bytes(model)
    command = [TOOL, "m.tflite", "-o", "m.so", *flags.split()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and re.match(f"m.tflite: error: .*{message}", done.stderr)
    assert not Path("m.so").exists()
