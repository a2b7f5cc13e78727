"""Installs the build, moves the install, and uses it from outside the checkout."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, LLVM, ROOT, call, succeed

TOOLCHAIN = f"-DCMAKE_TOOLCHAIN_FILE={ROOT}/examples/application/aarch64.cmake"
ADD = """
  func.func @main(%x: tensor<4xi32>) -> tensor<4xi32> {
    %k = lw.constant dense<AMOUNT> : tensor<4xi32>
    %y = lw.add %x, %k : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    return %y : tensor<4xi32>
  }"""
MAIN = """
  #include "add.h"
  #include "lanewise/runtime.h"
  #include <stdio.h>
  int main(void) {
    int32_t x[4] = {1, 2, 3, 4}, y[4];
    add_run(x, y, 0);
    printf("%s %d\\n", lanewise_model_name(&add_descriptor), (int)y[3]);
  }"""


def install(folder: Path, *flags: str) -> Path:
    call("cmake", "--install", BUILD, "--prefix", folder / "first", *flags)
    return (folder / "first").rename(folder / "moved é")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """What an application needs, and no more."""
    return install(tmp_path_factory.mktemp("install"), "--component", "Application")


def build(source: Path, prefix: Path, *flags: str, generator: str = "Ninja") -> Path:
    folder = source / "build"
    call(
        "cmake",
        "-S",
        source,
        "-B",
        folder,
        "-G",
        generator,
        f"-DCMAKE_PREFIX_PATH={prefix}",
        *flags,
    )
    call("cmake", "--build", folder)
    return folder


def write_project(folder: Path, commands: str, language: str = "C") -> None:
    (folder / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.20)\nproject(Test {language})\n"
        f"find_package(Lanewise REQUIRED)\n{commands}"
    )
    (folder / "add.mlir").write_text(ADD.replace("AMOUNT", "10"))
    (folder / ("main.c" if language == "C" else "main.cpp")).write_text(MAIN)


@pytest.mark.parametrize("cross", [False, True], ids=["native-dlpack", "aarch64"])
def test_application_example(cross, prefix, tmp_path):
    source = shutil.copytree(ROOT / "examples/application", tmp_path / "my application")
    flags = ["-DCMAKE_C_FLAGS=-Wall -Wextra -Werror"]
    flags += [TOOLCHAIN if cross else "-DCAMERA_SPEAKS_DLPACK=ON"]
    folder = build(source, prefix, *flags)
    assert not re.search("MLIR|CMAKE_CXX_COMPILER", (folder / "CMakeCache.txt").read_text())
    printed = call(*["qemu-aarch64"] * cross, folder / "camera", "trace.json", cwd=tmp_path)
    assert printed == "peaks: red 159, green 119, blue 42\n"
    assert "halve" in json.dumps(json.loads((tmp_path / "trace.json").read_text()))


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_rebuilds_when_the_model_changes(generator, prefix, tmp_path):
    """The project is C++ only, and adds the model from another directory than its target's."""
    commands = "add_executable(main main.cpp)\ntarget_link_libraries(main m)\nadd_subdirectory(sub)"
    write_project(tmp_path, commands, "CXX")
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/CMakeLists.txt").write_text(
        "find_package(Lanewise REQUIRED)\nlanewise_add_model(main MODEL ../add.mlir)"
    )
    folder = build(tmp_path, prefix, generator=generator)
    assert call(folder / "main") == "add 14\n"
    assert "Compiling model" not in call("cmake", "--build", folder)
    (tmp_path / "add.mlir").write_text(ADD.replace("AMOUNT", "20"))
    call("cmake", "--build", folder)
    assert call(folder / "main") == "add 24\n"


def test_a_chain_is_rebuilt_when_any_of_its_models_changes(prefix, tmp_path):
    commands = "add_executable(main main.c)\nlanewise_add_model(main MODEL add.mlir more.mlir)"
    write_project(tmp_path, commands)
    for amount in (100, 200):
        (tmp_path / "more.mlir").write_text(ADD.replace("AMOUNT", str(amount)))
        assert call(build(tmp_path, prefix) / "main") == f"add {amount + 14}\n"


def test_bare_metal(prefix, tmp_path):
    """The triple and the core come from the toolchain, and the runtime has no hosted part."""
    write_project(tmp_path, "lanewise_add_model(add MODEL add.mlir)")
    folder = build(
        tmp_path,
        tmp_path / "nowhere",
        f"-DLanewise_DIR={prefix}/lib/cmake/Lanewise",
        "-DCMAKE_SYSTEM_NAME=Generic",
        "-DCMAKE_FIND_ROOT_PATH=/nowhere",
        "-DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY",
        "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc",
        "-DCMAKE_C_FLAGS=-ffreestanding -mcpu=cortex-a55+crypto",
    )
    commands = call("ninja", "-C", folder, "-t", "commands", "add", "LanewiseRuntime")
    assert "--target aarch64-none-elf --cpu cortex-a55" in commands
    assert "tensor.c" in commands and "hosted" not in commands
    assert " T add_run" in call(LLVM / "llvm-nm", folder / "libadd.a")


@pytest.mark.parametrize(
    "triple",
    "arm64-apple-macos arm64-apple-ios arm64-apple-ios-simulator aarch64-windows-msvc"
    " aarch64-windows-gnu x86_64-linux-android x86_64-linux-gnu arm64-apple-tvos".split(),
)
def test_triple_comes_from_the_c_compiler(prefix, tmp_path, triple):
    write_project(tmp_path, "lanewise_add_model(add MODEL add.mlir)")
    flags = ["-DCMAKE_SYSTEM_NAME=Generic", "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY"]
    flags += ["-DCMAKE_C_COMPILER=clang-22", f"-DCMAKE_C_FLAGS=--target={triple}"]
    command = ["cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", *flags]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    if "tvos" in triple:
        assert "none of Lanewise's targets" in " ".join(done.stderr.split())
    else:
        assert done.returncode == 0, done.stderr
        assert f"for {triple}\n" in (tmp_path / "build/build.ninja").read_text()


def test_several_cpus(prefix, tmp_path):
    commands = "lanewise_add_model(add MODEL add.mlir CPU generic cortex-a55 OPTIONS --threads)"
    write_project(tmp_path, commands)
    symbols = call(LLVM / "llvm-nm", build(tmp_path, prefix, TOOLCHAIN) / "libadd.a")
    assert " T add_generic_run" in symbols and " T add_cortex_a55_run" in symbols


def test_mistakes_stop_the_configuration(prefix, tmp_path):
    twice = "lanewise_add_model(add MODEL add.mlir)\n"
    for commands, flags, message in [
        ("lanewise_add_model(add)", "", "MODEL must name a file"),
        ("lanewise_add_model(add add.mlir)", "", "unknown arguments: add.mlir"),
        (twice * 2, "", "add already has a model named add"),
        (twice, "-mbig-endian", "compiles for none of Lanewise's targets"),
        ("find_package(Lanewise REQUIRED COMPONENTS Compiler)", "", "Lanewise_FOUND to FALSE"),
    ]:
        write_project(tmp_path, commands)
        options = [TOOLCHAIN, f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_C_FLAGS={flags}"]
        done = subprocess.run(
            ["cmake", "-B", "build", *options], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 1 and message in " ".join(done.stderr.split()), done.stderr


def test_pkg_config_and_a_static_library(prefix, tmp_path):
    write_project(tmp_path, "")
    compile = ["compile", "add.mlir", "--target", "host", "--name", "add", "-o", "libadd.a"]
    call(prefix / "bin/lanewise", *compile, cwd=tmp_path)
    (tmp_path / "libadd.h").rename(tmp_path / "add.h")
    # pkg-config escapes each byte of an accent by itself.
    (tmp_path / "prefix").symlink_to(prefix)
    search = os.environ | {"PKG_CONFIG_PATH": f"{tmp_path}/prefix/lib/pkgconfig"}
    flags = shlex.split(call("pkg-config", "--cflags", "--libs", "lanewise-runtime", env=search))
    call("cc", "main.c", "-L.", "-ladd", *flags, "-o", "main", cwd=tmp_path)
    assert call(tmp_path / "main") == "add 14\n"


@pytest.mark.parametrize("target", ["aarch64-linux-gnu", "arm64-apple-macos"])
def test_archive_holds_the_object_and_an_index(target, tmp_path):
    write_project(tmp_path, "")
    for output in ("add.o", "add.a"):
        succeed("compile", "add.mlir", "--target", target, "-o", output, cwd=tmp_path)
    archive = (tmp_path / "add.a").read_bytes()
    assert (tmp_path / "add.o").read_bytes() in archive
    assert (b"__.SYMDEF" in archive) == ("apple" in target)
    assert "add_run in add.o" in call(LLVM / "llvm-nm", "--print-armap", tmp_path / "add.a")


def test_compiler_example(tmp_path):
    prefix = install(tmp_path)
    for file in [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]:
        assert not re.search(f"{re.escape(str(ROOT))}/|{re.escape(str(BUILD))}/", file.read_text())
    source = shutil.copytree(ROOT / "examples/compiler", tmp_path / "compiler")
    frozen = ROOT / "test/compatibility"
    with (source / "CMakeLists.txt").open("a") as project:
        project.write(f'add_subdirectory("{frozen}/libraries-1" frozen)\n')
        project.write(f'add_subdirectory("{frozen}/cycles-1" cycles)\n')
    folder = build(source, prefix, "-DCMAKE_CXX_COMPILER=clang++-22")
    assert call(folder / "frozen/program", cwd=tmp_path) == "passed\n"
    assert call(folder / "cycles/cycles") == "passed\n"

    done = subprocess.run(
        [folder / "host-compiler", source / "mixed.mlir"], capture_output=True, text=True
    )
    assert re.findall("remark: (.*)", done.stderr) == ["left 'scf.for'", "left 'func.call'"]
    assert re.search(r"llvm.fadd .* vector<4xf32>", done.stdout)
    assert "arith.addf" not in call(LLVM / "mlir-opt", input=done.stdout)

    assert re.fullmatch(
        r"an object of \d+ bytes\nline 2: 'lw.abs' op gives shape .*\n",
        call(folder / "from-memory"),
    )
    plugin = f"--load-dialect-plugin={prefix}/lib/LanewisePlugin.so"
    assert "lw.mul" in call(LLVM / "mlir-opt", plugin, source / "mixed.mlir")
