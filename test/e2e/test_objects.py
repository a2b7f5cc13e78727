"""Objects and headers keep the contract, as linkers and C compilers judge it."""

import platform
import re
import resource
import subprocess

import pytest
from checked_call import Platform
from graph import Graph, Quant
from harness import LLVM, ROOT, SANITIZED, call, succeed

DEMO = ROOT / "examples/demo/model.mlir"
ELF_TARGETS = ["aarch64-linux-gnu", "aarch64-linux-android24", "aarch64-none-elf"]
MAC = "arm64-apple-macos"
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic-errors"]
RUNTIME = [f"-I{ROOT}/include", *sorted(ROOT.glob("lib/Runtime/*.c"))]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def build_program(*sources):
    call("aarch64-linux-gnu-gcc", "-std=c11", *STRICT, "-static", "-I.", *sources, "-o", "program")


@pytest.mark.parametrize("triple", [*ELF_TARGETS, MAC])
def test_symbols(triple):
    succeed("compile", DEMO, "-o", "Net.o", "--target", triple)
    symbols = [line.split()[-2:] for line in call(LLVM / "llvm-nm", "Net.o").splitlines()]
    prefix = "_" if triple == MAC else ""
    exported = {name for kind, name in symbols if kind.isupper() and kind != "U"}
    assert exported == {f"{prefix}Net_run", f"{prefix}Net_descriptor"}
    needed = {name.removeprefix(prefix) for kind, name in symbols if kind == "U"}
    assert needed <= {"memcpy", "memmove", "memset"}
    assert not re.search(r"(?i)[._]data|bss", call(LLVM / "llvm-objdump", "-h", "Net.o"))


@pytest.mark.parametrize("triple", ELF_TARGETS)
def test_elf_linkers(triple):
    succeed("compile", DEMO, "-o", "m.o", "--target", triple)
    assert "aarch64 feature: BTI, PAC, GCS" in call(LLVM / "llvm-readelf", "-n", "m.o")
    assert ".note.GNU-stack" in call(LLVM / "llvm-readelf", "-S", "m.o")
    flags = ["-shared", "-z", "text", "-z", "force-bti", "--fatal-warnings"]
    for linker in (LLVM / "ld.lld", "aarch64-linux-gnu-ld"):
        call(linker, *flags, "m.o", "-o", "m.so")


@pytest.mark.parametrize(
    ("triple", "version"), [(MAC, "11.0"), ("aarch64-apple-macosx14.2", "14.2")]
)
def test_mach_o_linker(triple, version):
    succeed("compile", DEMO, "-o", "m.o", "--target", triple)
    commands = call(LLVM / "llvm-otool", "-l", "m.o")
    assert re.search(rf"LC_BUILD_VERSION(.|\n)*platform (1|macos)(.|\n)*minos {version}", commands)
    platform = ["-arch", "arm64", "-platform_version", "macos", version, version]
    flags = ["-dylib", "-fatal_warnings", "-undefined", "dynamic_lookup"]
    call(LLVM / "ld64.lld", *platform, *flags, "m.o", "-o", "m.dylib")


@pytest.mark.parametrize(
    ("cpu", "features"),
    [
        ("", "+neon,+fix-cortex-a53-835769"),
        ("cortex-a72", "+neon,+fix-cortex-a53-835769"),
        ("cortex-a55", "+neon,+rdm,+dotprod,+fullfp16,+disable-ldp,+disable-stp"),
        ("neoverse-n1", "+neon,+rdm,+dotprod,+fullfp16"),
        ("neoverse-v2", "+neon,+rdm,+dotprod,+fullfp16,+i8mm"),
    ],
)
def test_features_and_erratum_fix(cpu, features):
    code = succeed("compile", DEMO, "--emit", "llvm", f"--cpu={cpu}")
    assert set(re.findall(r'"target-features"="(.*?)"', code)) == {features}


def test_attributes_of_a_model_change_nothing(folder):
    text = """module attributes {{{}}} {{
      func.func @main(%a: tensor<4xf32> {{{}}}) -> (tensor<4xf32> {{{}}}) attributes {{{}}} {{
        %r = lw.neg %a : (tensor<4xf32>) -> tensor<4xf32>
        return %r : tensor<4xf32>
      }}
    }}"""
    attributes = [
        'llvm.module_asm = [".globl stray", "stray: ret"]',
        "lwk.sizes = array<i64: -9>",
        "lwk.may_alias = array<i64: 7>",
        "llvm.emit_c_interface",
    ]
    outputs = []
    for fields in ([""] * 4, attributes):
        (folder / "m.mlir").write_text(text.format(*fields))
        succeed("compile", "m.mlir", "-o", "m.o")
        outputs.append([(folder / name).read_bytes() for name in ("m.o", "m.h")])
    assert outputs[0] == outputs[1]


def lone_op(op: str, side: int) -> str:
    def tensor(*shape):
        return f"tensor<{'x'.join(map(str, shape))}x{Quant('i8', 0.05, 3)}>"

    image = tensor(1, side, side, 3)
    text, operands, result = {
        "add": ("lw.add %a, %b", [image, tensor(3)], image),
        "stack": ("lw.stack %a, %b axis = 4", [image, image], tensor(1, side, side, 3, 2)),
        "pool": ("lw.pool average %a window = [3, 3] pads = [1, 1, 1, 1]", [image], image),
    }[op]
    parameters = ", ".join(f"%{name}: {t}" for name, t in zip("ab", operands, strict=False))
    return f"""func.func @main({parameters}) -> {result} {{
      %r = {text} : ({", ".join(operands)}) -> {result}
      return %r : {result}
    }}"""


@pytest.mark.parametrize("op", ["add", "stack", "pool"])
def test_cost_is_independent_of_tensor_size(folder, op):
    sizes, seconds = [], []
    for side in (256, 16384):
        (folder / "m.mlir").write_text(lone_op(op, side))
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        succeed("compile", "m.mlir", "-o", "m.o")
        seconds.append(resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before)
        sizes.append((folder / "m.o").stat().st_size)
        assert "#define m_WORKSPACE_BYTES 0\n" in (folder / "m.h").read_text()
    assert sizes[1] <= 1.2 * sizes[0]
    assert seconds[1] <= 2 * seconds[0] + 0.2


def test_hostile_names_stay_text(folder):
    names = [
        "a/b:0",
        "a_b_0",
        "int",
        "class",
        "*/ #error /*",
        "<script>",
        "??/",
        "\\5C",
        "\\0A#error",
    ]
    names += [
        "workspace",
        "x",
        "x",
        "NULL",
        "EOF",
        "size_t",
        "_Bool",
        "7",
        "é",
        "m_run",
        "\\00",
        "linux",
    ]
    parameters = [f'%p{i}: tensor<f32> {{lw.name = "{name}"}}' for i, name in enumerate(names)]
    (folder / "m.mlir").write_text(
        f"func.func @main({', '.join(parameters)}) -> tensor<f32> {{ return %p0 : tensor<f32> }}"
    )
    succeed("compile", "m.mlir", "-o", "m.o")
    assert "const float *a_b_0,\n" in (folder / "m.h").read_text()
    (folder / "alone.c").write_text('#include "m.h"\n#include "m.h"\n')
    (folder / "after.c").write_text('#include <stdio.h>\n#include "m.h"\n')
    for language in (["-xc", "-std=c11"], ["-xc", "-std=gnu11"], ["-xc++", "-std=c++11"]):
        call("aarch64-linux-gnu-gcc", *language, *STRICT, "-fsyntax-only", "alone.c", "after.c")


def test_demo_program():
    succeed("compile", DEMO, "-o", "blend.o")
    build_program(DEMO.with_name("main.c"), "blend.o")
    assert call("qemu-aarch64", "./program") == "1024 of 1024 results are right\n"


def test_checked_call_on_aarch64(folder):
    inputs = ROOT / "test/e2e/Inputs"
    succeed("compile", inputs / "checked_call.mlir", "-o", "scale.o", "--cpu", "cortex-a55")
    build_program(inputs / "checked_call.c", "scale.o", *RUNTIME)
    assert call("qemu-aarch64", "-cpu", "cortex-a76", "./program") == "0 \n"
    lacking = call("qemu-aarch64", "-cpu", "cortex-a53", "./program")
    assert lacking == "15 the model was compiled for features that this CPU lacks\n"


@pytest.mark.parametrize("bits", [0, 1 << 24, 1 << 22, 3 << 22, 1 << 25])
def test_float_mode_on_aarch64(folder, aarch64, bits):
    succeed("compile", ROOT / "bench/workloads/add-f32-tiny.mlir", "-o", "floats.o")
    succeed("compile", ROOT / "bench/workloads/add-u8-s16.mlir", "-o", "integers.o")
    aarch64.link(folder, ROOT / "test/e2e/Inputs/float_mode.c", "floats.o", "integers.o")
    # Bit 25 only chooses which NaN comes out.
    assert aarch64.start(folder, bits) == ("0 0\n" if bits in (0, 1 << 25) else "16 0\n")


def test_bare_metal():
    flags = ["--target", "aarch64-none-elf", "--cpu", "cortex-a55"]
    succeed("compile", DEMO, "-o", "blend.o", *flags, "--threads", "--profile", "--strided")
    compiler = [
        LLVM / "clang",
        "--target=aarch64-none-elf",
        "-ffreestanding",
        "-nostdlib",
        "-fuse-ld=lld",
        "-O2",
        "-I.",
    ]
    call(*compiler, "blend.o", "-e", "blend_run", "-o", "alone")
    call(*compiler, *STRICT, ROOT / "test/e2e/Inputs/bare_metal.c", "blend.o", *RUNTIME, "-o", "m")
    # The program exits with the status of its call, by Linux's system call.
    call("qemu-aarch64", "-cpu", "cortex-a76", "./m")
    assert subprocess.run(["qemu-aarch64", "-cpu", "cortex-a53", "./m"]).returncode == 15


def test_runtime_is_small_and_needs_no_heap():
    call("aarch64-linux-gnu-gcc", "-O2", "-r", *RUNTIME, "-o", "runtime.o")
    needed = call(LLVM / "llvm-nm", "-uj", "runtime.o").split()
    assert set(needed) <= {"memcpy", "memset", "getauxval"}
    text, data, bss = map(int, call(LLVM / "llvm-size", "runtime.o").split()[6:9])
    assert (text < 16 * 1024, data, bss) == (True, 0, 0)
    hosted = sorted(ROOT.glob("lib/Runtime/hosted/*.c"))
    call("aarch64-linux-gnu-gcc", "-O2", "-r", RUNTIME[0], "runtime.o", *hosted, "-o", "all.o")
    assert int(re.search(r"\.text +(\d+)", call(LLVM / "llvm-size", "-A", "all.o"))[1]) < 16 * 1024


def test_self_test(folder):
    g = Graph()
    for element in ("f16", "f32", "i16"):
        x = g.input(element, (5, 7))
        g.output(g.op("lw.add {}", [x, x], element, x.data))
    model = g.write(folder)
    succeed("verify", model, "--self-test", "test.c")
    succeed("compile", model, "-o", "model.o")
    build_program("test.c", "model.o")
    assert call("qemu-aarch64", "./program").startswith("PASSED: the best of ")

    good = model.read_text()
    for index in range(3):
        model.write_text(good.replace(f"lw.add %in{index}", f"lw.sub %in{index}"))
        succeed("compile", model, "-o", "model.o")
        build_program("test.c", "model.o")
        with pytest.raises(AssertionError, match=f"FAILED: output {index} differs"):
            call("qemu-aarch64", "./program")


def test_workspace_grows_with_open_dimensions():
    inputs = ROOT / "test/e2e/Inputs"
    succeed("compile", inputs / "open_workspace.mlir", "-o", "outer.o", "--no-fusion")
    build_program(inputs / "open_workspace.c", "outer.o", *RUNTIME)
    call("qemu-aarch64", "./program")


@pytest.mark.parametrize(
    ("cpu", "needs", "bits"),
    [
        ("cortex-a72", "no extension", "0x0"),
        ("cortex-a78", "FEAT_RDM, FEAT_DotProd, FEAT_FP16", "0x7"),
        ("oryon-1", "FEAT_RDM, FEAT_DotProd, FEAT_FP16, FEAT_I8MM", "0xf"),
    ],
)
def test_header_lists_the_extensions(folder, cpu, needs, bits):
    succeed("compile", DEMO, "-o", "m.o", "--cpu", cpu)
    listed = f"/* The CPU needs {needs}. */\n#define m_CPU_FEATURES {bits}\n"
    assert listed in (folder / "m.h").read_text()


@pytest.mark.skipif(platform.machine() != "x86_64" or SANITIZED, reason="emulates older x86 CPUs")
@pytest.mark.parametrize(
    ("cpu", "able", "unable"),
    [
        ("nehalem", "Nehalem", "core2duo"),
        ("haswell", "Haswell", "IvyBridge"),
        ("znver4", "", "max"),
    ],
)
def test_checked_call_of_a_host_object(folder, cpu, able, unable):
    inputs = ROOT / "test/e2e/Inputs"
    succeed("compile", inputs / "checked_call.mlir", "-o", "scale.o", "--target=host", "--cpu", cpu)
    Platform.host().link(folder, inputs / "checked_call.c", "scale.o")
    assert not able or call("qemu-x86_64", "-cpu", able, "./program") == "0 \n"
    assert call("qemu-x86_64", "-cpu", unable, "./program").startswith("15 ")


def test_macos_claims_only_the_features_that_it_has(folder):
    """The runtime is built for Linux as if for macOS, beside a stand-in for the system."""
    flags = ["-U__linux__", "-D__APPLE__", "-ffreestanding", "-c", RUNTIME[0]]
    call("aarch64-linux-gnu-gcc", *flags, ROOT / "lib/Runtime/machine.c")
    (folder / "main.c").write_text("""#include "lanewise/descriptor.h"
      #include <string.h>
      static int answer;
      int sysctlbyname(const char *name, int *value) {
        if (answer < 0 || strcmp(name, "hw.optional.arm.FEAT_I8MM")) return -1;
        *value = answer;
        return 0;
      }
      int main(void) {
        for (answer = -1; answer < 2; ++answer)
          if (lanewise_get_cpu_features() != (answer > 0 ? 15u : 7u)) return 1;
      }""")
    build_program(RUNTIME[0], "main.c", "machine.o")
    call("qemu-aarch64", "./program")


@pytest.mark.parametrize("triple", [*ELF_TARGETS, MAC, "host"])
def test_every_function_has_unwind_tables(triple):
    succeed("compile", DEMO, "-o", "m.o", "--target", triple, "--no-fusion", "--threads")
    functions = re.findall(r" [tT] (?!ltmp)", call(LLVM / "llvm-nm", "m.o"))
    if triple == MAC:
        entries = call(LLVM / "llvm-objdump", "--unwind-info", "m.o").count("Entry at offset")
    else:
        entries = call(LLVM / "llvm-dwarfdump", "--eh-frame", "m.o").count(" FDE ")
    assert entries == len(functions) > 3


def test_a_backtrace_passes_through_the_model(folder, aarch64):
    succeed("compile", DEMO, "-o", "blend.o", "--profile")
    aarch64.link(folder, "-funwind-tables", ROOT / "test/e2e/Inputs/backtrace.c", "blend.o")
    assert aarch64.start(folder) == "reached main\n"
