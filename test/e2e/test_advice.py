"""What a refusal suggests works, and one cause makes one short message."""

import io
import re
import shlex
import zipfile

import numpy as np
import onnx
import pytest
from harness import lanewise, refuse, succeed
from onnx_models import build, save
from tflite_builder import ABSENT, Graph, options


def ones(*shape):
    return np.ones(shape, np.float32)


def suggested_shapes(message: str) -> list[str]:
    return shlex.split(" ".join(re.findall(r"--shape '[^']*'", message)))


def write(g: Graph, folder):
    (folder / "model.tflite").write_bytes(g.serialize())
    return folder / "model.tflite"


# Shapes


@pytest.mark.parametrize(
    ("nodes", "inputs", "flags"),
    [
        ("y = Conv (x, w)", "float[n, 3, h, w] x", []),
        ("y = Conv (x, w)", "float[n, c, h, w] x", []),
        ("t = Transpose <perm = [0, 3, 1, 2]> (x) y = Conv (t, w)", "float[n, h, w, c] x", []),
        ("y = Reshape (x, tiles)", "float[n, 3, h, w] x", []),
        ("y = Reshape (x, tiles)", "float[samples] x", []),
        ("y = Concat <axis = 0> (x, z)", "float[n, s] x, float[n, s] z", []),
        ("y = Concat <axis = 0> (x, z)", "float[m, s] x, float[n, s] z", ["--shape=z=5x77"]),
    ],
)
def test_suggested_shapes_work(nodes, inputs, flags, tmp_path):
    path = save(build(nodes, inputs, {"w": ones(2, 3, 5, 5), "tiles": [-1, 5]}), tmp_path)
    shapes = suggested_shapes(refuse("check", path, *flags))
    assert shapes
    succeed("compile", path, "--emit=lw", *flags, *shapes)


@pytest.mark.parametrize("node", ["Reshape (x, odd)", "local.Decode (x)"])
def test_no_size_is_suggested_that_was_not_tried(node, tmp_path):
    path = save(build(f"y = {node}", "float[n, 3, s] x", {"odd": [3, 1237]}), tmp_path)
    message = lanewise("check", path).stderr
    assert "pin them with --shape 'x=Nx3xN', with a size for each N" in message
    assert ("local.Decode (1 op) is not supported" in message) == ("local" in node)


def test_open_tosa_batch_is_one_error(tmp_path):
    t = "tensor<?x3xf32>"
    ops = "\n".join(f"%v{i + 1} = tosa.abs %v{i} : ({t}) -> {t}" for i in range(40))
    path = tmp_path / "m.mlir"
    path.write_text(f"func.func @main(%v0: {t}) -> {t} {{\n{ops}\nreturn %v40 : {t} }}")
    assert "input 'v0' has open dimensions (?x3); pin them with --shape 'v0=1x3'" in refuse(
        "check", path
    )


def flatten_tflite(stored_side: int) -> Graph:
    g = Graph()
    x = g.input(shape=[1, stored_side, stored_side, 3], name="x")
    g.tensors[x].shapeSignature = [1, -1, -1, 3]
    g.op("RESHAPE", [x, g.constant([1, 3 * 96 * 96], "int32")], [g.tensor(name="flat")])
    return g


@pytest.mark.parametrize(("stored", "flags"), [(96, ["--shape=x=1x50x50x3"]), (1, [])])
def test_wrong_shape_is_no_unsupported_op(stored, flags, tmp_path):
    message = refuse("check", write(flatten_tflite(stored), tmp_path), *flags)
    assert "the inputs' shapes do not fit the model: RESHAPE at 'flat': " in message
    assert message.endswith("it does take --shape 'x=1x96x96x3'\n")
    assert "supported" not in message and "cut the" not in message


def test_wrong_shape_beside_an_unsupported_op(tmp_path):
    g = flatten_tflite(96)
    g.op("Decode", g.subgraph.outputs, [g.tensor()])
    message = refuse("check", write(g, tmp_path), "--shape=x=1x50x50x3")
    assert "RESHAPE (1 op) is refused: " in message
    assert "CUSTOM 'Decode' (1 op) is not supported" in message


def test_wrong_onnx_shape(tmp_path):
    path = save(build("y = Conv (x, w)", "float[n, 3, h, w] x", {"w": ones(2, 3, 5, 5)}), tmp_path)
    message = refuse("check", path, "--shape=x=1x3x2x2")
    assert "the inputs' shapes do not fit the model: " in message
    succeed("compile", path, "--emit=lw", *suggested_shapes(message))


# Cuts

CHEAP = "a = Neg (x) b = Abs (a) c = Relu (b)"


def test_cut_is_judged_by_work_and_not_by_ops(tmp_path):
    def advice(nodes):
        return refuse(
            "check", save(build(nodes, {"x": ones(8, 64)}, {"w": ones(64, 64)}), tmp_path)
        )

    assert "cut the" not in advice(f"{CHEAP} d = local.Decode (c) y = MatMul (d, w)")
    assert "cut the" not in advice(f"{CHEAP} y = local.FusedGemm (c, w)")
    assert "cut the" not in advice(f"{CHEAP} y = If (c)")
    # The product makes 512 sums of 64 terms, and each other op 512 elements.
    assert advice("m = MatMul (x, w) a = local.Decode (m) b = Abs (a) y = Neg (b)").endswith(
        "before (1 of 4 ops, about 95% of the work), cut the model with: --outputs 'm'\n"
    )


def test_cut_makes_no_weight_an_input(tmp_path):
    g = Graph()
    g.op("Unpack", [g.constant(ones(64, 64))], [weights := g.tensor(shape=[64, 64])])
    operands = [g.input(shape=[8, 64]), weights, ABSENT]
    g.op("FULLY_CONNECTED", operands, [g.tensor(shape=[8, 64])], options("FullyConnected"))
    assert "cut the" not in refuse("check", write(g, tmp_path))


# One cause


def test_ops_with_one_cause_are_grouped(tmp_path):
    g = Graph()
    value = g.input(shape=[4])
    for i in range(50):
        other = g.constant(np.ones(4, np.complex64), name=f"weight{i}")
        g.op("ADD", [value, other], [value := g.tensor(shape=[4], name=f"{'fused;' * 99}{i}")])
    message = refuse("check", write(g, tmp_path))
    assert message.count("ADD") == 1 and "ADD (50 ops)" in message
    assert message.count("\n    at 'fused;") == 5 and "\n    and 45 more\n" in message
    assert len(message) < 1000


def test_errors_with_one_cause_are_counted(tmp_path):
    types = [f"tensor<{size}xf64>" for size in range(1, 21)]
    parameters = ", ".join(f"%x{i}: {t}" for i, t in enumerate(types))
    ops = "\n".join(f"%y{i} = tosa.abs %x{i} : ({t}) -> {t}" for i, t in enumerate(types))
    (tmp_path / "m.mlir").write_text(f"func.func @main({parameters}) {{\n{ops}\nreturn }}")
    lines = lanewise("check", tmp_path / "m.mlir").stderr.splitlines()
    assert len(lines) == 4 and "note: 17 more of the kind: 'tosa.abs'" in lines[3]


# Formats


def make_zip(member: str) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as opened:
        opened.writestr(member, "contents")
    return archive.getvalue()


@pytest.mark.parametrize(
    ("name", "contents", "advice"),
    [
        ("m.ort", b"\x14\0\0\0ORTM\0\0", "ORT format; use the .onnx file"),
        ("m.onnx", b"\x14\0\0\0ORTM\0\0", "ORT format; use the .onnx file"),
        ("m.task", b"\0\0" + make_zip("detector.tflite"), "MediaPipe task bundle"),
        ("m.pt2", make_zip("archive_format"), "a program from torch.export"),
        ("m.PT", make_zip("data.pkl"), "a PyTorch checkpoint"),
        ("m.pte", b"\x14\0\0\0ET12\0\0", "an ExecuTorch program"),
        ("m.keras", make_zip("config.json"), "a Keras model"),
        ("m.safetensors", b"\2\0\0\0\0\0\0\0{}", "weights without a graph"),
        ("m.pt2", b"version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_named(name, contents, advice, tmp_path):
    (tmp_path / name).write_bytes(contents)
    assert advice in refuse("check", tmp_path / name)


@pytest.mark.filterwarnings("ignore:The onnxtxt format is experimental")
def test_text_onnx_need_not_begin_with_its_version(tmp_path):
    (tmp_path / "m.onnx").write_text('<opset_import: ["": 20], ir_version: 10> g () => () {}')
    assert "an ONNX model as text" in refuse("check", tmp_path / "m.onnx")


@pytest.mark.parametrize("extension", ["onnxtxt", "textproto", "json"])
def test_text_onnx_is_named_and_its_advice_works(extension, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / f"text.{extension}"
    onnx.save(build("y = Neg (x)", "float[2] x", outputs="float[2] y"), path)
    (tmp_path / "text.onnx").write_bytes(path.read_bytes())
    assert "an ONNX model as text" in refuse("check", "text.onnx")
    exec(re.search(r"onnx\.save.*\)", refuse("check", path))[0], {"onnx": onnx, "PATH": path})
    succeed("check", "model.onnx")


def test_contents_count_for_more_than_the_name(tmp_path):
    succeed("check", write(flatten_tflite(96), tmp_path).rename(tmp_path / "model.task"))
