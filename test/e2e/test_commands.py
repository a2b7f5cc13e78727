"""What the commands and their flags do with good input."""

import os
import re

import numpy as np
import pytest
from graph import Graph
from harness import BUILD, ROOT, call, refuse, succeed

DEMO = ROOT / "examples/demo/model.mlir"
SUM_AND_STACK = """
func.func @main(%left: tensor<?x3xi16>, %b: tensor<?x3xi16> {lw.name = "a/b:0"})
    -> (tensor<?x3xi16> {lw.name = "sum"}, tensor<2x?x3xi16>) {
  %sum = lw.add %left, %b : (tensor<?x3xi16>, tensor<?x3xi16>) -> tensor<?x3xi16>
  %both = lw.stack %left, %b axis = 0 : (tensor<?x3xi16>, tensor<?x3xi16>) -> tensor<2x?x3xi16>
  return %sum, %both : tensor<?x3xi16>, tensor<2x?x3xi16>
}
"""
X = np.arange(12, dtype=np.int16).reshape(4, 3) * 257 - 1000
Y = X[::-1] // 3


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.mlir").write_text(SUM_AND_STACK)
    np.save("x.npy", X)
    np.save("y.npy", Y)
    return tmp_path


def run_sum(model="model.mlir", *flags):
    files = ["-i", "x.npy", "-i", "y.npy", "-o", "sum=sum.npy"]
    succeed("run", model, *files, "--target", "reference", *flags)
    np.testing.assert_array_equal(np.load("sum.npy"), X + Y, strict=True)


def test_files_by_name_and_by_order(target):
    files = "-i a/b:0=y.npy -i x.npy -o output1=both.npy -o sum.npy"
    succeed("run", "model.mlir", "--target", target, *files.split())
    np.testing.assert_array_equal(np.load("sum.npy"), X + Y, strict=True)
    np.testing.assert_array_equal(np.load("both.npy"), np.stack([X, Y]), strict=True)


def test_the_longest_name_counts(folder):
    (folder / "model.mlir").write_text(SUM_AND_STACK.replace("a/b:0", "left=b"))
    files = "-i left=b=y.npy -i left=x.npy -o output1=both.npy"
    succeed("run", "model.mlir", "--target", "reference", *files.split())
    np.testing.assert_array_equal(np.load("both.npy"), np.stack([X, Y]), strict=True)


@pytest.mark.parametrize("tolerance", ["-1", "nan"])
def test_a_tolerance_is_not_negative(tolerance):
    assert "--tolerance must be 0 or more" in refuse("verify", DEMO, f"--tolerance={tolerance}")


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", ["<i2", ">i2"])
def test_npy_in_every_form(folder, version, order, dtype):
    with (folder / "x.npy").open("wb") as file:
        np.lib.format.write_array(file, X.astype(dtype, order=order), version)
    run_sum()


def test_bytecode():
    call(BUILD / "bin/lanewise-opt", "model.mlir", "--emit-bytecode", "-o", "bytecode.mlir")
    run_sum("bytecode.mlir")


def test_entry_is_chosen_and_calls_are_inlined(folder):
    both = "tensor<?x3xi16>, tensor<2x?x3xi16>"
    (folder / "model.mlir").write_text(
        SUM_AND_STACK
        + f"""func.func @outer(%p: tensor<?x3xi16>, %q: tensor<?x3xi16>)
                  -> (tensor<?x3xi16> {{lw.name = "sum"}}) {{
                %r:2 = call @main(%p, %q) : (tensor<?x3xi16>, tensor<?x3xi16>) -> ({both})
                return %r#0 : tensor<?x3xi16>
              }}"""
    )
    run_sum("model.mlir", "--entry", "outer")
    assert "input      p: int16[?, 3]" in succeed("check", "model.mlir", "--entry", "outer")


def test_shape_pins_open_dimensions(folder):
    succeed(*["compile", "model.mlir", "-o", "m.o", "--shape", "left=4x3", "--shape", "a/b:0=4x3"])
    header = (folder / "m.h").read_text()
    assert "#define m_OUTPUT1_SHAPE {2, 4, 3}" in header
    assert "size_t" not in header


def test_shape_reaches_ops_that_state_their_own(folder):
    g = Graph()
    x = g.input("i16", X, [0])
    for text, data, axis in [
        ("lw.slice {} starts = [0, 1] sizes = [-1, 2]", X[:, 1:], 0),
        ("lw.broadcast {}", np.stack([X[:, 1:]] * 3), 1),
        ("lw.reshape {}", np.tile(X[:, 1:].ravel(), 3).reshape(4, 2, 3, 1), 0),
        ("lw.resize nearest {}", np.tile(X[:, 1:].ravel(), 3).reshape(4, 2, 3, 1).repeat(2, 1), 0),
    ]:
        x = g.op(text, [x], "i16", data, open_axes=[axis])
    g.output(x)
    g.check(folder, "host", "--shape", "in0=4x3")


@pytest.mark.parametrize(
    ("stage", "pattern"),
    [
        ("lw", r"lw\.pool max"),
        ("linalg", r"linalg\."),
        ("kernels", r"lwk\.nest"),
        ("vector", r"vector<\d+xi8>"),
        ("llvm", r"define .*void @model_run\("),
        ("asm", r"model_run:(.|\n)*\.16b"),
    ],
)
def test_emit(folder, stage, pattern):
    text = succeed("compile", DEMO, "--emit", stage)
    assert re.search(pattern, text)
    succeed("compile", DEMO, "--emit", stage, "-o", "model.txt")
    assert (folder / "model.txt").read_text() == text
    assert not (folder / "model.h").exists()


def test_emitted_graph_reads_back():
    succeed("compile", "model.mlir", "--emit", "lw", "-o", "again.mlir")
    run_sum("again.mlir")


def test_check_describes_and_writes_nothing(folder):
    before = sorted(folder.iterdir())
    report = succeed("check", DEMO)
    assert "output     pooled: uint8[2, 1, 8, 8, 8], scale 0.05, zero point 112\n" in report
    assert "ops        lw.add 1, lw.pool 2, lw.stack 1\n" in report
    assert re.search(r"workspace +\d+ bytes\nconstants +[1-9]\d+ bytes\ncode +[1-9]\d+ ", report)
    assert sorted(folder.iterdir()) == before


def test_name_comes_from_the_output(folder):
    (folder / "é 5%").mkdir()
    succeed("compile", DEMO, "-o", "é 5%/3d-Net.v2.o")
    assert "void _3d_Net_v2_run(" in (folder / "é 5%/3d-Net.v2.h").read_text()
    assert len(list((folder / "é 5%").iterdir())) == 2


def test_links_and_pipes_are_written_through(folder):
    (folder / "real.o").touch()
    (folder / "link.o").symlink_to("real.o")
    succeed("compile", DEMO, "-o", "link.o")
    assert (folder / "link.o").is_symlink()
    assert (folder / "real.o").read_bytes().startswith(b"\x7fELF")

    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    succeed("compile", DEMO, "--emit", "lw", "-o", "pipe")
    assert os.read(reader, 6) == b"module"
    os.close(reader)


def test_verify_with_the_reference():
    assert succeed("verify", DEMO) == "pooled: identical to the reference interpreter\n"
    assert "input 'left' has open dimensions" in refuse("verify", "model.mlir")


def test_verify_with_saved_outputs():
    command = ["verify", "model.mlir", "-i", "x.npy", "-i", "y.npy"]
    command += ["--expect", "sum.npy", "--expect", "both.npy"]
    np.save("both.npy", np.stack([X, Y]))
    total = X + Y
    total[2:, 1] += 1
    np.save("sum.npy", total)
    message = refuse(*command)
    assert f"2 of 12 elements differ; at [2, 1] it is {total[2, 1] - 1}, not" in message
    assert "agrees with the reference interpreter" in message
    assert "sum: within tolerance of the saved output" in succeed(*command, "--steps", 1)


def test_verify_names_the_first_tensor_to_differ(folder):
    """A vector sum adds in another order than the interpreter, which no tolerance shows."""
    (folder / "model.mlir").write_text(
        """func.func @main(%x: tensor<64x500xf32>) -> tensor<64xf32> {
             %a = lw.add %x, %x : (tensor<64x500xf32>, tensor<64x500xf32>) -> tensor<64x500xf32>
             %s = lw.reduce sum %a axes = [1] : (tensor<64x500xf32>) -> tensor<64xf32> loc("total")
             %r = lw.add %s, %s : (tensor<64xf32>, tensor<64xf32>) -> tensor<64xf32>
             return %r : tensor<64xf32>
           }"""
    )
    assert "within tolerance" in succeed("verify", "model.mlir")
    message = refuse("verify", "model.mlir", "--tolerance", 0)
    assert re.search("note: 'total': the first tensor to differ .* lw.reduce", message)


def test_run_pins_open_dimensions_of_tosa(folder):
    (folder / "tosa.mlir").write_text(
        """func.func @main(%x: tensor<?x3xi16>, %y: tensor<?x3xi16>) -> tensor<?x3xi16> {
             %r = tosa.bitwise_xor %x, %y : (tensor<?x3xi16>, tensor<?x3xi16>) -> tensor<?x3xi16>
             return %r : tensor<?x3xi16>
           }"""
    )
    succeed("run", "tosa.mlir", "-i", "x.npy", "-i", "y.npy", "-o", "r.npy")
    np.testing.assert_array_equal(np.load("r.npy"), X ^ Y, strict=True)
