"""Loads saved objects, and keeps compiled ones in a cache."""

import os
import pickle
import platform
import pwd
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lanewise as lw
import numpy as np
import onnx
import onnx_models
import pytest
from harness import LLVM, ROOT, call, succeed
from numpy.testing import assert_array_equal

X = np.arange(-3, 3, dtype=np.float32).reshape(2, 3)
SCALE = onnx_models.build("y = Mul (x, w)", {"x": X}, {"w": X})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    path = tmp_path_factory.mktemp("object") / "m.o"
    lw.compile(SCALE).save(path, target="host")
    return path.read_bytes()


def test_loads_what_the_command_wrote_with_its_counts_and_open_sizes():
    path = onnx_models.save(onnx_models.build("y = NonZero (x)", "float[N, 3] x"), Path())
    succeed("compile", path, "--shape=x=?x3", "--target=host", "--threads", "-o", "m.o")
    model = pickle.loads(pickle.dumps(lw.load("m.o", threads=2)))
    for rows in (1, 2):
        assert_array_equal(model(X[:rows]), np.nonzero(X[:rows]))
    with pytest.raises(ValueError, match="only code"):
        model.save("again.o")


def test_a_loaded_model_has_state():
    source = onnx_models.build("y = Add (x, s) t = Identity (y)", {"x": X, "s": X}, outputs="y, t")
    lw.compile(source, states={"s": "t"}).save("m.o", target="host")
    model = lw.load("m.o")
    model(X)
    assert_array_equal(model(X), 2 * X)


def expect_refusal(code: bytes, message: str) -> None:
    Path("bad.o").write_bytes(code)
    with pytest.raises(lw.CompileError, match=message):
        lw.load("bad.o")


def test_refuses_what_is_no_whole_model(code):
    expect_refusal(b"", "no ELF object")
    expect_refusal(code[:-100], "the object is damaged")
    for text, message in [("int x;", "holds no model"), ("int f(); int g() {return f();}", "'f'")]:
        call("cc", "-xc", "-c", "-", "-o", "c.o", input=text)
        expect_refusal(Path("c.o").read_bytes(), message)


def test_refuses_code_for_another_machine(code):
    other = "x86_64" if platform.machine() == "aarch64" else "aarch64"
    succeed("compile", ROOT / "examples/demo/model.mlir", f"--target={other}-linux-gnu", "-o=m.o")
    expect_refusal(Path("m.o").read_bytes(), f"the object is for {other}, but this machine")

    Path("m.o").write_bytes(code)
    call(LLVM / "llvm-objcopy", "--dump-section", ".rodata=data", "m.o")
    offset = int(call(LLVM / "llvm-nm", "m.o").split(" R m_descriptor")[0][-16:], 16)
    start = code.index(Path("data").read_bytes()) + offset
    for field, message in [(0, "newer|version"), (12, "which this CPU lacks")]:
        expect_refusal(code[: start + field] + b"\xff" * 4 + code[start + field + 4 :], message)


def test_another_process_compiles_nothing(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path.cwd()))
    assert_array_equal(lw.compile(onnx_models.save(SCALE, Path()), cache=True)(X), X * X)
    assert len(list(Path("lanewise").iterdir())) == 1
    program = """import lanewise as lw, numpy
del lw._native.compile
print(lw.compile("model.onnx", cache=True)(numpy.full((2, 3), 2, "f")).tolist())"""
    assert call(sys.executable, "-c", program) == f"{(2 * X).tolist()}\n"


def test_the_cache_tells_models_options_and_external_data_apart():
    assert_array_equal(lw.compile(SCALE, cache="c")(X), X * X)
    assert_array_equal(lw.compile(SCALE, constants={"x": 2 * X}, cache="c")(), 2 * X * X)
    source = onnx_models.build("y = Mul (x, w)", {"x": X}, {"w": X})
    onnx.save(source, "m.onnx", save_as_external_data=True, size_threshold=0, location="w")
    for weights in (X, -X, X):
        weights.tofile("w")
        assert_array_equal(lw.compile("m.onnx", cache="c")(X), X * weights)
    assert len(list(Path("c").iterdir())) == 4


def test_a_damaged_or_unwritable_cache_does_no_harm():
    lw.compile(SCALE, cache="c")
    (entry,) = Path("c").iterdir()
    whole = entry.read_bytes()
    entry.write_bytes(whole[:150] + bytes(50) + whole[200:])
    assert_array_equal(lw.compile(SCALE, cache="c")(X), X * X)
    assert entry.read_bytes() == whole
    with pytest.warns(UserWarning, match="cannot be cached"):
        assert_array_equal(lw.compile(SCALE, cache=entry)(X), X * X)


def save_with_external_data(location: str) -> None:
    source = onnx_models.build("y = Mul (x, w)", {"x": X}, {"w": X})
    onnx.save(source, "m.onnx", save_as_external_data=True, size_threshold=0, location=location)


@pytest.mark.parametrize("location", ["w", "é =\n" * 40])
@pytest.mark.parametrize("read", [Path, Path.read_bytes])
def test_a_hit_with_external_data_runs_no_compiler(monkeypatch, location, read):
    save_with_external_data(location)
    for weights in (-X, X):
        weights.tofile(location)
        assert_array_equal(lw.compile(read(Path("m.onnx")), cache="c")(X), X * weights)
    monkeypatch.delattr(lw._native, "compile")
    assert_array_equal(lw.compile(read(Path("m.onnx")), cache="c")(X), X * X)


def test_a_model_is_not_saved_with_other_weights_than_it_ran_with():
    save_with_external_data("w")
    model = lw.compile("m.onnx")
    with pytest.raises(ValueError, match="is the model"):
        model.save("w")
    (-X).tofile("w")
    for use in (lambda: model.save("m.o"), lambda: pickle.loads(pickle.dumps(model))):
        with pytest.raises(lw.Error, match="w has changed since the model was read"):
            use()


def test_weights_that_change_during_a_compile_are_not_cached(monkeypatch):
    save_with_external_data("w")
    original = lw._native.compile
    monkeypatch.setattr(lw._native, "compile", lambda *given: (-X).tofile("w") or original(*given))
    with pytest.raises(lw.Error, match="has changed"):
        lw.compile("m.onnx", cache="c")
    assert not Path("c").exists()


def test_the_cache_knows_a_compiler_by_its_build_id(monkeypatch):
    Path("lib").mkdir()
    library = Path("lib/liblanewise-bundle.so")
    monkeypatch.setattr(lw._native, "__file__", "_native.so")
    for build, time, entries in [("aa", 1, 1), ("aa", 2, 1), ("bb", 2, 2)]:
        call("cc", "-shared", f"-Wl,--build-id=0x{build * 20}", "-xc", "-", "-o", library, input="")
        os.utime(library, (time, time))
        lw.compile(SCALE, cache="c")
        assert len(list(Path("c").iterdir())) == entries


def test_where_the_cache_lies(monkeypatch):
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    lw.compile(SCALE, cache="~/c")
    lw.compile(SCALE, cache=True)
    assert sorted(map(str, Path().glob("*/*"))) == ["home/.cache", "home/c"]
    with pytest.raises(TypeError, match="cache must be a bool or the path"):
        lw.compile(SCALE, cache=1)

    # As in a container that runs under an arbitrary user ID.
    monkeypatch.delenv("HOME")
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    with pytest.warns(UserWarning, match="cannot be cached"):
        assert_array_equal(lw.compile(SCALE, cache=True)(X), X * X)


def test_processes_fill_one_cache_at_once():
    onnx_models.save(SCALE, Path())
    program = """import lanewise as lw, numpy
print(lw.compile("model.onnx", cache="a/b")(numpy.full((2, 3), 2, "f")).tolist())"""
    with ThreadPoolExecutor(3) as pool:
        printed = set(pool.map(lambda _: call(sys.executable, "-Werror", "-c", program), range(3)))
    assert printed == {f"{(2 * X).tolist()}\n"} and len(list(Path("a/b").iterdir())) == 1
