"""The tables of cycles that are kept in `results/`."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .measure import CORES, Cycles
from .tools import BENCH

BASELINE = BENCH / "results" / "baseline.tsv"
MEASURED_PEERS = BENCH / "results" / "peers.tsv"
QUOTED_PEERS = BENCH / "results" / "quoted-peers.tsv"


@dataclass(frozen=True)
class Record:
    workload: str
    contestant: str
    # Whether the outputs equalled the reference's.
    exact: bool
    cycles: Cycles


def read_records(path: Path) -> list[Record]:
    with path.open() as file:
        return [
            Record(
                row["workload"],
                row["contestant"],
                row["exact"] == "yes",
                {core: int(row[core]) for core in CORES if row[core] != "-"},
            )
            for row in csv.DictReader(file, delimiter="\t")
        ]


def write_records(path: Path, records: Iterable[Record]) -> None:
    rows: list[Sequence[object]] = [["workload", "contestant", "exact", *CORES]]
    for record in sorted(records, key=lambda r: (r.workload, r.contestant)):
        cycles = [record.cycles.get(core, "-") for core in CORES]
        rows.append([record.workload, record.contestant, "yes" if record.exact else "no", *cycles])
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
