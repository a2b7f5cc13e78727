"""What earlier releases wrote, and what was written for them, still works."""

import functools
import json
import re
import shutil
import sys

import numpy as np
import pytest
from checked_call import Platform
from harness import BUILD, ROOT, call, difference, refuse, run_model, succeed

FROZEN = ROOT / "test/compatibility"
GRAPHS = sorted(FROZEN.glob("lw*/written.mlir"))
FORMS = sorted(set(FROZEN.glob("lw*/*.mlir*")) - set(GRAPHS))
ABIS = sorted(FROZEN.glob("abi-*"))
# The float ops that meet a bound. Every other result is the same bit for bit.
INEXACT = "cos sin erf exp log tanh sigmoid elu gelu softmax l2_normalize".split()
INEXACT += "pool reduce conv conv_transpose matmul".split()


def label(path) -> str:
    return str(path.relative_to(FROZEN))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def check_results(model, target, folder):
    """Result `n` of a frozen graph is the op `%n` of its written.mlir."""
    inputs, expected = (
        list(np.load(model.parent / f).values()) for f in ("inputs.npz", "outputs.npz")
    )
    ops = re.findall(r"%\d+ = lw\.(\w+)(.*)", (model.parent / "written.mlir").read_text())
    shutil.copy(model, folder)
    results = run_model(folder / model.name, inputs, len(expected), target)
    for (op, rest), got, want in zip(ops, results, expected, strict=True):
        fault = difference(got, want, 1e-5 if op in INEXACT and want.dtype.kind == "f" else 0)
        assert not fault, f"lw.{op}{rest}\n{fault}"


@pytest.mark.parametrize("model", GRAPHS, ids=label)
def test_graph_gives_its_results(folder, model, target):
    check_results(model, target, folder)


@functools.cache
def read(model) -> str:
    return call(BUILD / "bin/lanewise-opt", model)


@pytest.mark.parametrize("model", FORMS, ids=label)
def test_other_form_opens_whole(folder, model):
    assert read(model) == read(model.parent / "written.mlir")
    check_results(model, "reference", folder)


def test_every_op_and_keyword_is_frozen():
    """A new op or attribute needs a new folder in test/compatibility."""
    frozen = "".join(model.read_text() for model in [*GRAPHS, *FROZEN.glob("abi-*/*.mlir")])
    syntaxes = re.findall(
        r"^```\n(lw\.\w+)(.*?)```", (ROOT / "docs/ops.md").read_text(), re.M | re.S
    )
    assert len(syntaxes) > 60
    for op, syntax in syntaxes:
        uses = " ".join(re.findall(rf"{op} (?:[^:{{]|{{[^}}]*}})*", frozen))
        assert uses, op
        assert set(re.findall(r"(?<![%\w])[a-z]\w*", syntax)) <= set(re.findall(r"\w+", uses)), op


def test_every_shared_attribute_is_frozen():
    header = (ROOT / "include/lanewise/Dialect/LW/Attributes.h").read_text()
    names = set(re.findall(r'"(lw\.\w+)"', header))
    assert names
    assert names <= set(re.findall(r"lw\.\w+", "".join(map(read, GRAPHS))))


def test_bytecode_of_a_newer_version_is_refused(folder):
    call(BUILD / "bin/lanewise-opt", GRAPHS[0], "--emit-bytecode", "-o", "m.mlirbc")
    # The first section of id 7 and length 1, which holds the varint 1.
    data = (folder / "m.mlirbc").read_bytes()
    assert b"\x07\x03\x03" in data[:40]
    (folder / "m.mlirbc").write_bytes(data.replace(b"\x07\x03\x03", b"\x07\x03\x05", 1))
    assert refuse("compile", "m.mlirbc", "-o", "m.o").startswith(
        "m.mlirbc: error: the file holds version 2 of the lw dialect, "
        "but this Lanewise reads up to version 1; use a newer Lanewise\n"
    )


@pytest.fixture(scope="module")
def aarch64(tmp_path_factory):
    compiler = ["aarch64-linux-gnu-gcc", "-std=gnu11", "-Wall", "-Wextra", "-Werror", "-static"]
    return Platform.build(tmp_path_factory.mktemp("runtime"), "aarch64-linux-gnu", *compiler)


@pytest.mark.parametrize("abi", ABIS, ids=label)
def test_c_program_in_every_mix_of_old_and_new(folder, aarch64, abi):
    def run(*sources):
        aarch64.link(folder, *sources)
        assert aarch64.start(folder) == "passed\n"

    models, flags = sorted(abi.glob("*.mlir")), (abi / "flags").read_text().split()
    old = [abi / f"built/{model.stem}.o" for model in models]
    run(abi / "built/program.o", *old)
    run(f"-I{abi}/built", abi / "program.c", *old)
    for model in models:
        succeed("compile", model, "-o", f"{model.stem}.o", *flags)
    run(abi / "program.c", *(path.name for path in old))


@pytest.mark.parametrize("program", sorted(FROZEN.glob("compiler-*/program.c")), ids=label)
def test_program_of_the_compilers_c_api(folder, program):
    host = Platform.host()
    host.link(folder, program, f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-llanewise")
    assert host.start(folder) == "passed\n"


@pytest.mark.parametrize("program", sorted(FROZEN.glob("python-*/program.py")), ids=label)
def test_python_program(program):
    assert call(sys.executable, "-W", "error", program) == "passed\n"


def list_flags(command: str) -> set[str]:
    """The flags in a command's help, and each of their values as `--flag=value`."""
    program, *words = command.split()
    text = call(BUILD / "bin" / program, *words, "--help")
    flags = set()
    for flag, values in re.findall(r"^ +(--?[a-z][\w-]*).*((?:\n +=.*)*)", text, re.M):
        flags |= {flag} | {flag + value for value in re.findall(r"\n +(=\S+)", values)}
    return flags


@pytest.mark.parametrize("path", sorted(FROZEN.glob("flags-*/flags.txt")), ids=label)
def test_no_flag_or_pass_is_gone(path):
    commands = re.findall(r"^(lanewise.*):\n((?:  .*\n)+)", path.read_text(), re.M)
    assert commands
    for command, flags in commands:
        assert not set(flags.split()) - list_flags(command), command


@pytest.mark.parametrize("path", sorted(FROZEN.glob("flags-*/targets.txt")), ids=label)
def test_no_target_is_gone(path):
    for target in path.read_text().split():
        succeed("compile", FROZEN / "abi-1/fixed.mlir", "--target", target, "-o", "m.o")


@pytest.mark.parametrize("path", sorted(FROZEN.glob("flags-*/pipelines.txt")), ids=label)
def test_no_option_of_a_pipeline_is_gone(path):
    model = (FROZEN / "lw-2/written.mlir").read_text()
    for pipeline in path.read_text().splitlines():
        flag = f"--pass-pipeline=builtin.module({pipeline})"
        assert "func.func @main" in call(BUILD / "bin/lanewise-opt", flag, input=model)


def test_the_cycles_command_times_a_marked_region(tmp_path):
    """Each of the 2,000 additions waits for the one before."""
    loop = "mov x2, #100\n1: .rept 20\nadd x0, x0, x2\n.endr\nsubs x2, x2, #1\nb.ne 1b"
    source = (
        f".globl _start\n_start: hint #126\n{loop}\nhint #127\nmov x0, #0\nmov x8, #93\nsvc #0\n"
    )
    gcc = ["aarch64-linux-gnu-gcc", "-static", "-nostdlib", "-xassembler", "-"]
    call(*gcc, "-o", tmp_path / "program", input=source)
    line = call(BUILD / "bin/lanewise-cycles", "--core", "neoverse-n1", tmp_path / "program")
    assert json.loads(line) == {"instructions": 2201, "neoverse-n1": pytest.approx(2000, rel=0.02)}
