"""TOSA's FlatBuffer: the ops of test_tosa.py, and what only a file can get wrong."""

import numpy as np
import pytest
from harness import difference, refuse, run_model, succeed
from test_tosa import FAMILIES, Graph
from tosa_file import describe, serialize


def write(graph: dict, folder, name="model.tosa"):
    (folder / name).write_bytes(serialize(graph)[0])
    return folder / name


@pytest.mark.parametrize("family", FAMILIES)
def test_ops(family, tmp_path):
    """Once it is read, a file is the graph that test_tosa.py runs on every target."""
    g = Graph()
    family(g)
    outputs = [value.name for value, _, _ in g.outputs]
    model = write(describe({v.name: v.type for v in g.inputs}, g.lines, outputs), tmp_path)
    results = run_model(model, [v.array for v in g.inputs], len(outputs), "reference")
    for got, (want, line, tolerance) in zip(results, g.outputs, strict=True):
        assert difference(got, want.array, tolerance) is None, line


def small(rows="2") -> tuple[dict, dict]:
    """The graph of `max(x + c, 0)`, and its block."""
    x = f"tensor<{rows}x3xf32>"
    lines = [
        '%c = "tosa.const"() {values = dense<[[1.0, -2.0, 3.0]]>} : () -> tensor<1x3xf32>',
        f'%sum = "tosa.add"(%x, %c) {{}} -> {x}',
        f'%y = "tosa.clamp"(%sum) {{min_val = 0.0 : f32, max_val = 99.0 : f32}} -> {x}',
    ]
    graph = describe({"%x": x}, lines, ["%y"])
    return graph, graph["regions"][0]["blocks"][0]


def test_an_open_batch_ops_out_of_order_and_data_behind_the_tables(tmp_path):
    graph, block = small("?")
    block["operators"].reverse()
    constant = block["tensors"][1]
    data = bytes(constant.pop("data"))
    constant |= {"offset": 4096, "size": len(data)}
    model = write(graph, tmp_path, "no-extension")
    model.write_bytes(model.read_bytes().ljust(4096, b"\0") + data)
    x = np.arange(-6, 6, dtype="f4").reshape(4, 3)
    (got,) = run_model(model, [x], 1, "aarch64-linux-gnu")
    assert difference(got, np.maximum(x + np.float32([1, -2, 3]), 0)) is None
    assert "input '%x' has open dimensions" in refuse("check", model)


def test_ports_keep_their_names_and_entry_picks_a_region(tmp_path):
    graph, _ = small()
    other = small("5")[0]["regions"][0] | {"name": "other"}
    graph["regions"].insert(0, other)
    model = write(graph, tmp_path)
    assert "%y: float32[2, 3]" in succeed("check", model)
    assert "%x: float32[5, 3]" in succeed("check", model, "--entry", "other")
    assert "no graph named 'gone'" in refuse("check", model, "--entry", "gone")


def tensor(index, **fields):
    return lambda block: block["tensors"][index].update(fields)


def op(index, **fields):
    return lambda block: block["operators"][index].update(fields)


def retyped(opcode, **options):
    return op(2, opcode=opcode, options_type=opcode, options=options)


def share_bytes(block):
    names = [f"c{i}" for i in range(300)]
    shared = {"shape": [60_000], "type": "INT8", "offset": 2, "size": 60_000}
    block["tensors"] += [{"name": name} | shared for name in names]
    block["tensors"].append({"name": "ballast", "data": [0] * 60_000})
    block["operators"] += [{"opcode": "CONST", "outputs": [name]} for name in names]


def add_shape(rank, opcode):
    def edit(block):
        block["shapes"].append({"name": "s", "rank": rank})
        block["operators"].append({"opcode": opcode, "outputs": ["s"]})

    return edit


FAULTS = {
    "'tosa.fft2d' is not supported": op(1, opcode="FFT2D"),
    "'tosa.op_999' is not supported": op(1, opcode=999),
    "'tosa.add' must have one output": op(1, outputs=[]),
    "'tosa.add' op expected 2 operands": op(1, inputs=["%x"]),
    "'tosa.add' must give a tensor": add_shape(1, "ADD"),
    "a shape of 99 sizes is too long": add_shape(99, "CONST_SHAPE"),
    "'%y': the tensor is no input, and no op can compute it": op(1, inputs=["%x", "%y"]),
    "'z': the tensor is no input": lambda block: block.update(outputs=["z"]),
    "'z': the file has no tensor of this name": op(1, outputs=["z"]),
    "'%x': the tensor is written twice": op(1, outputs=["%x"]),
    "'%x': two tensors have this name": tensor(1, name="%x"),
    "the element type BF16 is not supported": tensor(0, type="BF16"),
    "variables are not supported": tensor(0, is_variable=True),
    "a tensor without a rank is not supported": tensor(0, is_unranked=True),
    "scales for blocks are not supported": tensor(1, scale_type="FP8UE8M0"),
    "a tensor has at most 16 axes": tensor(0, shape=[1] * 17),
    "a size is negative, or the tensor is too large": tensor(0, shape=[2**30, 2**30]),
    "a constant has an open dimension": tensor(1, shape=[-1, 3]),
    "needs 12 bytes, but has 2": tensor(1, data=[0, 0]),
    "needs 12 bytes, but has 0": tensor(1, offset=2**40, size=12),
    "constants would be far larger than its file": share_bytes,
    "'tosa.abs' has the attributes of another op": op(2, opcode="ABS"),
    "needs 4 bytes, but has 1": retyped("CLAMP", low=[0], high=[0]),
    "has an unknown NaN mode": retyped("MAXIMUM", nan_mode=7),
    "has an unknown rounding mode": retyped("RESCALE"),
    "'tosa.resize' has an unknown mode": retyped("RESIZE"),
    "has 17 numbers in its perms": retyped("TRANSPOSE", permutation=[0] * 17),
    "TOSA 1.0 has no cast of unsigned integers": retyped("CAST", input_unsigned=True),
}


@pytest.mark.parametrize("message", FAULTS)
def test_faults_are_named(message, tmp_path):
    graph, block = small()
    FAULTS[message](block)
    assert message in refuse("check", write(graph, tmp_path))


def test_other_files_are_named(tmp_path):
    graph, _ = small()
    whole, old, empty = serialize(
        graph, graph | {"version": {"first": 0, "second": 80}}, graph | {"regions": []}
    )
    for contents, message in [
        (whole[:-60], "not a valid TOSA model: the file is truncated or damaged"),
        (b"module {}", "it lacks the identifier 'TOSA'"),
        (old, "TOSA 0.80 is not supported"),
        (empty, "the file has no graph"),
    ]:
        (tmp_path / "model.tosa").write_bytes(contents)
        assert message in refuse("check", tmp_path / "model.tosa")


def test_text_may_hold_the_identifier(tmp_path):
    text = (
        "//  TOSA\nfunc.func @main(%x: tensor<2xi8>) -> tensor<2xi8> { return %x : tensor<2xi8> }"
    )
    (tmp_path / "model.mlir").write_text(text)
    assert "x: int8[2]" in succeed("check", tmp_path / "model.mlir")


def test_one_long_name_for_many_outputs(tmp_path):
    """Each entry of a list of names is an offset from itself, and all are made to meet."""
    graph, block = small()
    block["outputs"] = ["n" * 50_000] + [""] * 776
    contents = bytearray(serialize(graph)[0])
    entries = np.frombuffer(contents, "u4", 777, contents.index(np.uint32(777).tobytes()) + 4)
    entries[:] = entries[0] - 4 * np.arange(777)
    (tmp_path / "model.tosa").write_bytes(contents)
    assert "names would be far larger than its file" in refuse("check", tmp_path / "model.tosa")
