"""Runs `lanewise bench` on a workload, and checks what the timed call computed."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .records import Result
from .tools import CORES, LANEWISE, OLDEST_CORE, Fault, call
from .workload import Array, Tensors, Workload, agrees


@dataclass(frozen=True)
class Trial:
    suite: str
    workload: Workload
    flags: Sequence[str] = ()
    cores: Sequence[str] = CORES
    # Whether the default build is modelled on each core, instead of one made for it.
    for_any_core: bool = False
    # If given, the error's root mean square may be this share of the result's.
    noise: float = 0

    @property
    def allowed_steps(self) -> float:
        if "fast" not in self.flags:
            return self.workload.tolerance
        # In a graph of several ops, an error of one step may grow in the next op.
        return 2 if self.workload.name.startswith("graph") else 1

    def accepts(self, got: Array, want: Array) -> bool:
        if self.noise:
            return bool(np.linalg.norm(got - want) <= self.noise * np.linalg.norm(want))
        return agrees(got, want, self.workload.tolerance, self.allowed_steps)


def _measure_on(core: str, trial: Trial, tensors: Tensors, scratch: Path) -> Result:
    workload = trial.workload
    is_default_build = trial.for_any_core or core == OLDEST_CORE
    flags = ["--core" if is_default_build else "--cpu", core, *workload.flags, *trial.flags]
    results = [scratch / f"result{i}.npy" for i in range(len(tensors.outputs))]
    files = [f"-i={path}" for path in tensors.inputs] + [f"-o={path}" for path in results]
    report = json.loads(call(LANEWISE, "bench", workload.model, "--json", *flags, *files))

    inputs, outputs = list(map(np.load, tensors.inputs)), list(map(np.load, tensors.outputs))
    for result, want in zip(results, outputs, strict=True):
        if not trial.accepts(np.load(result), want):
            raise Fault(f"{workload.model} gives a wrong result with {' '.join(flags)}")

    total = report["total"]
    return Result(
        trial.suite,
        workload.name,
        core,
        total["cycles"],
        total["stalled_cycles"],
        total["limit_cycles"],
        total["limited_by"],
        sum(x.size for x in inputs),
        report["code_bytes"],
        report["workspace_bytes"],
    )


def measure(trial: Trial) -> list[Result]:
    """One result for each core. No figure comes from code that computed something wrong."""
    with tempfile.TemporaryDirectory() as folder:
        tensors = trial.workload.prepare_tensors(Path(folder))
        return [_measure_on(core, trial, tensors, Path(folder)) for core in trial.cores]
