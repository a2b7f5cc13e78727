"""Links a graph into a C program that makes the checked call on views."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from graph import Graph
from harness import BUILD, ROOT, SANITIZED, call, difference, succeed

INPUTS = ROOT / "test/e2e/Inputs"
RUNTIME_SOURCES = sorted(ROOT.glob("lib/Runtime/**/*.c"))


@dataclass(frozen=True)
class Platform:
    """A C compiler with its flags, the runtime that it built, and how to start its programs."""

    target: str
    compiler: tuple[str, ...]
    runtime: Path
    launcher: tuple[str, ...] = ()

    @staticmethod
    def host() -> "Platform":
        compiler = ("clang-22", "-fsanitize=address,undefined") if SANITIZED else ("gcc",)
        return Platform("host", compiler, BUILD / "lib/liblanewise-runtime.a")

    @staticmethod
    def build(folder: Path, target: str, *compiler: str) -> "Platform":
        runtime = folder / "runtime.o"
        flags = [flag for flag in compiler[1:] if flag != "-static"]
        unlinked = ["-r", "-nostdlib", f"-I{ROOT}/include"]
        call(compiler[0], *flags, *unlinked, *RUNTIME_SOURCES, "-o", runtime)
        return Platform(target, compiler, runtime, () if target == "host" else ("qemu-aarch64",))

    def link(self, folder: Path, *sources: object) -> None:
        includes = [f"-I{ROOT}/include", f"-I{folder}"]
        libraries = [self.runtime, "-pthread", "-lm"]
        call(*self.compiler, *includes, *sources, *libraries, "-o", folder / "program")

    def start(self, folder: Path, *arguments: object) -> str:
        return call(*self.launcher, folder / "program", *arguments, cwd=folder)


class ViewCaller:
    """Compiles a graph once, to call it in several ways."""

    def __init__(self, graph: Graph, folder: Path, platform: Platform, *flags: object):
        self.graph, self.folder, self.platform = graph, folder, platform
        output = folder / "model.o"
        succeed("compile", graph.write(folder), "-o", output, "--target", platform.target, *flags)
        self.header = (folder / "model.h").read_text()
        platform.link(folder, INPUTS / "call_on_views.c", output)
        for i, value in enumerate(graph.inputs):
            shape = np.array(value.data.shape, np.int64)
            (folder / f"in{i}.bin").write_bytes(shape.tobytes() + value.data.tobytes())

    def check(self, layout: str, threads: int = 1) -> str:
        """Asserts that every output is as expected, and returns what the program printed."""
        printed = self.platform.start(self.folder, layout, threads)
        for bytes_, (value, tolerance) in zip(self.outputs(), self.graph.outputs, strict=True):
            got = np.frombuffer(bytes_, value.data.dtype).reshape(value.data.shape)
            fault = difference(got, value.data, tolerance)
            assert not fault, f"{layout}: {value.origin}\n  {fault}"
        return printed

    def outputs(self) -> list[bytes]:
        return [(self.folder / f"out{i}.bin").read_bytes() for i in range(len(self.graph.outputs))]
