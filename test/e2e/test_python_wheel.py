"""Installs the wheel into a clean virtual environment, and uses it from another folder."""

import re
import shutil
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, LLVM, ROOT, call
from lanewise import _native
from tflite_builder import Graph, run_litert

# All that manylinux_2_35, and so Ubuntu 22.04, promises of what the wheel uses.
SYSTEM = re.compile(r"ld-linux.*|lib(c|gcc_s|m|stdc\+\+|z)\.so\.\d")
NEWEST = {
    "GLIBC": (2, 35),
    "GLIBCXX": (3, 4, 30),
    "CXXABI": (1, 3, 13),
    "GCC": (12, 0, 0),
    "ZLIB": (1, 2, 9),
}


def get_packages(venv: Path) -> Path:
    return Path(sysconfig.get_path("platlib", "venv", {"platbase": str(venv)}))


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """Holds the wheel and NumPy, and nothing else."""
    folder = tmp_path_factory.mktemp("venv")
    (wheel,) = BUILD.glob("wheel/*.whl")
    call(sys.executable, "-m", "venv", "--without-pip", folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    call(*pip, "install", "--no-deps", "--no-index", wheel)
    for part in Path(np.__file__).parents[1].glob("numpy*"):
        (get_packages(folder) / part.name).symlink_to(part)
    return folder


@pytest.fixture
def run(venv, tmp_path):
    shutil.copytree(ROOT / "examples/python", tmp_path, dirs_exist_ok=True)
    return lambda name, *words: call(venv / "bin" / name, *words, cwd=tmp_path, env={})


def test_runs_a_tflite_model(run, tmp_path):
    graph = Graph()
    x = graph.input("int8", (1, 4), scale=0.5, zero_point=-3)
    y = graph.tensor("int8", (1, 4), name="y", scale=1 / 256, zero_point=-128)
    graph.op("LOGISTIC", [x], [y])
    (tmp_path / "m.tflite").write_bytes(graph.serialize())
    stored = np.int8([[-9, -3, 0, 4]])
    (expected,) = run_litert(graph.serialize(), [stored])

    np.save(tmp_path / "real.npy", (stored + 3) / 2)
    printed = run("python", "run_model.py", "m.tflite", "real.npy")
    assert printed == f"y {(expected + np.float32(128)) / 256}\n"

    np.save(tmp_path / "x.npy", stored)
    run("lanewise", "run", "m.tflite", "--target", "host", "-i", "x.npy", "-o", "y.npy")
    assert (np.load(tmp_path / "y.npy") == expected).all()


def test_example_finds_motion_and_saves_an_object(run, tmp_path):
    assert run("python", "motion.py").splitlines() == [
        "motion in row 2, column 4",
        "motion in row 2, column 5",
        "wrote motion.o motion.h",
    ]
    assert " T motion_run" in call("aarch64-linux-gnu-nm", tmp_path / "motion.o")


def test_has_the_commands(run):
    version = run("python", "-c", "import lanewise; print(lanewise.__version__)").strip()
    assert run("python", "-m", "lanewise", "--version").startswith(f"lanewise {version} ")
    model = ROOT / "examples/demo/model.mlir"
    assert "linalg.generic" in run("lanewise-opt", "--lw-to-linalg", model)
    assert "subcommand" not in run("lanewise-opt", "--help").lower()


def test_needs_no_more_than_ubuntu_22_04_has(venv):
    package = get_packages(venv) / "lanewise"
    binaries = [*package.rglob("*.so*"), *package.glob("bin/*")]
    own = {path.name for path in binaries}
    for binary in binaries:
        headers = call("objdump", "-p", binary)
        for library in re.findall(r"NEEDED +(\S+)", headers):
            assert library in own or SYSTEM.fullmatch(library), binary
        for folder in re.findall(r"(?:RPATH|RUNPATH) +(\S+)", headers):
            assert re.fullmatch(r"\$ORIGIN[^:]*", folder), binary
        versions = re.findall(r" ([A-Z]+)_([\d.]+)$", headers.split("Version References")[1], re.M)
        assert versions
        for family, version in versions:
            # The wheel holds the libraries of these two.
            if family not in ("LANEWISE", "TURBOJPEG"):
                assert tuple(map(int, version.split("."))) <= NEWEST[family], binary


def test_loads_its_own_libraries_beside_another_llvm(venv, run):
    script = f"""if True:
        import ctypes, numpy
        ctypes.CDLL("{LLVM}/../lib/libMLIR.so", ctypes.RTLD_GLOBAL)
        import lanewise as lw
        x = lw.input("x", 2)
        assert lw.compile(lw.Graph(x, x + 1))(numpy.float32([1, 2])).tolist() == [2, 3]
        print(open("/proc/self/maps").read())"""
    loaded = re.findall(r"/.*lib(?:lanewise|onnx|protobuf).*", run("python", "-c", script))
    assert {Path(path).parent for path in loaded} == {get_packages(venv) / "lanewise/lib"}


def test_libraries_export_only_the_c_api(venv):
    def get_exports(library):
        return set(re.findall(r" [B-Za-z] (\w+)", call("nm", "-D", "--defined-only", library)))

    header = (ROOT / "include/lanewise/compiler.h").read_text()
    types = {"lanewise_diagnostic_handler", "lanewise_node_handler"}
    declared = set(re.findall(r"(lanewise_\w+)\(", header)) - types
    assert get_exports(BUILD / "lib/liblanewise.so") == declared
    bundled = get_exports(get_packages(venv) / "lanewise/lib/liblanewise-bundle.so")
    assert bundled == declared | {"lanewise_main", "lanewise_opt_main"}


def test_stubs_describe_the_extension(venv):
    package = get_packages(venv) / "lanewise"
    assert (package / "py.typed").exists()
    stubs = (package / "_native.pyi").read_text()
    names = [*vars(_native), *vars(_native.Artifact), *vars(_native.Executable)]
    defined = {name for name in names if not name.startswith("__")} | {"__init__", "__call__"}
    described = set(re.findall(r"(?:def|class) (\w+)", stubs)) - {"SupportsDLPack", "__dlpack__"}
    described |= set(re.findall(r"^    (_\w+): ", stubs, re.M))
    assert described == defined
