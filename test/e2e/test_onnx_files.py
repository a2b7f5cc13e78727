"""ONNX files as a whole: functions, external data, shapes, cuts, and what is refused."""

import random

import numpy as np
import onnx
import pytest
from harness import difference, lanewise, run_model, succeed
from onnx_models import build, run_onnxruntime, save

X = np.arange(-3, 3, dtype=np.float32).reshape(2, 3)
FUNCTION = '<domain: "local", opset_import: ["": 21, "local": 1]>'


def run(path, *flags, inputs=(X,)):
    return run_model(path, inputs, 1, "reference", *flags)[0]


def refusal(path, *flags):
    done = lanewise("check", path, *flags)
    assert done.returncode == 1, done.stderr
    assert path.name in done.stderr
    return done.stderr


def test_local_functions_nest_and_take_attributes(tmp_path):
    functions = f"""
        {FUNCTION} Leak <slope: float = 0.25> (a, low) => (b) {{
          t = LeakyRelu <alpha: float = @slope> (a)
          b = Clip (t, low)
        }}
        {FUNCTION} Twice <first> (a, low) => (b) {{
          t = local.Leak <slope: float = @first> (a)
          b = local.Leak (t, low)
        }}"""
    nodes = "t = local.Twice <first = 0.5> (x, low) y = local.Leak (t)"
    model = build(nodes, {"x": X}, {"low": -0.25}, functions=functions)
    want = np.where(X < 0, np.maximum(X / 8, -0.25) / 4, X)
    assert difference(run(save(model, tmp_path)), want) is None


def test_overloads_of_a_function_stay_apart(tmp_path):
    functions = (
        f"{FUNCTION} F (a) => (b) {{ b = Neg (a) }} {FUNCTION} F (a) => (b) {{ b = Relu (a) }}"
    )
    model = build("t = local.F (x) y = local.F (t)", {"x": X}, functions=functions)
    model.functions[1].overload = model.graph.node[1].overload = "second"
    assert difference(run(save(model, tmp_path)), np.maximum(-X, 0)) is None


def test_nodes_may_be_out_of_order(tmp_path):
    model = build("y = Relu (t) t = Neg (x)", {"x": X})
    assert difference(run(save(model, tmp_path)), run_onnxruntime(model, {"x": X})[0]) is None


@pytest.mark.parametrize("dtype", ["float32", "float16", "int8", "uint32", "int64", "bool"])
def test_tensors_may_be_lists_of_numbers(dtype, tmp_path):
    want = np.array([1, 0, -2]).astype(dtype)
    model = build("", "", outputs="y")
    code = onnx.helper.np_dtype_to_tensor_dtype(want.dtype)
    model.graph.initializer.append(onnx.helper.make_tensor("y", code, [3], want))
    assert difference(run(save(model, tmp_path), inputs=()), want) is None


def with_external_data(folder, **entries):
    model = build("y = Add (x, w)", {"x": X}, {"w": X})
    weights = model.graph.initializer[0]
    weights.ClearField("raw_data")
    weights.data_location = onnx.TensorProto.EXTERNAL
    for key, value in entries.items():
        weights.external_data.add(key=key, value=str(value))
    return save(model, folder)


def test_external_data_is_read_at_its_offset(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "w.bin").write_bytes(b"abc" + X.tobytes() + b"def")
    path = with_external_data(tmp_path, location="data/w.bin", offset=3, length=X.nbytes)
    assert difference(run(path), X + X) is None


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"location": "../outside.bin"}, "lies outside the model's folder"),
        ({"location": "{root}/outside.bin"}, "lies outside the model's folder"),
        ({"location": "link.bin"}, "lies outside the model's folder"),
        ({"location": "missing.bin"}, "cannot open external data 'missing.bin'"),
        ({"location": "."}, "is not a file"),
        ({"location": "w.bin", "offset": 1}, "'w.bin' is truncated"),
        ({"location": "w.bin", "offset": 2**64 - 1}, "'w.bin' is truncated"),
        ({"location": "w.bin", "offset": -1}, "external data has offset '-1'"),
        ({"location": "w.bin", "length": 8}, "has 8 bytes, but the shape needs 24"),
    ],
)
def test_bad_external_data(entries, message, tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    for file in (tmp_path / "outside.bin", folder / "w.bin"):
        file.write_bytes(X.tobytes())
    (folder / "link.bin").symlink_to(tmp_path / "outside.bin")
    entries = {key: str(value).format(root=tmp_path) for key, value in entries.items()}
    assert message in refusal(with_external_data(folder, **entries))


def hugging_face_cache(root, blobs="blobs"):
    """A snapshot in which the model and its data are links into one folder."""
    snapshot = root / "snapshots" / "main" / "onnx"
    snapshot.mkdir(parents=True)
    (root / blobs).mkdir()
    with_external_data(snapshot, location="model.onnx_data").rename(root / blobs / "1f")
    (root / blobs / "2e").write_bytes(X.tobytes())
    (snapshot / "model.onnx").symlink_to(f"../../../{blobs}/1f")
    (snapshot / "model.onnx_data").symlink_to(f"../../../{blobs}/2e")
    return snapshot / "model.onnx"


def test_external_data_in_hugging_faces_cache(tmp_path):
    path = hugging_face_cache(tmp_path)
    assert difference(run(path), X + X) is None
    succeed("check", path.name, cwd=path.parent)


@pytest.mark.parametrize("place", ["2e", "other/blobs/2e", "blobs/below/2e"])
def test_links_of_a_cache_may_not_lead_elsewhere(place, tmp_path):
    path = hugging_face_cache(tmp_path)
    (tmp_path / place).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / place).write_bytes(X.tobytes())
    path.with_name("model.onnx_data").unlink()
    path.with_name("model.onnx_data").symlink_to(tmp_path / place)
    assert "lies outside the model's folder" in refusal(path)


def test_links_into_a_folder_that_is_no_cache_are_refused(tmp_path):
    assert "lies outside the model's folder" in refusal(hugging_face_cache(tmp_path, "private"))


def test_a_model_outside_the_cache_may_not_read_its_blobs(tmp_path):
    path = hugging_face_cache(tmp_path)
    path.resolve().rename(path)
    assert "lies outside the model's folder" in refusal(path)


@pytest.mark.parametrize("versions", [(11, 13), (13, 11)])
@pytest.mark.parametrize("domain", ["", "ai.onnx"])
@pytest.mark.parametrize("nodes", ["y = Softmax (x)", "y = local.F (x)"])
def test_the_highest_import_of_an_opset_binds(versions, domain, nodes, tmp_path):
    inputs, function = {"x": X[None]}, f"{FUNCTION} F (a) => (b) {{ b = Softmax (a) }}"
    model = build(nodes, inputs, functions=function)
    for owner in (model, model.functions[0]):
        owner.opset_import[0].version = versions[0]
        owner.opset_import.add(domain=domain, version=versions[1])
    [want] = run_onnxruntime(build("y = Softmax (x)", inputs, opset=13), inputs)
    assert difference(run(save(model, tmp_path), inputs=[X[None]]), want, 1e-6) is None


@pytest.mark.parametrize("names", [["y", "", ""], ["", "y", ""], ["", "", "y"]])
@pytest.mark.parametrize("how", ["<axis = 1> (x)", "<axis = 1, num_outputs = 3> (x)"])
def test_unnamed_outputs_of_a_split_count(names, how, tmp_path):
    model = build(f"y = Split {how}", {"x": X})
    model.graph.node[0].output[:] = names
    assert difference(run(save(model, tmp_path)), X[:, [names.index("y")]]) is None


def test_open_dimensions_are_pinned_by_a_flag_or_the_input(tmp_path):
    path = save(build("y = Neg (x)", "float[batch, 3] x"), tmp_path)
    done = lanewise("compile", path, "-o", tmp_path / "m.o")
    assert done.returncode == 1
    assert "input 'x' has open dimensions (?x3); pin them with --shape 'x=1x3'" in done.stderr
    assert "5x3xf32" in succeed("compile", path, "--shape", "x=5x3", "--emit", "lw", "-o", "-")
    assert difference(run(path), -X) is None


def test_an_input_that_decides_a_shape_is_pinned(tmp_path):
    path = save(build("to = Abs (s) y = Reshape (x, to)", "float[2, 3] x, int64[2] s"), tmp_path)
    assert "input 's' must be known at compile time; pin it with --constant" in refusal(path)
    assert "3x2xf32" in succeed("compile", path, "--constant", "s=3,2", "--emit", "lw", "-o", "-")
    assert difference(run(path, inputs=(X, np.array([-1, 6]))), X.reshape(1, 6)) is None


def test_every_unsupported_op_is_listed(tmp_path):
    nodes = """a = Neg (x)
        b = Relu (a)
        [first] c = local.Decode (b)
        [second] d = local.Decode (c)
        e = Relu <slope = 2> (d)
        y = Det (e)"""
    path = save(build(nodes, {"x": X}), tmp_path)
    message = refusal(path)
    assert "local.Decode (2 ops) is not supported: --custom-op can bind it" in message
    assert "C function\n    at 'first'\n    at 'second'" in message
    assert "Relu (1 op) is not supported: attribute 'slope' is not understood" in message
    assert "Det (1 op) is not supported" in message
    assert "cut the model" not in message
    assert difference(run(path, "--outputs", "b"), np.maximum(-X, 0)) is None


@pytest.mark.parametrize("declaration", ["float[3, 2] x", "float[n, m] x"])
def test_a_cut_may_begin_at_a_tensor_without_a_declared_type(declaration, tmp_path):
    path = save(build("t = Transpose (x) y = Neg (t)", declaration), tmp_path)
    assert difference(run(path, "--inputs", "t"), -X) is None


def test_a_cut_after_an_unknown_op_needs_a_declared_type(tmp_path):
    model = build("t = local.Decode (x) y = Neg (t)", {"x": X})
    assert "--inputs" not in refusal(save(model, tmp_path))
    assert "input 't' has no type in the file" in refusal(save(model, tmp_path), "--inputs", "t")
    model.graph.value_info.append(onnx.helper.make_tensor_value_info("t", 1, [2, 3]))
    assert "--inputs 't'" in refusal(save(model, tmp_path))
    assert difference(run(save(model, tmp_path), "--inputs", "t"), -X) is None


INPUTS = "float[1, 4, 6, 6] x, float[2, 3] m, int8[4] q, int32[2, 2] n"
CONSTANTS = {
    "zero": [0], "one": [1], "pair": [5, -1], "huge": [2**62, 4], "long": [2**25], "real": 0.5,
    "reals": [1.0, 2.0], "endless": np.inf, "twice": [1.0, 1, 2, 2], "z": np.int8(0),
    "wide": np.ones(1), "w": np.ones((4, 4, 1, 1), np.float32), "yes": True,
    "start": 0, "step": 1, "four": [1.0, 1, 1, 1], "stretch": [1.0, 1, 1, 2**24],
}  # fmt: skip


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = Neg (nothing)", "reads tensor 'nothing', which is undefined or part of a cycle"),
        ("a = Neg (y) y = Neg (a)", "undefined or part of a cycle"),
        ("y = Neg (x) y = Abs (x)", "tensor 'y' is defined twice"),
        ("a = Neg (x)", "output 'y' is undefined"),
        ("y = Neg (x, x)", "it has 2 inputs, but takes at most 1"),
        ("y = Add (x)", "it lacks input 'B'"),
        ("a, y = Neg (x)", "it has no output 'y'"),
        ("y = Exp (n)", "it takes f32, f16, not i32"),
        ("y = If (yes)", "If needs a graph of 0 inputs as 'then_branch'"),
        ("y = Cast <to = 22> (x)", "asks for element type int4"),
        ("y = Cast <to = 99> (x)", "asks for element type number 99"),
        ("y = Cast <to = 0> (x)", "Cast needs an element type"),
        ("y = Add (wide, wide)", "output 'y' has element type double"),
        ("y = Add (m, n)", "Add has inputs of both f32 and i32"),
        ("y = Add (x, m)", "broadcast"),
        ("y = BitShift (n, n)", "needs a 'direction'"),
        ("y = Dropout (x, real, yes)", "with 'training_mode' it is random"),
        ("y = Elu <alpha = 1> (x)", "Elu's 'alpha' must hold floats"),
        ("y = Elu <alpha = [1.0, 2.0]> (x)", "Elu needs one float as 'alpha'"),
        ("y = Concat (x, x)", "Concat needs one integer as 'axis'"),
        ("y = Softmax <axis = 4> (x)", "axis 4 is outside a tensor of rank 4"),
        ("y = Unsqueeze <axes = [1, -5]> (x)", "names axis 1 twice"),
        ("y = Constant ()", "Constant has no value"),
        ("y = Constant <value = 1> ()", "'value' must hold a tensor"),
        ("y = Range (start, step, start)", "Range has no end"),
        ("y = Reshape (x, pair)", "no size for its -1 that gives 144 elements"),
        ("y = ConstantOfShape (huge)", "is negative or too large"),
        ("a = Expand (one, long) b = ReduceMax (a) y = Reshape (x, b)", "not known at compile"),
        ("y = Squeeze (x, one)", "axis 1 has size 4"),
        ("y = Unsqueeze (x)", "Unsqueeze needs 'axes'"),
        ("y = Transpose <perm = [0, 0]> (m)", "permutation"),
        ("y = DepthToSpace <blocksize = 0> (x)", "a 'blocksize' from 1 to 65535"),
        ("y = DepthToSpace <blocksize = 3> (x)", "do not divide 4 channels"),
        ("y = SpaceToDepth <blocksize = 4> (x)", "do not divide the image"),
        ("y = Expand (x, long)", "do not broadcast"),
        ("y = Tile (x, one)", "repeats for each of 4 axes"),
        ("y = Pad (x, one)", "two 'pads' for each of 4 axes"),
        ("y = Slice (x, zero, one, zero, zero)", "a step other than 0"),
        ("y, a, b = Split <axis = 1> (x)", "do not make 3 outputs from an axis of size 4"),
        ("y = Gather (m, pair)", "index 5 is outside an axis of size 2"),
        ("y = GatherElements (x, n)", "indices of its data's rank"),
        ("y = Trilu (q)", "rank 2 or more"),
        ('y = Resize <mode = "linear"> (n, , reals)', "only floats are interpolated"),
        ("y = Resize (x, , reals)", "either positive 'scales' or 'sizes'"),
        ("y = Resize (x, , stretch)", "an axis has more than"),
        (
            'y = Resize <coordinate_transformation_mode = "tf_crop_and_resize"> (x, , twice)',
            "needs a 'roi'",
        ),
        ("y = MaxPool <kernel_shape = [2]> (m)", "takes 1 to 3 spatial axes"),
        ("y = MaxPool <kernel_shape = [2]> (x)", "'kernel_shape' needs 2 entries"),
        ("y = Conv <strides = [0, 1]> (x, w)", "'strides' needs 2 entries from 1"),
        ("y = Conv <kernel_shape = [3, 3]> (x, w)", "is not the shape of the weights"),
        ('y = Conv <auto_pad = "VALID", pads = [1, 1, 1, 1]> (x, w)', "both 'auto_pad' and 'pads'"),
        ("y = ConvTranspose <group = 3> (x, w)", "'group' does not divide"),
        ("y = ConvTranspose <output_padding = [1]> (x, w)", "a valid 'output_padding'"),
        ("y = Gemm (x, x)", "Gemm takes matrices"),
        ("y = Gemm <transB = 1> (m, m, m)", "do not broadcast"),
        ("r = Slice (m, zero, one) y = Gemm <transB = 1> (r, r, m)", "to the product's shape"),
        ("y = GlobalLpPool <p = 0> (x)", "a 'p' of 1 or more"),
        ("y = Gemm <alpha = 2.0> (n, n)", "integers take no 'alpha'"),
        ("y = MatMulInteger (n, n)", "8-bit integers only"),
        ("y, a = BatchNormalization (x, four, four, four, four)", "the outputs of training"),
        ("y = GroupNormalization <num_groups = 3> (x, four, four)", "must divide the channels"),
        ("y = LRN <size = 0> (x)", "a positive 'size'"),
        ("y = QLinearMatMul (q, endless, z, q, real, z, real, z)", "scale INF is not finite"),
        ("y = QuantizeLinear (x, reals)", "one for each index of axis 1"),
        ("y = QuantizeLinear (x, step)", "it needs float scales"),
        ("y = QuantizeLinear (x, real, real)", "divides floats, and makes integers"),
        ("y = QuantizeLinear <block_size = 2> (x, reals)", "for each block"),
        ("y = DequantizeLinear (n, real, z)", "a zero point of i8 does not suit values of i32"),
        ("y = DequantizeLinear (one, real)", "i64 cannot hold quantized values"),
        ("y = QLinearMatMul (q, step, z, q, real, z, real, z)", "as many float scales"),
        ("y = QLinearMatMul (q, reals, z, q, real, z, real, z)", "only weights may have several"),
    ],
)
def test_refused_nodes(nodes, message, tmp_path):
    assert message in refusal(save(build(nodes, INPUTS, CONSTANTS), tmp_path))


def recursive(call="y = local.F (x)", body="b = local.F (a)"):
    return build(call, {"x": X}, functions=f"{FUNCTION} F (a) => (b) {{ {body} }}")


def with_weights(**fields):
    model = build("y = Add (x, w)", {"x": X})
    model.graph.initializer.add(name="w", data_type=1, **fields)
    return model


def with_sparse_weights():
    model = build("y = Neg (x)", {"x": X})
    model.graph.sparse_initializer.add().values.name = "w"
    return model


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (build("y = Neg (x)", {"x": X}, opset=99), "opset 99 is not supported; the newest is"),
        (build("y = PRelu (x, x)", {"x": X}, opset=6), "opset 6 is older than 7"),
        (build("y = Neg (x)", {"x": X}, outputs=""), "the graph has no outputs"),
        (build("y = Neg (x)", "bfloat16[2] x"), "input 'x' has element type bfloat16"),
        (build("y = Neg (x)", "float8e4m3fn[2] x"), "input 'x' has element type float8e4m3fn"),
        (build("y = Neg (x)", "seq(float[2]) x"), "input 'x' has type sequence"),
        (build("y = Neg (x)", "float[] x"), "input 'x' has no shape in the file"),
        (build("y = Neg (x)", f"float[{2**40}, {2**40}] x"), "input 'x' is too large"),
        (build("", "", {"y": np.ones(1)}), "output 'y' has element type double"),
        (recursive(), "function 'local.F' is recursive"),
        (recursive("y = local.F (x, x)"), "has more operands than function"),
        (recursive("y = local.F <k = 1> (x)"), "function 'local.F' has no attribute 'k'"),
        (with_weights(dims=[3], raw_data=b"1234"), "it holds 4 bytes, but its shape needs 12"),
        (with_weights(dims=[-3]), "its shape is negative or too large"),
        (with_weights(segment={"begin": 0}), "it is stored in segments"),
        (with_sparse_weights(), "sparse initializer 'w' is not supported"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refused_models(model, message, tmp_path):
    assert message in refusal(save(model, tmp_path))


def small_network():
    nodes = """a = Conv <pads = [1, 1, 1, 1]> (x, w)
        b = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (a)
        c = Resize <mode = "linear"> (b, , twice)
        d = Slice (c, zero, one, one)
        y = QuantizeLinear (d, real, z)"""
    names = ["w", "twice", "zero", "one", "real", "z"]
    model = build(nodes, "float[1, 4, 6, 6] x", {name: CONSTANTS[name] for name in names})
    del model.opset_import[1]
    return model.SerializeToString()


def test_a_truncated_file_is_named_as_such(tmp_path):
    whole, path = small_network(), tmp_path / "model.onnx"
    for size in (2, len(whole) // 2, len(whole) - 6, len(whole) - 1):
        path.write_bytes(whole[:size])
        assert "truncated" in refusal(path)


@pytest.mark.parametrize("count", [40, pytest.param(2000, marks=pytest.mark.long)])
def test_damage_never_crashes(count, tmp_path):
    generator, path = random.Random(count), tmp_path / "model.onnx"
    for _ in range(count):
        damaged = bytearray(small_network())
        damaged[generator.randrange(len(damaged))] = generator.choice([0, 1, 2, 3, 7, 127, 255])
        path.write_bytes(damaged)
        done = lanewise("compile", path, "--emit", "lw", "-o", "-")
        assert done.returncode == 0 or (done.returncode == 1 and "error" in done.stderr)
