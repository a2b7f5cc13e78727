"""TFLite's recurrent ops, variables and subgraphs, against LiteRT's reference kernels."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from harness import ROOT, call, difference, refuse, run_model, succeed
from tflite_builder import ABSENT, Graph, call_litert, options

CALLS = 9
TANH = 4


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def save(g: Graph, folder):
    (folder / "model.tflite").write_bytes(g.serialize())
    return folder / "model.tflite"


@pytest.fixture
def agree(target, tmp_path):
    def check(g: Graph, *inputs, tolerance=0, flags=()):
        expected = call_litert(g.serialize(), inputs)
        flags = ["--calls", "--match", "litert-2", *flags]
        results = run_model(save(g, tmp_path), inputs, len(expected), target, *flags)
        for got, want in zip(results, expected, strict=True):
            assert difference(got, want, tolerance) is None
        assert len(np.unique(expected[0])) > 2

    return check


def draw(rng, kind, *shape):
    if kind == "float32":
        return np.float32(rng.normal(0, 0.5, shape))
    limit = min(np.iinfo(kind).max, 5000)
    return rng.integers(-limit, limit, shape, kind)


def weights(g, rng, kind, *shape, scale=0.004):
    scale = None if kind == "float32" else scale * rng.uniform(0.5, 2)
    return g.constant(draw(rng, kind, *shape), scale=scale)


# Recurrent ops


def make_lstm(rng, kind, weight_kind, features, steps=3, cell_exponent=-11, width=20):
    g, batch, depth = Graph(), 2, 7
    # In integers, LiteRT takes the size of the output for that of the peepholes.
    narrows = "projection" in features and (kind == "float32" or "peepholes" not in features)
    outputs = width * 3 // 5 if narrows else width
    is_float, is_sequence = kind == "float32", "single" not in features
    shape = [steps, batch] if "time-major" in features else [batch, steps][: 1 + is_sequence]

    def scaled(scale, zero_point=0):
        return {} if is_float else {"scale": scale, "zero_point": zero_point}

    def gates(kind, *shape, count=4, wanted=True, **details):
        made = [
            weights(g, rng, kind, *shape, **details) if wanted else ABSENT for _ in range(count)
        ]
        return [ABSENT, *made[1:]] if "coupled" in features else made

    bias_kind = "float32" if is_float else "int32"
    output = scaled(0.007, -4)
    inputs = [g.input(kind, [*shape, depth], **scaled(0.02, 9))]
    inputs += gates(weight_kind, width, depth) + gates(weight_kind, width, outputs)
    peepholes = {
        "count": 3,
        "wanted": "peepholes" in features,
        "scale": 1e-4 if not is_float else 0.004,
    }
    inputs += gates(weight_kind if is_float else "int16", width, **peepholes) + gates(
        bias_kind, width
    )
    projection = [weights(g, rng, weight_kind, outputs, width), weights(g, rng, bias_kind, outputs)]
    inputs += projection if "projection" in features else [ABSENT] * 2
    inputs += [g.variable(kind, [batch, outputs], **output)]
    inputs += [
        g.variable(kind if is_float else "int16", [batch, width], **scaled(2.0**cell_exponent))
    ]
    inputs += gates("float32", width, wanted="norm" in features)
    fields = {"fusedActivationFunction": TANH, "asymmetricQuantizeInputs": "asymmetric" in features}
    fields |= {"cellClip": 0.8, "projClip": 0.5} if "clip" in features else {}
    fields |= {"timeMajor": "time-major" in features} if is_sequence else {}
    name = "UNIDIRECTIONAL_SEQUENCE_LSTM" if is_sequence else "LSTM"
    table = options("UnidirectionalSequenceLSTM" if is_sequence else "LSTM", **fields)
    op = g.op(name, inputs, [g.tensor(kind, [*shape, outputs], **output)], table)
    if not is_float:
        hidden = scaled(0.005, 7) if "projection" in features else output
        op.intermediates = [g.tensor("int16", [0], scale=2**-12) for _ in range(4)]
        op.intermediates.append(g.tensor(kind, [0], **hidden))
    return g, draw(rng, kind, CALLS, *shape, depth)


FEATURES = [
    "",
    "time-major clip peepholes",
    "coupled projection clip",
    "single peepholes projection",
]


@pytest.mark.parametrize("features", [*FEATURES, "norm"])
def test_float_lstm(features, agree, rng):
    agree(*make_lstm(rng, "float32", "float32", features), tolerance=1e-4)


@pytest.mark.parametrize("features", ["", "asymmetric projection"])
def test_dynamic_range_lstm(features, agree, rng):
    """A last bit of a sigmoid can move a quantized state by a step."""
    agree(*make_lstm(rng, "float32", "int8", features), tolerance=5e-3)


@pytest.mark.parametrize("features", FEATURES)
def test_int8_lstm_is_exact(features, agree, rng):
    agree(*make_lstm(rng, "int8", "int8", features))


@pytest.mark.parametrize("exponent", range(-15, -8))
@pytest.mark.parametrize("target", ["reference"])
def test_int8_lstm_is_exact_at_each_scale_of_its_cell(exponent, agree, rng):
    agree(*make_lstm(rng, "int8", "int8", "", steps=60, cell_exponent=exponent))


def test_code_does_not_grow_with_the_steps(rng, tmp_path):
    def measure(steps):
        model = save(make_lstm(rng, "float32", "float32", "", steps)[0], tmp_path)
        return int(succeed("check", model).split("\ncode")[1].split()[0])

    assert measure(400) < 1.3 * measure(40)


def make_rnn(rng, is_sequence):
    g, shape = Graph(), [2, 5][: 1 + is_sequence]
    inputs = [
        g.input("float32", [*shape, 3]),
        *(weights(g, rng, "float32", 8, *rest) for rest in ([3], [8], [])),
    ]
    name, kind = ("UNIDIRECTIONAL_SEQUENCE_RNN", "SequenceRNN") if is_sequence else ("RNN", "RNN")
    table = options(kind, fusedActivationFunction=TANH)
    g.op(name, [*inputs, g.variable("float32", [2, 8])], [g.tensor()], table)
    return g, draw(rng, "float32", CALLS, *shape, 3)


@pytest.mark.parametrize("is_sequence", [False, True])
def test_rnn(is_sequence, agree, rng):
    agree(*make_rnn(rng, is_sequence), tolerance=1e-5)


def make_svdf(rng, kind, rank):
    g, filters, memory, is_float = Graph(), 24, 5, kind == "float32"
    wide, sums = (kind, kind) if is_float else ("int16", "int32")

    def scaled(scale, zero_point=0):
        return {} if is_float else {"scale": scale, "zero_point": zero_point}

    inputs = [g.input(kind, [2, 9], **scaled(0.02, 3)), weights(g, rng, kind, filters, 9)]
    inputs += [
        weights(g, rng, wide, filters, memory, scale=1e-4),
        weights(g, rng, sums, filters // rank),
    ]
    inputs += [g.variable(wide, [2, filters * memory], **scaled(3e-4))]
    table = options("SVDF", rank=rank, fusedActivationFunction=1)
    g.op("SVDF", inputs, [g.tensor(kind, **scaled(0.03, -7))], table)
    return g, draw(rng, kind, CALLS, 2, 9)


@pytest.mark.parametrize(
    ("kind", "rank"), [("float32", 1), ("float32", 2), ("int8", 1), ("int8", 2)]
)
def test_svdf(kind, rank, agree, rng):
    agree(*make_svdf(rng, kind, rank), tolerance=1e-5 * (kind == "float32"))


# Variables and subgraphs


def apply(g: Graph, name, inputs, kind="int32", shape=(), table=None):
    g.op(name, inputs, [result := g.tensor(kind, shape)], table)
    return result


def handle(g: Graph, name="history"):
    return apply(
        g, "VAR_HANDLE", [], "resource", table=options("VarHandle", sharedName=name, container="")
    )


def start_variable(g: Graph, first: np.ndarray):
    init = Graph(g)
    init.op("ASSIGN_VARIABLE", [handle(init), init.constant(first)], [])
    g.op("CALL_ONCE", [], [], options("CallOnce", initSubgraphIndex=init.index))
    return handle(g)


def make_history(rng, rows, columns):
    """Weighs the last `rows` inputs."""
    g = Graph()
    x, variable = (
        g.input("int32", [1, columns]),
        start_variable(g, draw(rng, "int32", rows, columns)),
    )
    old = apply(g, "READ_VARIABLE", [variable], shape=[rows, columns])
    joined = apply(g, "CONCATENATION", [old, x], table=options("Concatenation", axis=0))
    bounds = [g.constant(bound, "int32") for bound in ([1, 0], [rows, columns])]
    g.op("ASSIGN_VARIABLE", [variable, apply(g, "SLICE", [joined, *bounds])], [])
    weighed = apply(g, "MUL", [joined, g.constant(draw(rng, "int32", rows + 1, 1) // 99)])
    apply(g, "SUM", [weighed, g.constant([0], "int32")], table=options("Reducer"))
    return g


@pytest.mark.parametrize(("rows", "columns"), [(2, 3), (40, 64)])
def test_sliding_history(rows, columns, agree, rng):
    agree(make_history(rng, rows, columns), draw(rng, "int32", 100, 1, columns))


def test_variable_that_nothing_assigns_to_is_a_constant(agree, rng, tmp_path):
    g = Graph()
    x, variable = g.input("int32", [4]), start_variable(g, draw(rng, "int32", 4))
    apply(g, "ADD", [x, apply(g, "READ_VARIABLE", [variable], shape=[4])])
    agree(g, draw(rng, "int32", CALLS, 4))
    assert "\nstate" not in succeed("check", save(g, tmp_path))


def make_branches(g: Graph, *names):
    branches = [Graph(g) for _ in names]
    for branch, name in zip(branches, names, strict=True):
        apply(branch, name, [branch.input("int32", [5])], shape=[5])
    return options("If", thenSubgraphIndex=branches[0].index, elseSubgraphIndex=branches[1].index)


def make_if():
    g = Graph()
    apply(
        g, "IF", [g.input("bool", [1]), g.input("int32", [5])], table=make_branches(g, "ABS", "NEG")
    )
    return g


def test_if(agree, rng):
    agree(make_if(), rng.random((CALLS, 1)) < 0.5, draw(rng, "int32", CALLS, 5))


def test_dead_branch_may_hold_anything(tmp_path):
    g = Graph()
    apply(
        g,
        "IF",
        [g.input("bool", [1], name="c"), g.input("int32", [5])],
        table=make_branches(g, "ABS", "UNIQUE"),
    )
    assert "lw.abs 1" in succeed("check", save(g, tmp_path), "--constant", "c=1")
    message = refuse("check", save(g, tmp_path))
    assert (
        "it holds UNIQUE at 't1', which is not supported; if an input picks the branch" in message
    )


def make_while(g: Graph, limit, x, grows: bool):
    """Doubles `x`, in value or in length, until the turns reach `limit`."""
    condition, body = Graph(g), Graph(g)
    turn, end, _ = (condition.input("int32", shape) for shape in ([], [], [3]))
    apply(condition, "LESS", [turn, end], "bool")
    turn, end, old = (body.input("int32", shape) for shape in ([], [], [3]))
    new = apply(
        body,
        "CONCATENATION" if grows else "ADD",
        [old, old],
        table=options("Concatenation" if grows else "Add"),
    )
    body.subgraph.outputs = [apply(body, "ADD", [turn, body.constant(1, "int32")]), end, new]
    results = [g.tensor("int32") for _ in range(3)]
    table = options("While", condSubgraphIndex=condition.index, bodySubgraphIndex=body.index)
    g.op("WHILE", [g.constant(0, "int32"), limit, x], results, table)
    g.subgraph.outputs = results[2:]
    return g


def test_while_counts_at_run_time(agree, rng):
    g = Graph()
    make_while(g, g.input("int32"), g.input("int32", [3]), grows=False)
    agree(g, np.arange(-1, CALLS - 1, dtype="int32"), draw(rng, "int32", CALLS, 3))


def test_while_that_changes_shapes_needs_a_known_count(agree, rng, tmp_path):
    g = Graph()
    agree(
        make_while(g, g.constant(3, "int32"), g.input("int32", [3]), grows=True),
        draw(rng, "int32", 1, 3),
    )
    g = Graph()
    make_while(g, g.input("int32"), g.input("int32", [3]), grows=True)
    assert "a tensor before and after a turn must agree" in refuse("check", save(g, tmp_path))


def make_composite(g: Graph, index: int):
    op = g.op("STABLEHLO_COMPOSITE", [g.input("int32", [5])], [g.tensor("int32", [5])])
    op.builtinOptions2 = schema.StableHLOCompositeOptionsT(
        name="any", decompositionSubgraphIndex=index
    )
    op.builtinOptions2Type = schema.BuiltinOptions2.StableHLOCompositeOptions
    return g


def test_composite_is_its_decomposition(target, rng, tmp_path):
    g = Graph()
    make_composite(g, make_branches(g, "NEG", "ABS").thenSubgraphIndex)
    x = draw(rng, "int32", 5)
    assert difference(run_model(save(g, tmp_path), [x], 1, target)[0], -x) is None


@pytest.mark.parametrize(
    ("index", "message"), [(0, "it holds STABLEHLO_COMPOSITE"), (7, "there is no subgraph 7")]
)
def test_subgraph_must_exist_and_end(index, message, tmp_path):
    assert message in refuse("check", save(make_composite(Graph(), index), tmp_path))


def test_misused_variables_are_refused(rng, tmp_path):
    g = Graph()
    apply(g, "READ_VARIABLE", [handle(g)])
    assert "reads a variable that has no value yet" in refuse("check", save(g, tmp_path))

    g = Graph()
    variable = start_variable(g, draw(rng, "int32", 4))
    old = apply(g, "READ_VARIABLE", [variable], shape=[4])
    g.op("ASSIGN_VARIABLE", [variable, g.input("int32", [5])], [])
    apply(g, "NEG", [old])
    assert "changes the shape of a variable from [4] to [5]" in refuse("check", save(g, tmp_path))

    g = Graph()
    apply(g, "NEG", [handle(g)])
    assert "input 0 is the handle of a variable" in refuse("check", save(g, tmp_path))

    g = Graph()
    branch = Graph(g)
    branch.op("ASSIGN_VARIABLE", [handle(branch), x := branch.input("int32", [5])], [])
    apply(branch, "NEG", [x])
    table = options("If", thenSubgraphIndex=1, elseSubgraphIndex=1)
    apply(g, "IF", [g.input("bool"), g.input("int32", [5])], table=table)
    assert "changes state in a branch or a loop" in refuse("check", save(g, tmp_path))


# Signals and sparse weights


def make_spectrum(rng, part, lengths):
    g, shape = Graph(), [3, min(lengths[0], 3), min(lengths[1] + 4, 400)]
    spectrum = apply(
        g, "RFFT2D", [g.input("float32", shape), g.constant(lengths, "int32")], "complex64"
    )
    apply(
        g,
        part,
        [apply(g, "RESHAPE", [spectrum, g.constant([3, -1], "int32")], "complex64")],
        "float32",
    )
    return g, draw(rng, "float32", 1, *shape)


@pytest.mark.parametrize("part", ["REAL", "IMAG", "COMPLEX_ABS"])
@pytest.mark.parametrize("lengths", [(1, 512), (4, 16)])
def test_fourier_transform(part, lengths, agree, rng):
    agree(*make_spectrum(rng, part, lengths), tolerance=2e-5)


def make_sparse(rng, block: int):
    """Rows of 12, of which some runs of `block` are stored."""
    g, present = Graph(), rng.random((5, 12 // block)) < 0.4
    stored = g.constant(draw(rng, "float32", present.sum(), block))
    segments, indices = np.r_[0, present.sum(1).cumsum()], present.nonzero()[1]
    levels = [
        schema.DimensionMetadataT(denseSize=5),
        schema.DimensionMetadataT(
            1,
            0,
            1,
            schema.Int32VectorT(np.int32(segments)),
            3,
            schema.Uint8VectorT(np.uint8(indices)),
        ),
        schema.DimensionMetadataT(denseSize=block),
    ][: 2 + (block > 1)]
    g.tensors[stored].shape = [5, 12]
    g.tensors[stored].sparsity = schema.SparsityParametersT(
        [*range(len(levels))], [1] * (block > 1), levels
    )
    dense = apply(g, "DENSIFY", [stored], "float32", [5, 12])
    apply(g, "ADD", [g.input("float32", [5, 12]), dense], "float32")
    return g, levels[1]


@pytest.mark.parametrize("block", [1, 4])
def test_densify(block, agree, rng):
    agree(make_sparse(rng, block)[0], draw(rng, "float32", 1, 5, 12))


def test_sparse_index_beyond_its_axis_is_refused(rng, tmp_path):
    g, level = make_sparse(rng, 1)
    level.arrayIndices.values[-1] = 12
    assert "its sparse layout does not fit its shape and data" in refuse("check", save(g, tmp_path))


def make_transposed(window, is_custom):
    g, own = Graph(), np.random.default_rng(1)
    x, filters, bias = (
        g.input("float32", [1, 4, 6, 3]),
        weights(g, own, "float32", 5, window, window, 3),
        weights(g, own, "float32", 5),
    )
    if is_custom:
        op = g.op("Convolution2DTransposeBias", [x, filters, bias], [g.tensor()])
        op.customOptions = np.int32([1, 2, 2]).view(np.uint8)
    else:
        table = options("TransposeConv", padding=0, strideH=2, strideW=2)
        g.op(
            "TRANSPOSE_CONV",
            [g.constant([1, 8, 12, 5], "int32"), filters, x, bias],
            [g.tensor()],
            table,
        )
    return g


@pytest.mark.parametrize("window", [2, 4])
def test_mediapipes_transposed_convolution(window, target, rng, tmp_path):
    x = draw(rng, "float32", 1, 1, 4, 6, 3)
    got = run_model(save(make_transposed(window, True), tmp_path), [x], 1, target, "--calls")[0]
    assert (
        difference(got, call_litert(make_transposed(window, False).serialize(), [x])[0], 1e-5)
        is None
    )


CALLER = r"""
#include "model.h"
#include "lanewise/runtime.h"
#include <stdio.h>

void offset(const lanewise_tensor *inputs, size_t input_count, const lanewise_tensor *outputs,
            size_t output_count, const void *options, size_t options_bytes) {
  printf("%zu %zu %zu %g\n", input_count, output_count, options_bytes, inputs->quantization.scale);
  for (int i = 0; i < inputs->shape[0]; ++i)
    ((int8_t *)outputs->data)[i] = ((int8_t *)inputs->data)[i] + ((const char *)options)[i];
}

int main(void) {
  static _Alignas(64) char workspace[model_WORKSPACE_BYTES + 1];
  int8_t x[3] = {1, 2, 3};
  float y[3];
  model_run(x, y, workspace);
  printf("%g %g %g\n", y[0], y[1], y[2]);
}
"""


def test_custom_op_gets_its_tensors_and_options(tmp_path):
    g = Graph()
    middle = g.tensor("int8", [3], scale=0.5)
    op = g.op("Offset", [g.input("int8", [3], scale=0.25)], [middle])
    op.customOptions = np.uint8([10, 0, 20])
    g.op("DEQUANTIZE", [middle], [g.tensor("float32", [3])])
    succeed("compile", save(g, tmp_path), "-o", tmp_path / "model.o", "--custom-op=Offset=offset")
    (tmp_path / "main.c").write_text(CALLER)
    sources = [tmp_path / "main.c", tmp_path / "model.o", f"-I{ROOT}/include"]
    call("aarch64-linux-gnu-gcc", "-static", *sources, "-o", tmp_path / "main")
    assert call("qemu-aarch64", tmp_path / "main") == "1 1 3 0.25\n5.5 1 11.5\n"
