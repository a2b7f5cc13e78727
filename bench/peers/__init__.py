"""Measures the peers on the same tensors, and with the same cycle model.

Each run is a program that reads the file `inputs`, the inputs' bytes one after another, and
writes `outputs` likewise.
"""

import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ..records import PeerResult
from ..seeded import write_seeded_models, write_seeded_twins
from ..tools import BENCH, CORES, CROSS_CLANG, OLDEST_CORE, Fault, call, in_parallel
from ..workload import Array, Tensors, Workload, list_suite
from .emulator import INSTALLED, count_cycles
from .twins import make_twins

SOURCES = BENCH / "peers"
# Each peer's name in the results, with the versions that install.sh takes.
LABELS = {
    "litert": "litert-2.4.1-xnnpack",
    "armnn": "armnn-23.08-acl-24.11",
    "onnxruntime": "onnxruntime-1.32.0",
    "clang": "clang-O3",
    "fast-math": "clang-O3-ffast-math",
}
PEER_NAMES = list(LABELS)
READERS = {".tflite": ["litert", "armnn"], ".onnx": ["onnxruntime"]}
# As `lanewise bench` sees our code, the buffers are static arrays, and their addresses are in
# registers before the timed call begins.
LOOP_CALLER = """#include <stdio.h>
static _Alignas(64) char {buffers};
void {function}();
int main(void) {{
  FILE *in = fopen("inputs", "rb"), *out = fopen("outputs", "wb");
  {reads}
  __asm__ volatile("hint #125" ::: "memory");
  {function}({arrays});
  {registers}
  __asm__ volatile("hint #126" : {operands} :: "memory");
  {function}({arguments});
  __asm__ volatile("hint #127" ::: "memory");
  return !fwrite(result, sizeof result, 1, out);
}}
"""


@dataclass(frozen=True)
class Run:
    workload: str
    peer: str
    core: str
    # A model for a library, or the C file that has a function named as the workload is.
    source: Path
    tensors: Tensors
    # The peers round in their own ways, and a deep 8-bit model amplifies the differences. A result
    # is wrong if its root mean square error exceeds this share of the output's standard deviation.
    allowed_error: float = 0.05


@cache
def _compile_loops(source: Path, peer: str, core: str) -> Path:
    code = INSTALLED / f"{source.stem}-{peer}-{core}.o"
    flags = ["-O3", f"-mcpu={core}", *(["-ffast-math"] if peer == "fast-math" else [])]
    call(*CROSS_CLANG, *flags, "-c", source, "-o", code)
    return code


def _link_loop(run: Run, inputs: Sequence[Array], result: Array, folder: Path) -> Path:
    sizes = {f"input{i}": x.nbytes for i, x in enumerate(inputs)} | {"result": result.nbytes}
    held = {f"x{i}": name for i, name in enumerate(sizes)}
    caller = LOOP_CALLER.format(
        buffers=", ".join(f"{name}[{size}]" for name, size in sizes.items()),
        function=run.workload.replace("-", "_"),
        reads=" ".join(f"fread({name}, sizeof {name}, 1, in);" for name in list(sizes)[:-1]),
        arrays=", ".join(sizes),
        registers=" ".join(f'register char *{x} __asm__("{x}") = {a};' for x, a in held.items()),
        operands=", ".join(f'"+r"({x})' for x in held),
        arguments=", ".join(held),
    )
    (folder / "main.c").write_text(caller)
    code = _compile_loops(run.source, run.peer, run.core)
    call("aarch64-linux-gnu-gcc", "-O1", "-static", "main.c", code, "-lm", cwd=folder)
    return folder / "a.out"


def _measure(run: Run) -> PeerResult:
    inputs, outputs = (list(map(np.load, f)) for f in (run.tensors.inputs, run.tensors.outputs))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "inputs").write_bytes(b"".join(x.tobytes() for x in inputs))
        command = [INSTALLED / "bin" / run.peer, run.source]
        if run.source.suffix == ".c":
            command = [_link_loop(run, inputs, outputs[0], folder)]
        cycles = count_cycles(command, run.core, folder)
        errors = []
        with (folder / "outputs").open("rb") as file:
            for want in outputs:
                got = np.fromfile(file, want.dtype, want.size).astype(float)
                errors.append(np.sqrt(np.mean((got - want.ravel()) ** 2)))
                if not errors[-1] <= run.allowed_error * want.std(dtype=float):
                    raise Fault("its result is wrong")
    return PeerResult(run.workload, LABELS[run.peer], run.core, cycles, int(not any(errors)))


def _attempt(run: Run) -> PeerResult | None:
    """Returns None if a library lacks an op or gets it wrong. Plain C must not fail."""
    try:
        return _measure(run)
    except Fault as fault:
        if run.source.suffix == ".c":
            raise Fault(f"{run.workload} with {run.peer}: {fault}") from None
        cause = " ".join(str(fault).split())
        print(f"{run.workload}, {run.peer}, {run.core} is left out: {cause}", file=sys.stderr)
        return None


def _list_model_runs(name: str, model: Path, tensors: Tensors, error: float) -> Iterator[Run]:
    for peer in READERS.get(model.suffix, []):
        yield from (Run(name, peer, core, model, tensors, error) for core in CORES)


def _list_op_runs(suite: str, workload: Workload) -> Iterator[Run]:
    folder = INSTALLED / "cases" / workload.name
    folder.mkdir(parents=True, exist_ok=True)
    tensors = workload.prepare_tensors(folder)
    loops = {
        "workloads": [("clang", core) for core in (OLDEST_CORE, *CORES)],
        "kernels": [(peer, core) for peer in ("clang", "fast-math") for core in CORES],
    }
    for peer, core in loops.get(suite, []):
        yield Run(workload.name, peer, core, SOURCES / f"{suite}.c", tensors)
    if suite != "kernels":
        for i, model in enumerate(make_twins(workload.path.read_text())):
            twin = folder / f"twin{i}.tflite"
            twin.write_bytes(model)
            yield from _list_model_runs(workload.name, twin, tensors, Run.allowed_error)


def _list_runs(models: Sequence[Workload], only: str) -> Iterator[Run]:
    for suite in ("workloads", "kernels", "frames"):
        for workload in list_suite(suite):
            if only in workload.name:
                yield from _list_op_runs(suite, workload)
    named = [(model.name, model) for model in [*models, *write_seeded_models()]]
    for name, model in [*named, *write_seeded_twins()]:
        if only in name:
            tensors = Tensors.find(model.path)
            is_float = np.load(tensors.inputs[0]).dtype.kind == "f" and "int8" not in name
            yield from _list_model_runs(name, model.model, tensors, 0.05 if is_float else 0.75)


def measure_peers(peers: Sequence[str], models: Sequence[Workload], only: str) -> list[PeerResult]:
    """Only workloads whose names hold `only` are measured. Of two twins, the faster counts."""
    call(SOURCES / "install.sh", INSTALLED, env=os.environ | {"PYTHON": sys.executable})
    runs = [run for run in _list_runs(models, only) if run.peer in peers]
    for run in runs:  # Beforehand, so that no two threads write one object.
        if run.source.suffix == ".c":
            _compile_loops(run.source, run.peer, run.core)
    results = sorted(filter(None, in_parallel(_attempt, runs)), reverse=True)
    return sorted({(r.workload, r.peer, r.core): r for r in results}.values())
