"""Models in shared libraries: those that `compile` links, and those that users do."""

import ctypes
import os
import platform
import shutil
from pathlib import Path

import numpy as np
import pytest
from checked_call import INPUTS, Platform
from harness import LLVM, ROOT, call, refuse, succeed

DEMO = ROOT / "examples/demo/model.mlir"
NATIVE = platform.machine() == "aarch64"
QEMU = ["qemu-aarch64", *([] if NATIVE else ["-L", "/usr/aarch64-linux-gnu"])]
NO_PIE = ["-fno-pie", "-no-pie"]
BESIDE = ["-Wl,-rpath,$ORIGIN", "-L."]
LINKERS = [LLVM / "ld.lld", "aarch64-linux-gnu-ld"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def with_only(folder, *programs) -> dict[str, str]:
    """An environment whose PATH has nothing but `programs`, and whose TMPDIR is empty."""
    for name in ("bin", "tmp"):
        (folder / name).mkdir()
    for program in programs:
        (folder / "bin" / Path(program).name).symlink_to(shutil.which(program))
    return {**os.environ, "PATH": str(folder / "bin"), "TMPDIR": str(folder / "tmp")}


@pytest.mark.parametrize("linker", LINKERS, ids=["lld", "gnu"])
def test_program_runs_with_the_library(folder, linker):
    environment = with_only(folder, linker)
    succeed("compile", DEMO, "-o", "blend.so", env=environment)
    assert not list(folder.glob("tmp/*"))
    headers = call(LLVM / "llvm-readelf", "-hlnW", "blend.so")
    for part in ("DYN (Shared object", "GNU_EH_FRAME", "BTI, PAC, GCS"):
        assert part in headers
    call("aarch64-linux-gnu-gcc", "-I.", DEMO.with_name("main.c"), "./blend.so", "-o", "program")
    assert call(*QEMU, "./program") == "1024 of 1024 results are right\n"

    first = (folder / "blend.so").read_bytes()
    succeed("compile", DEMO, "-o", "blend.so.1.2", env=environment)
    assert (folder / "blend.so.1.2").read_bytes() == first
    assert [path.name for path in folder.glob("*.h")] == ["blend.h"]


@pytest.mark.parametrize("linker", LINKERS, ids=["lld", "gnu"])
def test_android_library_names_the_c_library(folder, linker):
    target = "--target=aarch64-linux-android"
    succeed("compile", DEMO, "-o", "m.so", target, env=with_only(folder, linker))
    assert "Shared library: [libc.so]" in call(LLVM / "llvm-readelf", "-d", "m.so")


@pytest.mark.parametrize("flags", [[], ["--cpu=generic"]], ids=["native", "baseline"])
def test_host_library_loads(folder, flags):
    (folder / "m.mlir").write_text("""func.func @main(%x: tensor<9xf16>) -> tensor<9xf16> {
      %y = lw.floor %x : (tensor<9xf16>) -> tensor<9xf16>
      return %y : tensor<9xf16>
    }""")
    succeed("compile", "m.mlir", "-o", "m.so", "--target=host", *flags)
    x, y = np.linspace(-3, 3, 9, dtype=np.float16), np.empty(9, np.float16)
    ctypes.CDLL(folder / "m.so").m_run(x.ctypes, y.ctypes, None)
    assert y.tolist() == np.floor(x).tolist()


def test_refusals(folder):
    environment = with_only(folder)
    assert "needs a linker, and none of ld.lld" in refuse(
        "compile", DEMO, "-o", "m.so", env=environment
    )
    (folder / "bin/ld.lld").write_text("#!/bin/sh\necho out of ink >&2\nexit 1\n")
    (folder / "bin/ld.lld").chmod(0o755)
    assert "ld.lld cannot link the shared library: out of ink" in refuse(
        "compile", DEMO, "-o", "m.so", env=environment
    )
    for output, target in [("m.so", "aarch64-none-elf"), ("m.dylib", "arm64-apple-macos")]:
        assert "Linux and Android only" in refuse("compile", DEMO, "-o", output, "--target", target)
    assert "Linux and Android only" in refuse("compile", DEMO, "-o", "m.dylib")
    assert not [*folder.glob("m.*"), *folder.glob("tmp/*")]


def has_copied_descriptor(program) -> bool:
    relocations = call(LLVM / "llvm-readelf", "-rW", program).splitlines()
    return any("_COPY" in line and "_descriptor" in line for line in relocations)


@pytest.mark.parametrize("flags", [[], NO_PIE], ids=["default", "no-pie"])
def test_checked_call_into_a_host_library(folder, flags):
    succeed("compile", INPUTS / "checked_call.mlir", "-o", "scale.so", "--target=host")
    host = Platform.host()
    host.link(folder, *flags, INPUTS / "checked_call.c", "./scale.so")
    assert not flags or has_copied_descriptor("program")
    assert host.start(folder) == "0 \n"


@pytest.mark.parametrize("hash_style", ["gnu", "sysv"])
@pytest.mark.parametrize("abi", ["abi-1", "abi-2"])
def test_loader_may_copy_a_descriptor_of_any_version(folder, aarch64, abi, hash_style):
    frozen = ROOT / "test/compatibility" / abi
    compiler = ["aarch64-linux-gnu-gcc", f"-Wl,--hash-style={hash_style}"]
    models = [model.stem for model in frozen.glob("*.mlir")]
    for model in models:
        call(*compiler, "-shared", frozen / f"built/{model}.o", "-o", f"lib{model}.so")
    sources = [f"-I{ROOT}/include", f"-I{frozen}/built", frozen / "program.c", aarch64.runtime]
    call(*compiler, *NO_PIE, *sources, *BESIDE, "-lm", *(f"-l{m}" for m in models), "-o", "program")
    assert has_copied_descriptor("program")
    assert call(*QEMU, "./program") == "passed\n"
