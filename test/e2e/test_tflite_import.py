"""What the TFLite importer makes of the ways in which files differ, and what it refuses."""

import shlex

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from harness import difference, lanewise, run_model, succeed
from quantized import rescale, round_away
from test_litert import make_model
from tflite_builder import ABSENT, Graph, options, run_litert

X = np.float32([[1, -2, 3], [-4, 5, -6]])
INT8 = {"scale": 0.5, "zero_point": 3}


@pytest.fixture
def save(tmp_path):
    def write(model: Graph | bytes):
        path = tmp_path / "model.tflite"
        path.write_bytes(model if isinstance(model, bytes) else model.serialize())
        return path

    return write


@pytest.fixture
def expect(save):
    """Checks a model's one result on the reference interpreter."""

    def check(model, inputs, want, *flags):
        (got,) = run_model(save(model), inputs, 1, "reference", *flags)
        assert difference(got, np.asarray(want)) is None

    return check


@pytest.fixture
def refusal(save):
    """The one error with which a model is refused."""

    def message(model, *flags):
        done = lanewise("compile", save(model), "--emit", "lw", *flags)
        assert done.returncode == 1, done.stderr
        assert done.stderr.count("error:") == 1 and "model.tflite" in done.stderr
        return done.stderr

    return message


def chain(*names: str) -> Graph:
    """Ops in a row, from `x` through `y0`, `y1` and so on."""
    g = Graph()
    last = g.input("float32", X.shape, name="x")
    for i, name in enumerate(names):
        g.op(name, [last], [last := g.tensor("float32", X.shape, name=f"y{i}")])
    return g


def add_constant() -> Graph:
    g = Graph()
    g.op("ADD", [g.input("float32", X.shape, name="x"), g.constant(X, name="c")], [g.tensor()])
    return g


def signature(name: str, subgraph: int, inputs: dict, outputs: dict):
    def named(tensors):
        return [schema.TensorMapT(name=key, tensorIndex=index) for key, index in tensors.items()]

    return schema.SignatureDefT(named(inputs), named(outputs), name, subgraph)


def with_data_outside(g: Graph, data: bytes, declared_size: int) -> bytes:
    g.model.buffers[1] = schema.BufferT(offset=1024, size=declared_size)
    return g.serialize().ljust(1024, b"\0") + data


# What files contain


@pytest.mark.parametrize("field", ["builtinCode", "deprecatedBuiltinCode"])
def test_either_opcode_field_is_enough(field, expect):
    g = chain("NEG")
    setattr(g.model.operatorCodes[0], field, 0)
    expect(g, [X], -X)


def test_data_outside_the_flatbuffer(expect):
    expect(with_data_outside(add_constant(), (2 * X).tobytes(), X.nbytes), [X], 3 * X)


def test_appended_archive_is_ignored(expect):
    expect(chain("NEG").serialize() + b"PK\x03\x04 labels", [X], -X)


def test_half_float_weights_become_constants(save, expect):
    g = Graph()
    g.op("DEQUANTIZE", [g.constant(X, "float16")], [weights := g.tensor()])
    g.op("MUL", [g.input("float32", X.shape), weights], [g.tensor()])
    expect(g, [X], X * X)
    assert "f16" not in succeed("compile", save(g), "--emit", "lw")


def test_stored_shape_of_a_result_is_ignored(expect):
    g = chain("NEG")
    g.tensors[1].shape = [-1]
    expect(g, [X], -X)


def test_bias_quantization_is_ignored(expect):
    g = Graph()
    weights = g.constant([[1], [2]], "int8", scale=1)
    bias = g.constant([10, 20], "int32", scale=[0, 1], axis=3)
    operands = [g.input("int8", [1, 1], scale=1), weights, bias]
    g.op("FULLY_CONNECTED", operands, [g.tensor("int8", scale=1)])
    expect(g, [np.int8([[3]])], np.int8([[13, 26]]))


def test_int32_is_requantized(expect):
    g = Graph()
    g.op("QUANTIZE", [g.input("int32", [3], scale=1)], [g.tensor("int16", scale=2)])
    expect(g, [np.int32([-8, 6, 10**6])], np.int16([-4, 3, 32767]))


def test_ops_that_copy_do_not_rescale(expect):
    g = Graph()
    operands = [g.input("int8", [2], **INT8), g.constant([[1, 0]], "int32")]
    g.op("PAD", operands, [g.tensor("int8", scale=2, zero_point=-7)])
    x = np.int8([10, 20])
    expect(g, [x], run_litert(g.serialize(), [x])[0])


def test_slice_ends_may_be_offsets(expect):
    g = Graph()
    operands = [g.input("float32", X.shape), *map(g.constant, np.int32([[1, 1], [1, 2], [1, 1]]))]
    g.op("STRIDED_SLICE", operands, [g.tensor()], options("StridedSlice", offset=True))
    expect(g, [X], X[1:, 1:])


def test_old_spelling_of_a_scalar_shape(expect):
    g = Graph()
    g.op("RESHAPE", [g.input("float32", [1])], [g.tensor()], options("Reshape", newShape=[0]))
    expect(g, [np.float32([7])], np.float32(7))


# Where the reference is not one thing


def test_signed_sum_is_the_unsigned_one_shifted(expect):
    def model(dtype, shift):
        g = Graph()
        x = g.input(dtype, [50, 7], scale=0.3, zero_point=shift - 5)
        result = g.tensor(dtype, scale=1.7, zero_point=shift + 9)
        g.op("SUM", [x, g.constant([1], "int32")], [result], options("Reducer"))
        return g

    x = np.random.default_rng(0).integers(-128, 128, (50, 7))
    (want,) = run_litert(model("uint8", 128).serialize(), [np.uint8(x + 128)])
    expect(model("int8", 0), [np.int8(x)], np.int8(want.astype(int) - 128))


def test_match_picks_the_rounding_of_fully_connected(expect):
    g = Graph()
    operands = [g.input("int8", [256, 1], scale=1), g.constant([[1]], "int8", scale=1), ABSENT]
    g.op("FULLY_CONNECTED", operands, [g.tensor("int8", scale=4)])
    x = np.arange(-128, 128).reshape(256, 1)
    twice, once = np.int8(rescale(x, 0.25)), np.int8(round_away(x / 4))
    assert (twice != once).any()
    expect(g, [np.int8(x)], twice)
    expect(g, [np.int8(x)], once, "--match", "litert-2")


def test_match_picks_the_rounding_of_a_negative_slope(expect):
    g = Graph()
    table = options("LeakyRelu", alpha=-0.5)
    g.op("LEAKY_RELU", [g.input("int8", [2], scale=1)], [g.tensor("int8", scale=1)], table)
    expect(g, [np.int8([-1, -3])], np.int8([1, 2]))
    expect(g, [np.int8([-1, -3])], np.int8([0, 1]), "--match", "litert-2")


# Names, signatures and shapes


def test_signature_names_inputs_and_outputs(save):
    g = chain("NEG")
    g.subgraph.outputs = [1, 1]
    g.model.signatureDefs = [signature("serve", 0, {"image": 0}, {"scores": 1, "copy": 1})]
    text = succeed("compile", save(g), "--emit", "lw")
    assert text.index('"image"') < text.index('"scores"') < text.index('"copy"')


def test_inputs_of_one_name_are_told_apart(expect):
    g = Graph()
    operands = [g.input("float32", shape, name="x") for shape in (X.shape, [3])]
    g.op("SUB", operands, [g.tensor()])
    expect(g, [X, X[0]], X - X[0])


def test_entry_picks_a_signature(expect, refusal):
    g, other = chain("NEG"), chain("ABS")
    g.model.subgraphs.append(other.subgraph)
    g.model.operatorCodes += other.model.operatorCodes
    other.subgraph.operators[0].opcodeIndex = 1
    g.model.signatureDefs = [signature(n, i, {}, {}) for i, n in enumerate(["neg", "abs"])]
    expect(g, [X], -X, "--entry", "neg")
    expect(g, [X], abs(X), "--entry", "abs")
    assert "several signatures; choose with --entry among 'neg', 'abs'" in refusal(g)
    assert "no signature 'sum'" in refusal(g, "--entry", "sum")


def flatten_by_computed_shape() -> Graph:
    g = Graph()
    x = g.input("float32", [1, 2, 3], name="x")
    g.tensors[x].shapeSignature = [-1, 2, 3]
    g.op("SHAPE", [x], [shape := g.tensor("int32", [3])])
    bounds = [g.constant([n], "int32") for n in (0, 1, 1)]
    first = options("StridedSlice", shrinkAxisMask=1)
    g.op("STRIDED_SLICE", [shape, *bounds], [batch := g.tensor("int32")], first)
    parts = [batch, g.constant(-1, "int32")]
    g.op("PACK", parts, [flat := g.tensor("int32", [2])], options("Pack", valuesCount=2))
    g.op("RESHAPE", [x, flat], [g.tensor("float32", [1, 6])])
    return g


def test_open_batch_defaults_to_the_stored_one(save, expect, refusal):
    g = flatten_by_computed_shape()
    text = succeed("compile", save(g), "--emit", "lw")
    assert "-> tensor<1x6xf32>" in text and "i32" not in text
    assert "-> tensor<4x6xf32>" in succeed("compile", save(g), "--emit=lw", "--shape=x=4x2x3")
    expect(g, [np.stack([X, -X])], np.stack([X, -X]).reshape(2, 6))
    assert "has shape ?x2x3, but was given 4x3x2" in refusal(g, "--shape=x=4x3x2")
    assert "no input 'z' to pin; its inputs are: 'x'" in refusal(g, "--shape=z=1")


def test_input_that_decides_a_shape(save, expect, refusal):
    g = Graph()
    operands = [g.input("float32", X.shape), g.input("int32", [2], name="order")]
    g.op("TRANSPOSE", operands, [g.tensor()])
    expect(g, [X, np.int32([1, 0])], X.T)
    assert "3x2xf32" in succeed("compile", save(g), "--emit=lw", "--constant=order=1,0")
    assert "input 1 decides a shape" in refusal(g)


# Unsupported ops, and cuts


def test_every_unsupported_op_is_listed(refusal):
    message = refusal(chain("NEG", "UNIQUE", "Denoise", "ABS", "UNIQUE", "LSTM"))
    assert "cannot import 4 of 6 ops" in message
    assert "UNIQUE (2 ops) is not supported\n    at 'y1'\n    at 'y4'" in message
    assert "CUSTOM 'Denoise' (1 op) is not supported: --custom-op can bind it" in message
    assert "LSTM (1 op) is refused: input 18 is missing" in message


@pytest.mark.parametrize(
    ("ops", "cut"),
    [(["ABS", "NEG", "Boxes"], "--outputs 'y1'"), (["Decode", "ABS", "NEG"], "--inputs 'y0'")],
)
def test_suggested_cut_works(ops, cut, expect, refusal):
    assert refusal(chain(*ops)).rstrip().endswith(f"cut the model with: {cut}")
    expect(chain(*ops), [X], -abs(X), *shlex.split(cut))


def test_bad_cuts(refusal):
    g = chain("NEG")
    g.op("ADD", [1, g.input("float32", X.shape, name="z")], [g.tensor()])
    assert "--outputs: the model has no tensor 'w'" in refusal(g, "--outputs=w")
    assert "--outputs names 'y0' twice" in refusal(g, "--outputs=y0,y0")
    assert "also depend on 'z'; add it to --inputs" in refusal(g, "--inputs=y0")


def test_op_without_results_is_not_dropped(refusal):
    g = chain("NEG")
    g.op("ASSIGN_VARIABLE", [0, 1], [])
    g.subgraph.outputs = [1]
    assert "ASSIGN_VARIABLE (1 op)" in refusal(g)


def test_names_stay_text(refusal):
    g = chain("NEG", "Boxes")
    g.tensors[1].name = "it's\x1b[2J; ls"
    assert r"--outputs 'it'\''s\x1B[2J; ls'" in refusal(g)


def ints(*values):
    return np.int32(values)


IMAGE = (1, 4, 4, 2)
SLIDE = {"strideH": 1, "strideW": 1}
BAD_OPS = [
    # A tuple is the shape of a float input, and an array is a constant.
    ("ADD", [(2, 3), (3, 2)], None, "broadcast"),
    ("ADD", [(2,)], None, "input 1 is missing"),
    ("NEG", [(2,), (2,)], None, "it has 2 inputs, but takes at most 1"),
    ("ADD", [(2,), (2,)], options("Add", fusedActivationFunction=4), "activation 4 'TANH'"),
    ("NEG", [(2,)], options("Cumsum", reverse=True), "field 1 of its options is not understood"),
    ("FULLY_CONNECTED", [(1, 2), (2, 2)], options("FullyConnected", quantSpec=[1]), "field 5"),
    ("FULLY_CONNECTED", [(1, 2), (2, 2)], options("FullyConnected", weightsFormat=1), "shuffled"),
    ("LOGICAL_NOT", [(2,)], None, "it takes bool, not 'f32'"),
    ("MUL", [ints(1), ints(1)], None, "its result must be stored as its inputs are"),
    ("RESHAPE", [ints(1), ints(1)], None, "it cannot turn 'i32' into 'f32'"),
    ("ADD_N", [ints(1)], None, "it gives 'i32', but its result has 'f32'"),
    ("SHAPE", [(2,)], None, "its result must hold integers"),
    ("RESHAPE", [(2,), np.float32([2])], None, "input 1 must hold integers"),
    ("RESHAPE", [(2,), ints(-2, 1)], None, "shape [-2, 1] is negative or too large"),
    ("EXPAND_DIMS", [(2,), ints(2)], None, "axis 2 is outside [-2, 2)"),
    ("PAD", [(2,), ints(1)], None, "input 1 has 1 elements, but needs 2"),
    ("MIRROR_PAD", [(2,), ints(1, 1)], options("MirrorPad", mode=2), "mode 2 is not understood"),
    ("PACK", [(2,)], options("Pack", valuesCount=2), "it has 1 parts, but should have 2"),
    ("SPLIT_V", [(2,), ints(3), ints(0)], None, "an axis of 2 has no parts of sizes 3"),
    ("STRIDED_SLICE", [(2,), ints(0), ints(1), ints(0)], None, "no stride of 0"),
    ("STRIDED_SLICE", [(), ints(0), ints(1), ints(1)], None, "more axes than its input has"),
    ("SPACE_TO_DEPTH", [IMAGE], None, "block sizes must be positive, not 0"),
    ("BROADCAST_ARGS", [ints(2), ints(3)], None, "shapes [2] and [3] do not broadcast"),
    ("RANGE", [ints(0), ints(5), ints(0)], None, "it cannot count from 0 to 5 by 0"),
    ("MAX_POOL_2D", [(4, 4)], None, "input 0 has rank 2, but needs 4"),
    ("MAX_POOL_2D", [IMAGE], None, "must be positive 32-bit numbers, not 0"),
    ("CONV_2D", [IMAGE, IMAGE], options("Conv2D", padding=2, **SLIDE), "padding 2 is not"),
    (
        "TRANSPOSE_CONV",
        [ints(*IMAGE), IMAGE, (1, 2**20, 1, 2)],
        options("TransposeConv", strideH=2**30, strideW=1),
        "its result is too large",
    ),
]


@pytest.mark.parametrize(("name", "operands", "table", "reason"), BAD_OPS)
def test_bad_op(name, operands, table, reason, refusal):
    g = Graph()
    inputs = [g.input("float32", x) if isinstance(x, tuple) else g.constant(x) for x in operands]
    g.op(name, inputs, [g.tensor(name="y")], table)
    message = refusal(g)
    assert f"{name} (1 op)" in message and reason in message and "at 'y'" in message


def test_only_some_ops_have_several_results(refusal):
    g = Graph()
    g.op("NEG", [g.input("float32", [3])], [g.tensor(), g.tensor()])
    assert "it has 2 outputs, but gives one" in refusal(g)


def test_parts_keep_their_own_names_and_scales(save):
    g = Graph()
    operands = [
        g.input("int8", [6], name="x", **INT8),
        g.constant(ints(1, -1, 2)),
        g.constant(ints(0)),
    ]
    sizes = {"a": 1, "b": 3, "c": 2}
    parts = [g.tensor("int8", [size], name=name, scale=size) for name, size in sizes.items()]
    g.op("SPLIT_V", operands, parts, options("SplitV", numSplits=3))
    x = np.int8([1, 2, 3, 4, 5, 6])
    for got, want in zip(
        run_model(save(g), [x], 3, "reference"), run_litert(g.serialize(), [x]), strict=True
    ):
        assert difference(got, want) is None
    text = succeed("compile", save(g), "--emit", "lw")
    assert 'tensor<3x!quant.uniform<i8:f32, 3.000000e+00>> {lw.name = "b"}' in text
    given = np.int8([7, 8, 9])
    cut = run_model(save(g), [x, given], 3, "reference", "--inputs", "x,b")
    assert [part.tolist() for part in cut] == [[1], [7, 8, 9], [5, 6]]


def test_uneven_split(refusal):
    g = Graph()
    g.op("SPLIT", [g.constant(ints(0)), g.input("float32", [3])], [g.tensor(), g.tensor()])
    assert "an axis of 3 has no 2 equal parts" in refusal(g)


@pytest.mark.parametrize(
    ("details", "reason"),
    [
        *(({"scale": s}, "is not positive and finite") for s in (np.inf, np.nan)),
        ({"scale": 1, "zero_point": 300}, "zero point 300"),
        ({"scale": [1, 2, 3]}, "3 scales"),
        ({"scale": [1, 2], "axis": 1}, "axis"),
    ],
)
def test_bad_quantization(details, reason, refusal):
    g = Graph()
    g.op("DEQUANTIZE", [g.input("int8", [2], name="x", **details)], [g.tensor()])
    message = refusal(g)
    assert "tensor 'x'" in message and reason in message


def test_only_dequantize_takes_a_negative_scale(refusal):
    g = Graph()
    g.op("ABS", [g.input("int8", [2], name="x", scale=-1)], [g.tensor("int8", scale=1)])
    assert "tensor 'x': scale -1.000000e+00 is not positive and finite" in refusal(g)


BLOCKWISE = schema.QuantizationParametersT(detailsType=2, details=schema.BlockwiseQuantizationT())
BAD_FIELDS = [
    # Each sets one field of `add_constant`.
    (lambda g: g.model, "version", 4, "schema version 4 is not supported"),
    (lambda g: g.model, "subgraphs", [], "damaged: there is no subgraph 0"),
    (lambda g: g.model, "operatorCodes", [], "damaged: there is no operator code 0"),
    (lambda g: g.model.operatorCodes[0], "builtinCode", 9999, "opcode 9999 (1 op)"),
    (lambda g: g.subgraph, "inputs", [7], "damaged: there is no tensor 7"),
    (lambda g: g.subgraph, "inputs", [0, 0], "damaged: tensor 0 is an input twice"),
    (lambda g: g.subgraph, "outputs", [], "the model has no outputs"),
    (lambda g: g.subgraph.operators[0], "outputs", [0], "'x' is written after it was read"),
    (lambda g: g.tensors[0], "shape", [2**30] * 3, "tensor 'x'"),
    (lambda g: g.tensors[0], "type", schema.TensorType.STRING, "type STRING are not supported"),
    (lambda g: g.tensors[1], "buffer", 5, "damaged: there is no buffer 5"),
    (lambda g: g.tensors[1], "shape", [4, 3], "it needs 48 bytes, but the file holds 24"),
    (
        lambda g: g.tensors[1],
        "isVariable",
        True,
        "tensor 'c' is a variable, which only a recurrent op",
    ),
    (
        lambda g: g.tensors[1],
        "sparsity",
        schema.SparsityParametersT(),
        "its sparse layout does not fit",
    ),
    (lambda g: g.tensors[1], "externalBuffer", 1, "constants in other files"),
    (lambda g: g.tensors[1], "quantization", BLOCKWISE, "its blocks need scales"),
]


@pytest.mark.parametrize(("owner", "field", "value", "reason"), BAD_FIELDS)
def test_bad_field(owner, field, value, reason, refusal):
    g = add_constant()
    setattr(owner(g), field, value)
    assert reason in refusal(g)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "the file is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"),
        (b"\n<!DOCTYPE html><title>404</title>", "a web page"),
        (b"PK\x03\x04 and so on", "an archive"),
        (b"abc", "it lacks the identifier 'TFL3'"),
        (add_constant().serialize()[:100], "truncated or damaged: its tables do not fit"),
        (with_data_outside(add_constant(), b"", X.nbytes), "'c' ends beyond the file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_download(content, reason, refusal):
    assert reason in refusal(content)


@pytest.mark.parametrize(
    "seeds", [range(1, 200, 10), pytest.param(range(201, 1000, 2), marks=pytest.mark.long)]
)
def test_damage_never_crashes(seeds, save):
    for seed in seeds:
        model = make_model(seed)
        model.finish()
        original = np.frombuffer(model.graph.serialize(), np.uint8)
        for _ in range(4):
            # Small numbers are indices, sizes and options; most other damage fails verification.
            damaged = original.copy()
            words = damaged[: damaged.size // 4 * 4].view(np.int32)
            small = np.flatnonzero((words >= -1) & (words < 4))
            words[model.rng.choice(small, 2)] = model.rng.choice([-1, 0, 1, 5, 2**31 - 1], 2)
            if model.chance(0.25):
                damaged[model.between(0, damaged.size - 1)] = model.between(0, 255)
            done = lanewise("compile", save(damaged.tobytes()), "--emit", "lw")
            assert done.returncode in (0, 1) and "bug" not in done.stderr, (seed, done.stderr)
