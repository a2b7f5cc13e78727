"""One object with code for several CPUs."""

import platform
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import quantized
from cases.contraction import constant
from checked_call import INPUTS, Platform, ViewCaller
from graph import Graph, Quant
from harness import LLVM, ROOT, call, refuse, run_model, succeed

THREE = "generic,cortex-a55,neoverse-v2"
DEMO = ROOT / "examples/demo/model.mlir"
MAC = "arm64-apple-macos"
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic-errors"]
# QEMU's CPUs, by the variant of THREE that suits each.
CORES = ["cortex-a53", "neoverse-n1", "max,pauth=off"]
# A Cortex-A55 has the features of a Cortex-A76, and this number.
A55 = "cortex-a76,midr=0x412fd050"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def layers(rows: int, *widths: int) -> Graph:
    """Fully connected int8 layers."""
    g = Graph()
    element, weight_element = Quant("i8", 0.5, -7), Quant("i8", 0.001)
    x = g.input(element, (rows, widths[0]))
    for width in widths[1:]:
        stored = g.rng.integers(-127, 128, (width, x.data.shape[1]), np.int8)
        sums = (x.data.astype(np.int64) + 7) @ stored.T
        steps = quantized.rescale(sums, quantized.scale_of(weight_element))
        operands = [x, constant(g, weight_element, stored)]
        x = g.op(
            "lw.matmul {} transpose_rhs", operands, element, quantized.saturate(steps - 7, element)
        )
    g.output(x)
    return g


def emulate(core: str, *words: object, **options) -> str:
    return call("qemu-aarch64", "-cpu", core, *words, **options)


class Program:
    """Inputs/variants.c, with a model of three variants."""

    def __init__(self, folder: Path, aarch64: Platform):
        self.folder, self.graph = folder, layers(8, 64, 32, 16)
        succeed("compile", self.graph.write(folder), "-o", folder / "model.a", "--cpu", THREE)
        aarch64.link(folder, "-std=c11", *STRICT, INPUTS / "variants.c", folder / "model.a")
        self.graph.inputs[0].data.tofile(folder / "in.bin")

    def start(self, core: str, way: str) -> tuple[str, set[str]]:
        """Gives what it printed, and the functions of the object that ran."""
        printed = emulate(core, "-d", "in_asm", "-D", "log", "program", way, cwd=self.folder)
        if printed.endswith("ok\n"):
            assert (self.folder / "out.bin").read_bytes() == self.graph.outputs[0][0].data.tobytes()
        return printed, set(re.findall(r"IN: (model_\w+)", (self.folder / "log").read_text()))

    def list_products(self, functions: set[str]) -> set[str]:
        symbols = f"--disassemble-symbols={','.join(functions)}"
        code = call(LLVM / "llvm-objdump", symbols, self.folder / "program")
        return set(re.findall(r"\t(sdot|smmla)\t", code))


@pytest.fixture(scope="module")
def program(tmp_path_factory, aarch64):
    return Program(tmp_path_factory.mktemp("variants"), aarch64)


@pytest.mark.parametrize("way", ["run", "checked"])
@pytest.mark.parametrize(("variant", "product"), [(0, None), (1, "sdot"), (2, "smmla")])
def test_each_cpu_takes_its_best_code(program, way, variant, product):
    printed, functions = program.start(CORES[variant], way)
    assert printed == f"{variant} ok\n"
    products = program.list_products(functions)
    assert product in products if product else not products


@pytest.mark.parametrize("way", ["run", "checked"])
def test_the_caller_may_choose(program, way):
    for name, products in (("generic", set()), ("a55", {"sdot"})):
        printed, functions = program.start(CORES[2], f"{way}-{name}")
        assert (printed, program.list_products(functions)) == ("2 ok\n", products)


def test_a_descriptor_checks_its_own_features(program):
    for core in range(3):
        for variant, name in enumerate(["generic", "a55", "v2"]):
            printed, _ = program.start(CORES[core], f"checked-{name}")
            assert printed == f"{core} {'ok' if variant <= core else 'unsupported'}\n"


def link_chooser(*files: object, more: str = "") -> None:
    """Makes a program that prints the choice of `m`. It has none of our runtime."""
    main = 'int main(void) { printf("%d", m_choose_variant()); }'
    Path("main.c").write_text(f"#include <stdio.h>\nint m_choose_variant(void);\n{main}\n{more}")
    call("aarch64-linux-gnu-gcc", "main.c", *files, "-o", "program")


@pytest.mark.parametrize(
    ("cpus", "choices"),
    [
        ("neoverse-v2,generic,cortex-a76", {"cortex-a72": 1, A55: 2, CORES[2]: 0}),
        ("cortex-a55,cortex-a76", {A55: 0, "cortex-a76": 1, "neoverse-n1": 1}),
        ("cortex-a72,cortex-a53", {"cortex-a53": 1, "cortex-a35": 1, "cortex-a76": 0}),
        ("neoverse-n1,cortex-a76", {"cortex-a76": 0}),
        # The A64FX has half precision, but no dot product.
        (THREE, {"a64fx": 0}),
    ],
)
@pytest.mark.parametrize("triple", ["aarch64-linux-gnu", "aarch64-none-elf"])
def test_choice(triple, cpus, choices):
    """QEMU lets a program read the ID registers, as bare metal does."""
    succeed("compile", DEMO, "-o", "m.o", "--cpu", cpus, "--target", triple)
    link_chooser("m.o", "-static")
    assert {core: int(emulate(core, "program")) for core in choices} == choices


@pytest.mark.parametrize(
    ("answer", "choice"), [("", "0"), ("*value = 0;", "0"), ("*value = 1;", "1")]
)
def test_choice_on_macos(answer, choice):
    """The code is moved to Linux, beside a stand-in for the system. An old one has no answer."""
    flags = ["--name", "m", "--target", MAC, "--cpu", "apple-m1,apple-m2", "--emit", "llvm"]
    Path("m.ll").write_text(re.sub(r"(?m)^target .*", "", succeed("compile", DEMO, *flags)))
    call(LLVM / "llc", "-mtriple=aarch64-linux-gnu", "-filetype=obj", "m.ll", "-o", "m.o")
    system = f"""#include <string.h>
      int sysctlbyname(const char *name, int *value, size_t *size) {{
        if (!strcmp(name, "hw.optional.arm.FEAT_I8MM") && *size == 4) {{ {answer} }}
        return {0 if answer else -1};
      }}"""
    link_chooser("m.o", "-static", more=system)
    assert emulate(CORES[2], "program") == choice


def test_shared_library():
    succeed("compile", DEMO, "-o", "m.so", "--cpu", THREE)
    link_chooser("./m.so")
    choices = [emulate(core, "-L", "/usr/aarch64-linux-gnu", "program") for core in CORES]
    assert choices == ["0", "1", "2"]


@pytest.mark.parametrize(
    ("triple", "query"),
    [("aarch64-linux-android24", "getauxval"), ("aarch64-none-elf", None), (MAC, "sysctlbyname")],
)
def test_symbols_and_linkers(triple, query):
    succeed("compile", DEMO, "-o", "m.o", "--target", triple, "--cpu", THREE, "--threads")
    listing = call(LLVM / "llvm-nm", "--extern-only", "m.o")
    names = {line.split()[-1].removeprefix("_") for line in listing.splitlines()}
    models = ["m", "m_generic", "m_cortex_a55", "m_neoverse_v2"]
    expected = {f"{model}_{part}" for model in models for part in ("run", "descriptor")}
    assert names - {"memcpy", "memset"} == {*expected, "m_choose_variant", query} - {None}
    assert not re.search(r"(?i)[._]data|bss", call(LLVM / "llvm-objdump", "-h", "m.o"))
    if triple == MAC:
        flags = ["-arch", "arm64", "-platform_version", "macos", "11", "11", "-fatal_warnings"]
        call(LLVM / "ld64.lld", *flags, "-dylib", "-undefined", "dynamic_lookup", "m.o")
    else:
        call(LLVM / "ld.lld", "-shared", "-z", "text", "-z", "force-bti", "--fatal-warnings", "m.o")


@pytest.mark.parametrize("compiler", [["gcc", "-xc", "-std=c11"], ["g++", "-xc++", "-std=c++11"]])
def test_header(compiler):
    succeed("compile", DEMO, "-o", "m.o", "--cpu", "neoverse-v2, cortex-a55")
    Path("use.c").write_text("""#include "m.h"
      #include <assert.h>
      static_assert(m_VARIANTS == 2 && m_CPU_FEATURES == 7, "the least of the variants");
      static_assert(m_VARIANT0_CPU_FEATURES == 15 && m_VARIANT1_CPU_FEATURES == 7, "as listed");
      static_assert(sizeof m_VARIANT1_CPU == sizeof "cortex-a55", "");
      void (*run)(const uint8_t *, const uint8_t *, uint8_t *, void *) = m_cortex_a55_run;""")
    call(*compiler, *STRICT, "-fsyntax-only", "use.c")


def test_views_threads_profile_and_open_sizes(folder, aarch64):
    g = layers(96, 128, 128)
    x = g.input("f32", (70, 900), [0])
    doubled = g.op("lw.add {}", [x, x], "f32", x.data * 2, open_axes=[0])
    top = g.op("lw.reduce max {} axes = [1]", [doubled], "f32", doubled.data.max(1), open_axes=[0])
    g.output(top)
    g.output(g.op("lw.neg {}", [doubled], "f32", -doubled.data, open_axes=[0]))
    flags = ["--cpu", THREE, "--threads", "--profile", "--strided", "--in-place", "--no-fusion"]
    caller = ViewCaller(g, folder, aarch64, *flags)
    for core in CORES:
        caller.platform = replace(aarch64, launcher=("qemu-aarch64", "-cpu", core))
        caller.check("padded", 2)
        assert "matmul" in Path("trace.json").read_text()
        assert caller.check("in-place") != "0 in place\n"
    g.check(folder, "aarch64-linux-gnu", *flags)


def describe(model: Path, cpus: str) -> dict[str, int]:
    """The figures of `check`. A variant's are under "CPU code" and "CPU constants"."""
    text = succeed("check", model, "--cpu", cpus)
    figures = {name: int(size) for name, size in re.findall(r"(?m)^(\w+) +(\d+) bytes", text)}
    for cpu, code, constants in re.findall(r"(\S+) adds (\d+) bytes of code and (\d+) of", text):
        figures |= {f"{cpu} code": int(code), f"{cpu} constants": int(constants)}
    return figures


def test_weights_are_shared(folder):
    model, weights = layers(1, 320, 64, 8, 64, 320).write(folder), 2 * (320 + 8) * 64
    figures = describe(model, THREE)
    assert weights <= figures["generic constants"] <= figures["constants"] <= 1.2 * weights
    assert figures["cortex-a55 constants"] + figures["neoverse-v2 constants"] <= 0.1 * weights


def test_equal_kernels_are_shared(folder):
    g = layers(8, 64, 32, 16)
    flags = ["--cpu", "cortex-a76,neoverse-n1"]
    succeed("compile", g.write(folder), "-o", "m.o", *flags)
    symbols = call(LLVM / "llvm-nm", "m.o")
    assert re.search(r"m_cortex_a76_\d", symbols) and not re.search(r"m_neoverse_n1_\d", symbols)
    figures = describe(g.write(folder), flags[1])
    assert 0 < figures["neoverse-n1 code"] < figures["cortex-a76 code"] / 4
    g.check(folder, "aarch64-linux-gnu", *flags, "--variant", "neoverse-n1")


def test_check_says_when_each_is_chosen():
    text = succeed("check", DEMO, "--cpu", "cortex-a55,cortex-a76,neoverse-n1")
    little, big, spare = re.findall(r"(?m)^variant .*FEAT_FP16(.*)", text)
    assert "in-order cores" in little and not big and "only when called by name" in spare


def test_run_takes_a_variant(folder):
    """With `fast`, only a CPU that has f16 sums in it, and so overflows in either order."""
    flags = ["--cpu", THREE, "--precision", "f16", "--numerics", "fast"]
    g = Graph()
    x, y = g.input("f32", np.array([[512, 512]])), g.input("f32", np.array([[512], [-511]]))
    g.output(g.op("lw.matmul {}", [x, y], "f32", [[512]]))
    g.check(folder, "aarch64-linux-gnu", *flags, "--variant", "generic")
    for choice in ([], ["--variant", "cortex-a55"]):
        [got] = run_model(
            g.write(folder), [x.data, y.data], 1, "aarch64-linux-gnu", *flags, *choice
        )
        assert not np.isfinite(got).any()
    message = refuse("verify", "model.mlir", *flags, "-i", "in0.npy", "-i", "in1.npy")
    assert "'output0' on cortex-a55 differs" in message


def test_verify_runs_them_all_or_one():
    lines = succeed("verify", DEMO, "--cpu", THREE).splitlines()
    same = "identical to the reference interpreter"
    assert lines == [f"pooled on {cpu}: {same}" for cpu in THREE.split(",")]
    assert succeed("verify", DEMO, "--cpu", THREE, "--variant", "generic") == f"pooled: {same}\n"


def test_self_test_calls_the_variant():
    succeed("compile", DEMO, "-o", "model.o", "--cpu", THREE)
    succeed("verify", DEMO, "--cpu", THREE, "--variant", "generic", "--self-test", "test.c")
    call("aarch64-linux-gnu-gcc", "-static", "test.c", "model.o", "-o", "program")
    assert "PASSED" in emulate(CORES[2], "-d", "in_asm", "-D", "log", "program")
    assert set(re.findall(r"IN: model_(\w*)run", Path("log").read_text())) == {"generic_"}


@pytest.mark.parametrize(
    ("flags", "cpu"),
    [
        (["--variant", "cortex-a76"], "cortex-a76"),
        (["--core", "cortex-a72"], "generic"),
        (["--core", "cortex-a55"], "cortex-a55"),
        (["--core", "neoverse-n1"], "cortex-a76"),
    ],
)
def test_bench_takes_a_variant(flags, cpu):
    text = succeed("bench", DEMO, "--cpu", "generic,cortex-a55,cortex-a76", *flags)
    assert f"code for aarch64-linux-gnu ({cpu})" in text


def test_emit():
    def emit(stage: str, cpus: str = THREE, name: str = "m") -> str:
        return succeed("compile", DEMO, "--emit", stage, "--cpu", cpus, "--name", name)

    assert emit("lw") == emit("lw", "generic")
    parts = emit("kernels").split("\n// -----\n\n")
    assert parts == [emit("kernels", cpu, "m_" + cpu.replace("-", "_")) for cpu in THREE.split(",")]
    Path("m.s").write_text(emit("asm"))
    call(LLVM / "llvm-mc", "-triple=aarch64", "-mattr=+all", "-filetype=obj", "m.s", "-o", "m.o")
    assert "T m_neoverse_v2_run" in call(LLVM / "llvm-nm", "m.o")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("check --cpu generic,", "the list of CPUs 'generic,' has an empty name"),
        ("check --cpu generic,cortex-a55,generic", "the list of CPUs has 'generic' twice"),
        ("check --cpu generic,cortex_a55", "the nearest name is 'cortex-a55'"),
        ("verify --variant cortex-a55", "there is no variant 'cortex-a55'; --cpu has generic"),
        (
            f"verify --cpu {THREE} --variant x --self-test t.c",
            "has generic, cortex-a55, neoverse-v2",
        ),
        (f"bench --cpu {THREE}", "choose one with --variant, or a core with --core"),
        ("bench --core cortex-a53,cortex-a55", "--core takes one core"),
        ("bench --cpu cortex-a55,neoverse-v2 --core cortex-a53", "cannot run on cortex-a53"),
    ],
)
def test_refusals(arguments, message):
    assert message in refuse(*arguments.split(), DEMO)


@pytest.mark.skipif(platform.machine() == "aarch64", reason="this host takes a list")
def test_a_list_needs_aarch64():
    assert "needs an AArch64 target" in refuse("check", DEMO, "--target=host", "--cpu", THREE)
