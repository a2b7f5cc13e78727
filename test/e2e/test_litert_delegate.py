"""Delegates in the stock LiteRT, against its reference kernels."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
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


def start(
    model: bytes, library: Path, choices=None, kernels="BUILTIN_REF", **settings
) -> Interpreter:
    interpreter = Interpreter(
        model_content=model,
        experimental_delegates=[load_delegate(str(library), choices)],
        experimental_op_resolver_type=OpResolverType[kernels],
        **settings,
    )
    interpreter.allocate_tensors()
    return interpreter


def count_parts(interpreter: Interpreter) -> int:
    return [op["op_name"] for op in interpreter._get_ops_details()].count("DELEGATE")


def compare(interpreter: Interpreter, model: bytes, calls: np.ndarray, parts: int) -> None:
    assert count_parts(interpreter) == parts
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


@pytest.mark.parametrize("kernels", ["BUILTIN_REF", "AUTO"])
def test_litert_runs_other_shapes_if_asked(kernels):
    g = Graph()
    first = apply(g, "MATRIX_DIAG", apply(g, "NEG", g.input(shape=(2, 4))), shape=(2, 4, 4))
    apply(g, "ABS", first, shape=(2, 4, 4))
    library, _ = make_delegate(g.serialize())
    interpreter = start(g.serialize(), library, {"resizable": 1}, kernels)
    for rows in (2, 5, 1, 2):
        x = X.reshape(-1, 4)[:rows]
        interpreter.resize_tensor_input(0, x.shape)
        interpreter.allocate_tensors()
        interpreter.set_tensor(0, x)
        interpreter.invoke()
        assert (
            difference(interpreter.get_tensor(3), abs(x)[..., None] * np.eye(4, dtype="f")) is None
        )
        if kernels == "BUILTIN_REF":
            assert count_parts(interpreter) == (2 if rows == 2 else 0)


def test_threads_of_the_interpreter_and_of_the_caller():
    g = Graph()
    shape = (512, 1024)
    apply(g, "FLOOR", apply(g, "SQUARE", g.input(shape=shape), shape=shape), shape=shape)
    model, calls = g.serialize(), RNG.normal(0, 9, (2, 2, *shape)).astype(np.float32)
    library, _ = make_delegate(model)
    before = set(Path("/proc/self/task").iterdir())
    interpreter = start(model, library, num_threads=3)
    compare(interpreter, model, calls[0], parts=1)
    assert len(set(Path("/proc/self/task").iterdir()) - before) == 2
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda x: compare(start(model, library, num_threads=2), model, x, 1), calls))


@pytest.mark.parametrize("op", ["UNIQUE", "WHERE"])
def test_leaves_what_follows_a_size_that_the_file_guesses(op):
    g = Graph()
    x = apply(g, "RELU", g.input(shape=[8]), shape=[8])
    if op == "UNIQUE":
        found = g.tensor(shape=[1])
        g.op(op, [x], [found, g.tensor("int32", [8])], options("Unique", idxOutType=2))
    else:
        g.op(op, [x], [found := g.tensor("int64", [1, 1])])
    shape = g.tensors[found].shape
    floats = apply(g, "NEG", apply(g, "CAST", found, shape=shape), shape=shape)
    apply(
        g, "REDUCE_MIN", floats, g.constant([0], "int32"), shape=shape[1:], table=options("Reducer")
    )
    library, _ = make_delegate(g.serialize())
    compare(start(g.serialize(), library), g.serialize(), X.reshape(3, 8), parts=1)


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


def make_twins(weights: np.ndarray) -> bytes:
    """Two signatures that have the same wiring."""
    g = Graph()
    g.model.signatureDefs = []
    for graph in (g, Graph(g)):
        apply(graph, "ADD", graph.input(shape=(2, 4)), graph.constant(weights[graph.index]))
        ports = [schema.TensorMapT("x", 0)], [schema.TensorMapT("y", 2)]
        g.model.signatureDefs.append(schema.SignatureDefT(*ports, f"s{graph.index}", graph.index))
    return g.serialize()


def test_compiles_all_signatures():
    library, report = make_delegate(make_twins(X))
    assert report.splitlines() == [
        f"m.tflite: signature 's{i}': 1 of 1 ops are compiled, in 1 part" for i in range(2)
    ]
    interpreter = start(make_twins(X), library)
    assert count_parts(interpreter) == 1
    for i in range(2):
        assert (
            difference(interpreter.get_signature_runner(f"s{i}")(x=X[2])["y"], X[2] + X[i]) is None
        )


@pytest.mark.parametrize("flags", [[], ["--entry=s0"], ["--entry=s1"]])
def test_refuses_other_weights_in_signatures_of_one_wiring(flags):
    library, _ = make_delegate(make_twins(X), *flags)
    with pytest.raises((RuntimeError, ValueError), match="built from another model"):
        start(make_twins(-X), library)


def make_nameless(activation: int = 1, dtype: str = "float32", inner_output: bool = False, **scale):
    g = Graph()
    x, square, y = (
        g.input(dtype, (2, 4), **scale),
        *(g.tensor(dtype, (2, 4), **scale) for _ in "ab"),
    )
    g.op("MUL", [x, x], [square])
    g.op("SUB", [x, square], [y], options("Sub", fusedActivationFunction=activation))
    g.subgraph.outputs += [square] * inner_output
    for tensor in g.tensors:
        tensor.name = None
    return g.serialize()


def test_a_model_without_names_or_constants():
    library, _ = make_delegate(make_nameless())
    compare(start(make_nameless(), library), make_nameless(), X, parts=1)
    wider = make_nameless(inner_output=True)
    compare(start(wider, library), wider, X, parts=0)
    for other in (make_nameless(activation=0), make_nameless(dtype="int32")):
        with pytest.raises((RuntimeError, ValueError), match="built from another model"):
            start(other, library)


def test_refuses_scales_that_a_nameless_model_lacked():
    library, _ = make_delegate(make_nameless(dtype="int16"))
    with pytest.raises((RuntimeError, ValueError), match="built from another model"):
        start(make_nameless(dtype="int16", scale=0.5), library)


def test_a_temporary_folder_with_an_odd_name(monkeypatch):
    folder = Path("100% a, b").absolute()
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    make_delegate(make_lone_op("NEG"))
    assert not list(folder.iterdir())


def test_an_installed_tool_builds_for_aarch64(tmp_path):
    call("cmake", "--install", BUILD, "--prefix", "a, b", "--component", "Application")
    Path("m.tflite").write_bytes(make_mixed())
    call("a, b/bin/lanewise-delegate", "m.tflite", "-o", "m.so", "--cpu", "generic,cortex-a55")
    assert "AArch64" in call(LLVM / "llvm-readelf", "-h", "m.so")
    exported = call(LLVM / "llvm-nm", "-D", "--defined-only", "-j", "m.so").split()
    assert exported == ["tflite_plugin_create_delegate", "tflite_plugin_destroy_delegate"]


def test_android_gets_pages_of_16_kib():
    """Linux's C compiler stands in for the NDK's."""
    flags = ["--target=aarch64-linux-android24", "--cc=aarch64-linux-gnu-gcc"]
    Path("m.tflite").write_bytes(make_convolution())
    call(TOOL, "m.tflite", "-o", "m.so", *flags)
    headers = call(LLVM / "llvm-readelf", "-lW", "m.so")
    assert set(re.findall(r"LOAD .* (\w+)$", headers, re.M)) == {"0x4000"}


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
        (make_lone_op("SOFTMAX", named=False), "", "could not recognize this model"),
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
