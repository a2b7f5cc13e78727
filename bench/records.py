"""The figures that are kept in `results/`. The docs are made from these alone."""

import csv
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

from .tools import BENCH

BASELINE = BENCH / "results" / "baseline.tsv"
PEERS = BENCH / "results" / "peers.tsv"


@dataclass(frozen=True, order=True)
class Result:
    """One call of Lanewise's code."""

    suite: str
    workload: str
    core: str
    cycles: int
    stalled_cycles: int
    # The fewest cycles that any code could take, and what decides that.
    limit: int
    limited_by: str
    input_elements: int
    code_bytes: int
    workspace_bytes: int


@dataclass(frozen=True, order=True)
class PeerResult:
    workload: str
    peer: str
    core: str
    cycles: int
    # 1 if the outputs equalled the reference's.
    exact: int


Record = TypeVar("Record", Result, PeerResult)


def read_records(path: Path, kind: type[Record]) -> list[Record]:
    with path.open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    numbers = {field.name for field in fields(kind) if field.type is int}
    typed: list[dict[str, Any]] = [
        {name: int(cell) if name in numbers else cell for name, cell in row.items()} for row in rows
    ]
    return [kind(**row) for row in typed]


def write_records(path: Path, kind: type[Record], records: Iterable[Record]) -> None:
    rows = [tuple(field.name for field in fields(kind)), *map(astuple, sorted(records))]
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
