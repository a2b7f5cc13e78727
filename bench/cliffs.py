"""Searches for ops that take far more cycles than their loads, stores and arithmetic need."""

import json
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import quantiles

from .draws import Draw, draw
from .markdown import format_table
from .tools import CORES, LANEWISE, Fault, in_parallel

VECTOR_PIPES = dict(zip(CORES, [1, 2, 4], strict=True))


@dataclass(frozen=True, order=True)
class Finding:
    # The measured cycles, divided by the fewest that the op should need.
    excess: float
    seed: int
    core: str


def count_arithmetic_cycles(drawn: Draw, core: str) -> float:
    largest = max(tensor.bytes for tensor in [*drawn.operands, drawn.result])
    return drawn.instructions * largest / 16 / VECTOR_PIPES[core]


def examine(seed: int) -> Finding | None:
    """Measures the seed's op on one core. Returns None if the drawn op is not valid."""
    drawn, core = draw(seed), CORES[seed % len(CORES)]
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "draw.mlir")
        model.write_text(drawn.to_text())
        command = [str(LANEWISE), "bench", str(model), "--cpu", core, "--json"]
        done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode == 1 and f"'lw.{drawn.name}' op" in done.stderr:
        return None
    if done.returncode:
        raise Fault(f"seed {seed}: {done.stderr.strip()[:500]}")
    total = json.loads(done.stdout)["total"]
    limit = max(total["limit_cycles"], count_arithmetic_cycles(drawn, core), 1)
    return Finding(total["cycles"] / limit, seed, core)


def search(seeds: Iterable[int]) -> list[Finding]:
    """The worst come first."""
    return sorted(filter(None, in_parallel(examine, seeds)), reverse=True)


def tabulate_findings(findings: Sequence[Finding], worst: int = 10) -> str:
    cuts = quantiles((finding.excess for finding in findings), n=100, method="inclusive")
    shares = [25, 50, 75, 90, 99]
    spread = format_table(
        ["Draws", *(f"{share}% within" for share in shares)],
        [[f"{len(findings):,}", *(f"{cuts[share - 1]:.1f}x" for share in shares)]],
    )
    rows = [
        [draw(finding.seed).describe(), str(finding.seed), finding.core, f"{finding.excess:.1f}x"]
        for finding in findings[:worst]
    ]
    return f"{spread}\n{format_table(['Op', 'Seed', 'Core', 'Over the limit'], rows)}"
