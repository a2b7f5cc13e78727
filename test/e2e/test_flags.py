"""Each spelling of each flag in docs/commands.md has its effect on a model of each format."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx_models
import pytest
from ai_edge_litert import schema_py_generated as schema
from harness import ROOT, lanewise, refuse
from tflite_builder import Graph

# In every format, t = x + b, u = -t, v = |t| and y = u * v, where x has an open batch.
X = np.float32([[1, -2, 3, 0], [-4, 5, -6, 7]])
B = np.float32([1, 2, 3, 4])
T = X + B
Y = -T * abs(T)
ARRAYS = {"x": X, "b": B, "y": Y, "u": -T, "v": abs(T), "near": Y + np.float32(0.01)}

MLIR = """!t = tensor<?x4xf32>
func.func @serve(%x: !t, %b: tensor<4xf32>) -> (!t {lw.name = "y"}) {
  %t = lw.add %x, %b : (!t, tensor<4xf32>) -> !t
  %u = lw.neg %t : (!t) -> !t
  %v = lw.abs %t : (!t) -> !t
  %y = lw.mul %u, %v : (!t, !t) -> !t
  return %y : !t
}"""


def make_onnx() -> bytes:
    nodes = "t = Add (x, b) u = Neg (t) v = Abs (t) y = Mul (u, v)"
    model = onnx_models.build(nodes, "float[n, 4] x, float[4] b")
    return model.SerializeToString()


def make_tflite() -> bytes:
    g = Graph()
    x, b = g.input(shape=[1, 4], name="x"), g.input(shape=[4], name="b")
    t, u, v, y = (g.tensor(shape=[1, 4], name=name) for name in "tuvy")
    for tensor in (x, t, u, v, y):
        g.tensors[tensor].shapeSignature = [-1, 4]
    g.op("ADD", [x, b], [t])
    g.op("NEG", [t], [u])
    g.op("ABS", [t], [v])
    g.op("MUL", [u, v], [y])
    g.model.signatureDefs = [schema.SignatureDefT(signatureKey="serve", subgraphIndex=0)]
    return g.serialize()


MODELS = {"tflite": make_tflite(), "onnx": make_onnx(), "mlir": MLIR.encode()}


@dataclass(frozen=True)
class Use:
    """A command without its model, and a pattern in the file `where` or in what it prints."""

    command: str
    pattern: str = ""
    where: str = ""
    # The arrays that it writes, as out0.npy and so on.
    results: str = ""
    # The formats that the manual leaves out, and their refusal.
    refused: tuple[str, str] = ("", "")


NOT_MLIR = ("mlir", "are for .tflite and .onnx models")
COMPILE = "compile --shape x=2x4"
OBJECT = f"{COMPILE} -o m.o"
RUN = "run -i x.npy -i b.npy -o out0.npy"
QUICK = "--target reference"
VERIFY = "verify --shape x=2x4 --target host"


def header(flags: str, pattern: str, **rest) -> Use:
    return Use(f"{OBJECT} {flags}", pattern, "m.h", **rest)


def target(name: str, triple: str) -> Use:
    return header(f"--target {name}", f'for "{triple}')


USES = [
    # Choosing the graph
    header("--entry serve", "m_run"),
    Use("compile --shape x=7x4 -o m.o", r"m_OUTPUT0_SHAPE \{7, 4\}", "m.h"),
    Use("compile --shape=x=?x4 -o m.o", "size_t x_dim0", "m.h"),
    *(
        Use(f"run {QUICK} -i x.npy -o out0.npy --constant {b}", results="y", refused=NOT_MLIR)
        for b in ("b=1,2,3,4", "b=b.npy")
    ),
    *(
        Use(f"run {QUICK} -i u.npy -i v.npy -o out0.npy {flags}", results="y", refused=NOT_MLIR)
        for flags in ("--inputs u,v", "--inputs u --inputs v")
    ),
    *(
        Use(f"{RUN} -o out1.npy {QUICK} {flags}", results="v u", refused=NOT_MLIR)
        for flags in ("--outputs v,u", "--outputs v --outputs u")
    ),
    header("--outputs v,u --outputs t", r"float \*v,\s+float \*u,\s+float \*t,", refused=NOT_MLIR),
    Use("compile --shape=x=1..9x4 -o m.o", "x_dim0 <= 9", "m.h"),
    header("--state x=y", r"m_run\(const float \*b,\s+void \*state,"),
    Use("check --shape x=1x4 --image x=grey:6x8", r"x: uint8\[8, 6\]"),
    header("--custom-op Unused=unused", "m_run"),
    Use(f"{VERIFY} --calls", "identical"),
    Use(f"{RUN} {QUICK} --match tflite-2.19", results="y"),
    Use(f"{RUN} {QUICK} --match litert-2", results="y"),
    # Choosing the code
    target("aarch64-linux-gnu", "aarch64-unknown-linux-gnu"),
    target("aarch64-linux-musl", "aarch64-unknown-linux-musl"),
    target("aarch64-linux-android", "aarch64-unknown-linux-android"),
    target("aarch64-linux-android24", "aarch64-unknown-linux-android24"),
    target("aarch64-none-elf", "aarch64-unknown-none-elf"),
    target("arm64-apple-macos", "arm64-apple-macosx11"),
    target("arm64-apple-macos14", "arm64-apple-macosx14"),
    target("arm64-apple-ios", "arm64-apple-ios12"),
    target("arm64-apple-ios-simulator", "arm64-apple-ios14.0.0-simulator"),
    target("aarch64-windows-msvc", "aarch64-unknown-windows-msvc"),
    target("aarch64-windows-gnu", "aarch64-unknown-windows-gnu"),
    target("x86_64-linux-gnu", "x86_64-unknown-linux-gnu"),
    target("x86_64-linux-android", "x86_64-unknown-linux-android"),
    header("--cpu neoverse-n1", "CPU neoverse-n1"),
    Use(f"{RUN} --target host --cpu native", results="y"),
    Use(f"{RUN} --numerics exact", results="y"),
    Use(f"{RUN} --numerics fast", results="y"),
    Use(f"{COMPILE} --emit kernels --cpu cortex-a55 --precision f16", r"arith\.mulf .* : f16"),
    Use(f"{COMPILE} --emit kernels --precision f32", r"arith\.mulf .* : f32"),
    Use(f"{RUN} --cpu generic,cortex-a55 --variant cortex-a55", results="y"),
    header("--no-fusion", "m_WORKSPACE_BYTES [1-9]"),
    header("--strided", "m_OUTPUT0_STRIDED_AXES 1"),
    header("--strided-axes x=1", "m_INPUT0_STRIDED_AXES 1"),
    header("--in-place", "m_OUTPUT0_MAY_ALIAS_INPUT0"),
    Use("compile --shape x=999999x4 --emit llvm --threads", r"call void %"),
    Use(f"{COMPILE} --emit llvm --profile", r"call void %"),
    # compile
    Use(OBJECT, r"\A\x7fELF.{12}\x01", "m.o"),
    Use(f"{COMPILE} -o m.a", r"\A!<arch>", "m.a"),
    Use(f"{COMPILE} -o m.so", r"\A\x7fELF.{12}\x03", "m.so"),
    header("--name net", "void net_run"),
    Use(f"{COMPILE} --emit lw", r"lw\.mul"),
    Use(f"{COMPILE} --emit linalg", r"linalg\.generic"),
    Use(f"{COMPILE} --emit kernels", r"lwk\.nest"),
    Use(f"{COMPILE} --emit vector", "vector<"),
    Use(f"{COMPILE} --emit llvm", "define .*@model_run"),
    Use(f"{COMPILE} --emit asm -o m.s", "m_run:", "m.s"),
    Use("compile --help", "--emit"),
    # run
    Use(f"run {QUICK} -i b=b.npy -i x=x.npy -o y=out0.npy", results="y"),
    *(Use(f"{RUN} --guard {side}", results="y") for side in ("end", "start", "both")),
    # check, verify and bench
    Use("check --shape x=2x4", "every op is supported"),
    Use(VERIFY, "y: identical to the reference interpreter"),
    Use(f"{VERIFY} -i x.npy -i b.npy --expect y.npy", "y: identical"),
    Use(f"{VERIFY} -i x.npy -i b.npy --expect y=near.npy --tolerance 0.02", "y: "),
    Use(f"{VERIFY} --steps 1", "y: identical"),
    Use("verify --shape x=2x4 --self-test t.c --name net", '#include "net.h"', "t.c"),
    Use("bench --shape x=2x4", "cycles"),
    Use("bench --shape x=2x4 --cpu generic,neoverse-v2 --core cortex-a55", "cortex-a55"),
]


@pytest.mark.parametrize("extension", MODELS)
@pytest.mark.parametrize("use", USES, ids=lambda use: use.command)
def test_use(use, extension, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = Path(f"model.{extension}")
    model.write_bytes(MODELS[extension])
    for name, array in ARRAYS.items():
        np.save(name, array)
    command, *flags = use.command.split()
    if extension == use.refused[0]:
        assert use.refused[1] in refuse(command, model, *flags)
        return
    done = lanewise(command, model, *flags)
    assert done.returncode == 0, done.stderr
    assert use.pattern or use.results
    text = Path(use.where).read_text("latin-1") if use.where else done.stdout
    assert re.search(use.pattern, text, re.S)
    for index, name in enumerate(use.results.split()):
        np.testing.assert_array_equal(np.load(f"out{index}.npy"), ARRAYS[name], strict=True)


def list_spellings(manual: str) -> set[str]:
    """The flags in a manual's prose and tables, and each with the words that it lists for them."""
    manual = re.sub(r"```console.*?```", "", manual, flags=re.S)
    manual = re.sub(r"```text(.*?)```", lambda block: f"`{block[1]}`", manual, flags=re.S)
    spellings = set()
    for span in re.findall(r"`([^`]+)`", manual):
        if not span.startswith(("lanewise-opt", "-v")):
            spellings |= set(re.findall(r"(?<!\S)--?[a-z][a-z-]*", span))
        if choice := re.fullmatch(r"(--\S+) ([a-z][a-z0-9.|\\-]*)", span):
            spellings |= {f"{choice[1]} {word}" for word in choice[2].split("\\|")}
    for title, flag in [("Target", "--target"), ("`--target`", "--target"), ("Stage", "--emit")]:
        table = re.search(rf"^\| {title} \|.*\n((\|.*\n)+)", manual, re.M)[1]
        for cell in re.findall(r"^\|(.*?)\|", table, re.M):
            spellings |= {f"{flag} {word}" for word in re.findall(r"`(.*?)`", cell)}
    return spellings


def find_unused(manual: str) -> set[str]:
    commands = "".join(f" {use.command} " for use in USES)
    return {spelling for spelling in list_spellings(manual) if f" {spelling} " not in commands}


def test_every_documented_spelling_is_used():
    manual = (ROOT / "docs/commands.md").read_text()
    assert find_unused(manual) == set()
    grown = manual.replace("| `asm` |", "| `hex` | |\n| `asm` |") + "`--new` `--guard end\\|none`"
    assert find_unused(grown) == {"--emit hex", "--new", "--guard none"}
