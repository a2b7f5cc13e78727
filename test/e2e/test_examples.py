"""Builds examples/classify with its own model and with a user's, and runs it."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, call, succeed

EXAMPLE = ROOT / "examples" / "classify"


def build(model: Path, folder: Path) -> list[str | Path]:
    """Returns the command that runs the program."""
    succeed("compile", model, "-o", folder / "model.o")
    flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", "-static", "-I.", f"-I{ROOT}/include"]
    sources = [EXAMPLE / "classify.c", *ROOT.glob("lib/Runtime/*.c")]
    call("aarch64-linux-gnu-gcc", *flags, *sources, "model.o", "-o", "classify", cwd=folder)
    return ["qemu-aarch64", folder / "classify"]


@pytest.fixture(scope="module")
def stripes(tmp_path_factory):
    return build(EXAMPLE / "stripes.mlir", tmp_path_factory.mktemp("stripes"))


def test_tells_stripes_apart(stripes, tmp_path):
    y, x = np.indices((16, 16))
    for label, across in enumerate([y, x, x - y, x + y]):
        (across // 2 % 2 * 255).astype(np.uint8).tofile(tmp_path / "image")
        assert call(*stripes, "image", cwd=tmp_path).startswith(f"image: class {label}, score 0.9")


@pytest.mark.parametrize("size", [255, 257])
def test_refuses_a_file_of_another_size(stripes, tmp_path, size):
    (tmp_path / "image").write_bytes(bytes(size))
    done = subprocess.run([*stripes, "image"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert "image: error: the file's size" in done.stderr


def test_gives_quantized_scores_as_real_values(tmp_path):
    model = tmp_path / "negate.mlir"
    model.write_text("""
        !t = tensor<3x!quant.uniform<i8:f32, 0.25:-10>>
        func.func @main(%x: !t) -> !t {
          %y = lw.neg %x : (!t) -> !t
          return %y : !t
        }""")
    np.int8([20, -10, -15]).tofile(tmp_path / "sample")
    assert call(*build(model, tmp_path), "sample", cwd=tmp_path) == "sample: class 2, score 1.25\n"
