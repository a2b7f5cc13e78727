"""Outputs are replaced together and repeatably, whatever the paths, the text and the names."""

import contextlib
import html
import json
import os
import re
import resource
import select
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx_models
import pytest
from harness import BUILD, LANEWISE, LLVM, ROOT, call, lanewise, refuse, succeed

DEMO = ROOT / "examples/demo/model.mlir"
COMPILE = ["compile", DEMO, "-o", "out.o"]
EARLIER = {"out.h": b"earlier header", "out.o": b"earlier object"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def contents(folder: Path = Path()) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def place(files: dict[str, bytes]) -> None:
    for name, data in files.items():
        Path(name).write_bytes(data)


@pytest.fixture(scope="module")
def new_pair(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair")
    succeed(*COMPILE, cwd=folder)
    return contents(folder)


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    """Gives the options that run the compiler with the faults of file_faults.c."""
    library = tmp_path_factory.mktemp("faults") / "faults.so"
    call("clang-22", "-shared", "-fPIC", ROOT / "test/e2e/Inputs/file_faults.c", "-o", library)
    return lambda words: {
        "env": os.environ | {"LD_PRELOAD": str(library), "FAULTS": words},
        "start_new_session": True,
    }


@pytest.mark.parametrize("earlier", [EARLIER, {}], ids=["replacing", "fresh"])
@pytest.mark.parametrize(
    ("words", "pattern"),
    [
        ("fsync::fail", "out.h: .*No space left"),
        ("rename:out.h:fail", "out.h: .*No space left"),
        ("rename:out.o:fail", "out.o: .*No space left"),
        ("rename:out.o:fail link::fail", "out.o: .*No space left"),
        ("rename:out.o:kill", "out.o: .*Interrupted"),
    ],
)
def test_failure_leaves_the_earlier_pair(faults, earlier, words, pattern):
    place(earlier)
    assert re.match(pattern, refuse(*COMPILE, **faults(words)))
    assert contents() == earlier


def test_short_write_leaves_the_earlier_pair():
    place(EARLIER)
    message = refuse(
        *COMPILE, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
    )
    assert re.match("out.h: .*File too large", message)
    assert contents() == EARLIER


def test_folder_in_the_way_leaves_the_header():
    place({"out.h": b"earlier"})
    Path("out.o").mkdir()
    assert refuse(*COMPILE) == "out.o: error: cannot write the file: Is a directory\n"
    assert contents() == {"out.h": b"earlier"}


@pytest.mark.parametrize("words", ["fsync::group", "link::group"])
def test_kill_before_the_renames_leaves_the_earlier_pair(faults, words):
    place(EARLIER)
    assert lanewise(*COMPILE, **faults(words)).returncode == -signal.SIGKILL
    assert {k: v for k, v in contents().items() if not k.startswith(".lanewise-")} == EARLIER


@pytest.mark.parametrize("words", ["rename:out.h:group", "rename:out.o:group"])
def test_kill_among_the_renames_leaves_the_new_pair(faults, new_pair, words):
    place(EARLIER)
    assert lanewise(*COMPILE, **faults(words)).returncode == -signal.SIGKILL
    assert contents() == new_pair


def test_file_that_cannot_be_restored_is_kept(faults):
    place(EARLIER)
    message = refuse(*COMPILE, **faults("rename:out.o:fail restore:out.h:fail"))
    kept = re.search("out.h: note: could not be restored; .* are in (.*)", message)
    assert Path(kept[1]).read_bytes() == EARLIER["out.h"]


def test_pair_is_written_where_children_cannot_be_awaited(new_pair):
    place(EARLIER)
    succeed(*COMPILE, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert contents() == new_pair


@pytest.mark.parametrize(
    "model", [DEMO, ROOT / "test/compatibility/lw/written.mlir"], ids=["demo", "ops"]
)
def test_same_input_gives_same_bytes(folder, model):
    """Neither the paths, the locale nor the addresses that the heap gives may show."""
    pairs = []
    for name, environment in [
        ("plain", {}),
        ("un été à 100% 模型", {"LC_ALL": "tr_TR.UTF-8", "MALLOC_MMAP_THRESHOLD_": "512"}),
    ]:
        (folder / name).mkdir()
        source = shutil.copy(model, folder / f"{name}.mlir")
        succeed("compile", source, "-o", f"{name}/out.o", env=os.environ | environment)
        pairs.append(contents(folder / name))
    assert set(pairs[0]) == {"out.o", "out.h"}
    assert pairs[0] == pairs[1]


@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["plain", "mark"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_text_from_other_editors(folder, new_pair, mark, newline):
    model = folder / "mé and 100%.mlir"
    model.write_text(f"{mark}// é {'(' * 300}\n{DEMO.read_text()}", newline=newline)
    succeed("compile", model, "-o", "out.o")
    assert new_pair.items() <= contents().items()
    assert call(BUILD / "bin/lanewise-opt", model) == call(BUILD / "bin/lanewise-opt", DEMO)
    model.write_text(f"{mark}\n\n  lw.nothing\n", newline=newline)
    assert refuse("check", model).startswith(f"{model}:3:3: error: ")


def test_lone_carriage_returns_keep_the_names(folder):
    (folder / "m.mlir").write_text(DEMO.read_text(), newline="\r")
    assert "input      left: " in succeed("check", "m.mlir")


def test_utf16_is_named(folder):
    (folder / "m.mlir").write_text(DEMO.read_text(), encoding="utf-16")
    assert "the text is UTF-16; save it as UTF-8" in refuse("check", "m.mlir")


def test_model_from_a_pipe(folder, new_pair):
    (folder / "pipe.mlir").symlink_to("/dev/stdin")
    succeed("compile", "pipe.mlir", "-o", "out.o", input=DEMO.read_text())
    assert (folder / "out.o").read_bytes() == new_pair["out.o"]


NAMES = ["a/b:0", "int", "*/ #error", "</script><script>", "a,b", "a", 'é"\\', "%s{0}", "x=1"]


@pytest.fixture
def named_model(folder):
    """A chain of pools, whose tensors and nodes have the names of `NAMES`."""
    nodes = [
        f"t{i + 1} = MaxPool <kernel_shape = [3], pads = [1, 1]> (t{i})"
        for i in range(len(NAMES) - 1)
    ]
    model = onnx_models.build("\n".join(nodes), "float[1, 1, 32] t0", outputs="t1")
    graph = model.graph
    graph.input[0].name, graph.output[0].name = NAMES[0], NAMES[-1]
    for node, source, result in zip(graph.node, NAMES, NAMES[1:], strict=False):
        node.input[0], node.output[0], node.name = source, result, result
    return onnx_models.save(model, folder)


def test_names_on_the_command_line(named_model):
    x = np.arange(32, dtype=np.float32).reshape(1, 1, 32)
    np.save("x.npy", x)
    files = [word for i, name in enumerate(NAMES[1:]) for word in ("-o", f"{name}={i}.npy")]
    cut = ["--outputs", ",".join(NAMES[1:4]), "--outputs", "a,b", "--outputs", ",".join(NAMES[5:])]
    succeed("run", named_model, "--target", "host", *cut, "-i", "a/b:0=x.npy", *files)
    for i in range(len(NAMES) - 1):
        np.testing.assert_array_equal(np.load(f"{i}.npy"), np.minimum(x + i + 1, 31))
    assert "input      a,b: " in succeed("check", named_model, "--inputs", "a,b")
    assert "has no tensor 'c'" in refuse("check", named_model, "--outputs", "int,c,a")


def test_names_in_symbols_and_headers(named_model):
    cut = [word for name in NAMES[1:] for word in ("--outputs", name)]
    succeed("compile", named_model, *cut, "-o", "m.o")
    symbols = call(LLVM / "llvm-nm", "-j", "m.o").split("\n")[:-1]
    assert all(re.fullmatch(r"[\w.$]+", symbol, re.ASCII) for symbol in symbols), symbols
    call("clang-22", "-std=c11", "-Wall", "-Werror", "-pedantic", "-fsyntax-only", "m.h")
    assert all(name.encode() + b"\0" in Path("m.o").read_bytes() for name in NAMES)
    succeed("compile", named_model, *cut, "--emit", "asm", "-o", "m.s")
    call("clang-22", "--target=aarch64-linux-gnu", "-c", "m.s", "-o", "again.o")


def test_names_in_reports_and_pages(named_model):
    report = json.loads(succeed("bench", named_model, "--no-fusion", "--json", "--html", "p.html"))
    assert all(json.dumps(name) in json.dumps(report) for name in NAMES[1:])
    page = Path("p.html").read_text()
    assert "<script" not in page
    assert all(name in html.unescape(page) for name in NAMES[1:])


def test_a_report_that_cannot_be_written():
    command = [LANEWISE, "check", ROOT / "examples/demo/model.mlir"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert "error: cannot write the report: No space left on device" in done.stderr


def find_children(parent: int) -> list[int]:
    children = []
    for status in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            if f"\nPPid:\t{parent}\n" in status.read_text():
                children.append(int(status.parent.name))
    return children


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


@pytest.mark.parametrize("target", ["aarch64-linux-gnu", "host"])
@pytest.mark.parametrize("cause", [signal.SIGTERM, signal.SIGKILL], ids=["term", "kill"])
def test_killed_run_leaves_nothing_behind(folder, target, cause):
    square = "tensor<4096x4096xf32>"
    Path("slow.mlir").write_text(f"""func.func @main(%x: tensor<4096xf32>) -> {square} {{
      %a = lw.broadcast %x : (tensor<4096xf32>) -> {square}
      %y = lw.matmul %a, %a : ({square}, {square}) -> {square}
      return %y : {square}
    }}""")
    np.save("x.npy", np.ones(4096, np.float32))
    before = contents()
    command = [LANEWISE, "run", "slow.mlir", "-i", "x.npy", "-o", "y.npy", "--target", target]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(folder)}) as run:
        child = os.pidfd_open(wait_for(lambda: find_children(run.pid))[0])
        time.sleep(0.1)
        run.send_signal(cause)
    # The model alone would take many seconds more.
    has_ended = bool(select.select([child], [], [], 2)[0])
    if not has_ended:
        signal.pidfd_send_signal(child, signal.SIGKILL)
    os.close(child)
    assert has_ended
    assert contents() == before
