"""Bad models, flags and files get one located message and status 1, and damage nothing."""

import os
import re
import shutil

import numpy as np
import pytest
from harness import lanewise, refuse, succeed


def model_of(a: str, b: str, result: str, op: str = "lw.add %a, %b") -> str:
    a, b, result = (f"tensor<{text}>" for text in (a, b, result))
    return (
        f"func.func @main(%a: {a}, %b: {b}) -> {result} {{\n"
        f"  %r = {op} : ({a}, {b}) -> {result}\n  return %r : {result}\n}}\n"
    )


def with_scale(scale: str) -> str:
    return f"!q = !quant.uniform<i8:f32, {scale}>\n" + model_of(*["4x!q"] * 3)


ADD = model_of("2x3xf32", "2x3xf32", "2x3xf32")
IDENTITY = "(%a: tensor<f32>) -> tensor<f32> { return %a : tensor<f32> }"
RECURSIVE = """func.func @main(%a: tensor<f32>) -> tensor<f32> {
  %r = call @main(%a) : (tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}"""
BRANCHING = """func.func @main(%a: tensor<f32>) -> tensor<f32> {
  cf.br ^next
^next:
  return %a : tensor<f32>
}"""
BAD_MODELS = {
    "broadcast": (model_of("3xf32", "4xf32", "4xf32"), r":2:8: error: .*broadcast"),
    "stack": (model_of("3xf32", "4xf32", "2x4xf32", "lw.stack %a, %b axis = 0"), ":2:8: .*shape"),
    "axis": (model_of("3xf32", "3xf32", "2x3xf32", "lw.stack %a, %b axis = 5"), ":2:8: .*axis 5"),
    "zero-scale": (with_scale("0.0"), r":\d+:\d+: .*scale"),
    "negative-scale": (with_scale("-0.5"), r":\d+:\d+: .*scale"),
    "nan-scale": (with_scale("0x7FF8000000000000"), r":\d+:\d+: .*scale"),
    "inline-nan-scale": (
        model_of(*["4x!quant.uniform<i8:f32, 0x7FF8000000000000>"] * 3),
        r":2:\d+: error: a type has scale nan, but",
    ),
    "infinite-scale": (with_scale("0x7FF0000000000000"), r":\d+:\d+: .*scale"),
    "cut-short": (ADD[:100], r":2:\d+: error: "),
    "empty": ("", ": error: the file is empty"),
    "lfs": ("version https://git-lfs.github.com/spec/v1\n", ": error: .*Git LFS pointer"),
    "no-function": ("module {}", ": error: there is no function @main"),
    "two-functions": (f"func.func @f{IDENTITY} func.func @g{IDENTITY}", ".*--entry: f, g"),
    "scalar": ("func.func @main(%n: i32) { return }", ":1:1: .*input 'n'.*ranked tensor"),
    "recursive": (RECURSIVE, r":2:8: .*recursive"),
    "branching": (BRANCHING, ":1:1: .*control flow"),
    "global": (f"memref.global @g : memref<f32>\n{ADD}", ":1:1: .*'memref.global' is not"),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "add.mlir").write_text(ADD)
    np.save("x.npy", np.ones((2, 3), np.float32))
    for name in ("out.o", "out.h", "out.npy"):
        (tmp_path / name).write_text("earlier")
    return tmp_path


def snapshot(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def expect_refusal(folder, command: str, pattern: str, **options):
    before = snapshot(folder)
    message = refuse(*command.split(), **options)
    assert re.match(pattern, message), message
    assert snapshot(folder) == before


@pytest.mark.parametrize("name", BAD_MODELS)
def test_bad_model(folder, name):
    text, pattern = BAD_MODELS[name]
    (folder / "bad.mlir").write_text(text)
    expect_refusal(folder, "compile bad.mlir -o out.o", "bad.mlir" + pattern)


COMPILE, RUN = "compile add.mlir -o out.o", "run add.mlir -i x.npy -i x.npy -o out.npy"
BAD_COMMANDS = {
    "compile add.mlir": "-o must name",
    "compile gone.mlir -o out.o": "No such file",
    "compile . -o out.o": "Is a directory",
    "compile /dev/zero -o out.o": "it is a device",
    "compile x.npy -o out.o": "format is not recognized",
    "compile add.mlir -o gone/out.o": "cannot write.*No such file",
    "compile add.mlir -o add.mlir": "it is the model",
    "compile add.mlir -o out.h": "two outputs have this path",
    "compile add.mlir -o /dev/full": "No space left",
    f"{COMPILE} --name 2fast": "not a C identifier",
    f"{COMPILE} --cpu cortex_a55": "no CPU of aarch64; the nearest name is 'cortex-a55'",
    f"{COMPILE} --numerics quick": "--numerics is 'quick', but must be one of: exact, fast",
    f"{COMPILE} --entry other": "no function @other",
    f"{COMPILE} --shape a=2,3": "must have the form",
    f"{COMPILE} --shape a=9999999999x9999999999": "too large",
    f"{COMPILE} --shape a=2x3 --shape a=2x3": "names 'a' twice",
    f"{COMPILE} --shape c=2x3": "names 'c', but the inputs are: a, b",
    f"{COMPILE} --shape a=3x3": "'a'",
    f"{COMPILE} --outputs r": "for .tflite and .onnx",
    f"{COMPILE} --constant c=1": "NAME=VALUE for an input: 'a', 'b'",
    f"{COMPILE} --constant a=1,x": "'x' is neither",
    f"{COMPILE} --constant a=1,2": "gives 2 values",
    f"{RUN} --target arm64-apple-macos": "cannot be run here",
    f"{RUN} --target x86_64-linux-gnu": "cannot be run here",
    "bench add.mlir --target x86_64-linux-gnu": "only AArch64 cores are modelled",
    "compile add.mlir --target aarch64-windows-msvc -o m.dll": "link a .obj for Windows",
    "compile add.mlir --target x86_64-linux-android -o m.so": "calls that system's libraries",
    f"{RUN} -i x.npy": r"needs 2 -i \('a', 'b'\), but got 3",
    "run add.mlir -i x.npy -i x.npy": "needs 1 -o",
    "run add.mlir -i a=x.npy -o out.npy": "needs 2 -i",
    "run add.mlir -i a=x.npy -i a=x.npy -o out.npy": "names 'a' twice",
    "run add.mlir -i a=x.npy -i c=x.npy -o out.npy": "names 'c', but the tensors are 'a', 'b'",
    "run add.mlir -i a= -i x.npy -o out.npy": "needs the path",
    "run add.mlir -i x.npy -i gone.npy -o out.npy": "No such file",
}
OTHER_TARGETS = """x86_64-macos aarch64_be-linux-gnu aarch64-linux-gnu_ilp32 arm64e-apple-macos
    arm64-apple-tvos arm64ec-pc-windows-msvc aarch64-unknown-freebsd aarch64-lunix armv7-none-eabi
    arm64-apple-ios-macabi x86_64-pc-windows-msvc x86_64-linux-gnux32 reference"""
BAD_COMMANDS |= {
    f"{COMPILE} --target {t}": f"'{t}' is not supported" for t in OTHER_TARGETS.split()
}


@pytest.mark.parametrize("command", BAD_COMMANDS)
def test_bad_command(folder, command):
    expect_refusal(folder, command, r"\S+: error: .*" + BAD_COMMANDS[command])


@pytest.mark.parametrize("command", ["", "build", "compile"])
def test_bad_usage(command):
    done = lanewise(*command.split())
    assert done.returncode == 1
    assert "lanewise" in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("array", "pattern"),
    [
        (np.ones((2, 3)), r"type float64, but input 'b' is float32\[2, 3\]"),
        (np.ones((3, 2), "f4"), r"shape \[3, 2\], but input 'b' has shape \[2, 3\]"),
        (np.ones((1, 2, 3), "f4"), r"shape \[1, 2, 3\]"),
        (np.ones((2, 3), "c8"), "element type '<c8' is not supported"),
        (np.array(["text"]), "element type '<U4' is not supported"),
        (np.zeros(2, [("a", "f4")]), "structured element types"),
    ],
)
def test_wrong_array(folder, array, pattern):
    np.save("y.npy", array)
    expect_refusal(folder, "run add.mlir -i x.npy -i y.npy -o out.npy", f"y.npy: .*{pattern}")


@pytest.mark.parametrize(
    ("damage", "pattern"),
    [
        (lambda good: b"", "empty"),
        (lambda good: good[:4], "truncated within its header"),
        (lambda good: good[:40], "truncated within its header"),
        (lambda good: good[:-1], "truncated: .* takes 24 bytes, but 23"),
        (lambda good: good + b"?", "damaged: .* takes 24 bytes, but 25"),
        (lambda good: good[1:], "not a .npy file"),
        (lambda good: b"PK\x03\x04" + good, "archive"),
        (lambda good: b"version https://git-lfs.github.com", "Git LFS pointer"),
        (lambda good: good.replace(b"Y\x01", b"Y\x09"), "version 9"),
        (lambda good: good.replace(b"(2, 3)", b"(2,-3)"), "header is damaged"),
        (lambda good: good.replace(b"shape", b"shade"), "header is damaged"),
        (lambda good: good.replace(b"3), }" + b" " * 18, b"9" * 18 + b"), } "), "too large"),
    ],
)
def test_damaged_array(folder, damage, pattern):
    (folder / "y.npy").write_bytes(damage((folder / "x.npy").read_bytes()))
    expect_refusal(folder, "run add.mlir -i x.npy -i y.npy -o out.npy", f"y.npy: .*{pattern}")


def test_open_dimensions_must_agree(folder, target):
    (folder / "open.mlir").write_text(model_of("?x3xf32", "?x3xf32", "?x3xf32"))
    np.save("y.npy", np.ones((5, 3), np.float32))
    command = f"run open.mlir -i x.npy -i y.npy -o out.npy --target {target}"
    expect_refusal(folder, command, "open.mlir.*(shape|dimension|broadcast)")


def test_tensors_beyond_memory(folder, target):
    (folder / "outer.mlir").write_text(model_of("?x1xi8", "1x?xi8", "?x?xi32"))
    np.save("x.npy", np.ones((10**6, 1), np.int8))
    np.save("y.npy", np.ones((1, 10**6), np.int8))
    command = f"run outer.mlir -i x.npy -i y.npy -o out.npy --target {target}"
    expect_refusal(folder, command, r"outer.mlir.* 4000\d{9} bytes")


@pytest.mark.skipif(os.uname().machine == "aarch64", reason="AArch64 needs no emulator")
def test_missing_or_broken_qemu(folder):
    alone = os.environ | {"PATH": str(folder)}
    succeed(*COMPILE.split(), env=alone)
    expect_refusal(folder, RUN, "add.mlir: error: qemu-aarch64 is not on the PATH", env=alone)
    shutil.copy("/bin/false", "qemu-aarch64")
    expect_refusal(folder, RUN, "add.mlir: error: .*qemu-aarch64 failed with status 1", env=alone)


def test_names_cannot_command_the_terminal(folder):
    (folder / "bad.mlir").write_text(r'func.func @main(%n: i32 {lw.name = "\1B[2Jé"}) { return }')
    expect_refusal(folder, "check bad.mlir", r".*input '\\x1b\[2Jé'")
