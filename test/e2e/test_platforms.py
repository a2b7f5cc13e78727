"""Objects for iOS, Windows and x86-64 link. Those for x86-64 Linux also run."""

import platform
import re
from pathlib import Path

import pytest
from harness import LLVM, ROOT, call, succeed

DEMO = ROOT / "examples/demo/model.mlir"
CPUS = "generic,cortex-a76,neoverse-v2"
RUNTIME = sorted(ROOT.glob("lib/Runtime/*.c"))
# What an application and the system's libraries would bring.
PROGRAM = """#include "lanewise/runtime.h"
  #include "m.h"
  void *memcpy(void *to, const void *from, size_t size) { return to; }
  void *memmove(void *to, const void *from, size_t size) { return to; }
  void *memset(void *to, int byte, size_t size) { return to; }
  void bzero(void *to, size_t size) {}
  int sysctlbyname(const char *name, void *value, size_t *size, void *set, size_t n) { return 0; }
  int main(void) {
    m_run(0, 0, 0, 0);
    return lanewise_invoke(&m_descriptor, 0, 0, 0, 0, 0);
  }"""
FLOATS = """!t = tensor<5x6xf32>
  func.func @main(%x: !t, %w: tensor<6x6xf32>) -> tensor<5x6xf16> {
    %m = lw.matmul %x, %w : (!t, tensor<6x6xf32>) -> !t
    %e = lw.exp %m : (!t) -> !t
    %f = lw.floor %e : (!t) -> !t
    %y = lw.cast %f : (!t) -> tensor<5x6xf16>
    return %y : tensor<5x6xf16>
  }"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def build_objects(triple: str) -> list[Path]:
    """The program and the runtime, without the system's headers."""
    Path("main.c").write_text(PROGRAM)
    flags = [f"--target={triple}", "-ffreestanding", "-fPIC" if "linux" in triple else "-g0"]
    flags += ["-fno-stack-protector", "-Wall", "-Werror", "-I.", f"-I{ROOT}/include"]
    call("clang-22", *flags, "-c", "main.c", *RUNTIME)
    return [Path(source.stem + ".o") for source in [Path("main.c"), *RUNTIME]]


@pytest.mark.parametrize(
    ("triple", "system", "version"),
    [
        ("arm64-apple-ios17.2", "ios", "17.2"),
        ("arm64-apple-ios-simulator", "ios-simulator", "14.0"),
    ],
)
def test_ios(triple, system, version):
    """The linker refuses an object for another of Apple's systems, or for a later version."""
    succeed("compile", DEMO, "-o", "m.a", "--target", triple, "--cpu", CPUS, "--threads")
    assert f"minos {version}\n" in call(LLVM / "llvm-otool", "-l", "m.a")
    flags = ["-arch", "arm64", "-platform_version", system, version, version, "-fatal_warnings"]
    call(LLVM / "ld64.lld", *flags, *build_objects(triple), "m.a", "-o", "program")
    assert " T _m_cortex_a76_run" in call(LLVM / "llvm-nm", "program")


@pytest.mark.parametrize("triple", ["aarch64-windows-msvc", "aarch64-windows-gnu"])
def test_windows(triple):
    succeed("compile", DEMO, "-o", "m.lib", "--target", triple, "--cpu", CPUS, "--no-fusion")
    Path("k.def").write_text("LIBRARY kernel32.dll\nEXPORTS\nIsProcessorFeaturePresent\n__chkstk")
    call(LLVM / "llvm-dlltool", "-m", "arm64", "-d", "k.def", "-l", "k.lib")
    flags = ["/entry:main", "/subsystem:console", "/nodefaultlib", "/WX", "/out:program.exe"]
    call(LLVM / "lld-link", *flags, *build_objects(triple), "m.lib", "k.lib")
    assert "IMAGE_FILE_MACHINE_ARM64" in call(LLVM / "llvm-readobj", "-h", "program.exe")
    assert "Function: m_choose_variant" in call(LLVM / "llvm-readobj", "--unwind", "m.lib")
    # Windows keeps the thread's block in that register.
    assert not re.search(r"\b[xw]18\b", call(LLVM / "llvm-objdump", "-d", "m.lib"))


@pytest.mark.parametrize(
    ("triple", "macro", "system"),
    [
        (
            "arm64-apple-ios",
            "-D__APPLE__ -D__ENVIRONMENT_IPHONE_OS_VERSION_MIN_REQUIRED__",
            """int sysctlbyname(const char *name, int *value) {
              if (strncmp(name, "hw.optional.arm.FEAT_", 21) || age == 0) return -1;
              *value = age == 2 || strcmp(name + 21, "I8MM");
              return 0;
            }""",
        ),
        (
            "aarch64-windows-msvc",
            "-D_WIN32 -D__declspec(x)=",
            """int IsProcessorFeaturePresent(unsigned feature) {
              return (feature == 43 && age > 0) || (feature == 66 && age > 1);
            }""",
        ),
    ],
    ids=["ios", "windows"],
)
def test_the_system_is_asked_for_features(triple, macro, system):
    """The code is moved to Linux, beside a stand-in for the system."""
    flags = ["--name", "m", "--target", triple, "--cpu", CPUS, "--emit", "llvm"]
    Path("m.ll").write_text(re.sub(r"(?m)^target .*", "", succeed("compile", DEMO, *flags)))
    call(LLVM / "llc", "-O0", "-mtriple=aarch64-linux-gnu", "-filetype=obj", "m.ll", "-o", "m.o")
    flags = ["-U__linux__", *macro.split(), "-ffreestanding", f"-I{ROOT}/include", "-c"]
    call("aarch64-linux-gnu-gcc", *flags, ROOT / "lib/Runtime/machine.c")
    Path("main.c").write_text(f"""#include <stdio.h>
      #include <string.h>
      int m_choose_variant(void), lanewise_get_cpu_features(void), age;
      {system}
      int main(void) {{
        for (; age < 3; ++age) printf("%d:%d ", m_choose_variant(), lanewise_get_cpu_features());
      }}""")
    call("aarch64-linux-gnu-gcc", "-static", "main.c", "m.o", "machine.o", "-o", "program")
    assert call("qemu-aarch64", "program") == "0:0 1:7 2:15 "


def test_android_emulator():
    succeed("compile", DEMO, "-o", "m.o", "--target", "x86_64-linux-android24")
    objects = build_objects("x86_64-linux-android24")
    flags = ["-shared", "-z", "text", "-z", "defs", "--fatal-warnings"]
    call(LLVM / "ld.lld", *flags, *objects, "m.o", "-o", "m.so")
    assert "X86-64" in call(LLVM / "llvm-readelf", "-h", "m.so")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="links with this machine's compiler")
@pytest.mark.parametrize(
    ("triple", "cpu"), [("x86_64-linux-gnu", "Opteron_G1"), ("x86_64-linux-android", "Nehalem")]
)
@pytest.mark.parametrize("model", [DEMO, "floats.mlir"], ids=["quantized", "floats"])
def test_x86_64_runs_on_the_oldest_cpu(triple, cpu, model):
    Path("floats.mlir").write_text(FLOATS)
    succeed("compile", model, "-o", "model.o", "--target", triple)
    succeed("verify", model, "--self-test", "test.c", "--target", triple, "--tolerance", 1e-3)
    call("cc", "test.c", "model.o", "-lm", "-o", "test")
    assert call("qemu-x86_64", "-cpu", cpu, "./test").startswith("PASSED")
