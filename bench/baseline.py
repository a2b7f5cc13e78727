"""The check that no workload has become slower."""

from collections.abc import Iterable

from .records import Record
from .suites import Suites

ALLOWED_GROWTH = 0.03


def make_records(suites: Suites) -> list[Record]:
    exact = [Record(m.name, "exact", True, m.cycles) for m in suites.exact + suites.kernels]
    return exact + [Record(m.name, "fast", False, m.cycles) for m in suites.fast]


def find_regressions(baseline: Iterable[Record], current: Iterable[Record]) -> list[str]:
    known = {(record.workload, record.contestant): record.cycles for record in baseline}
    regressions = []
    for record in current:
        for core, cycles in record.cycles.items():
            label = f"{record.workload} ({record.contestant}) on {core}"
            before = known.get((record.workload, record.contestant), {}).get(core)
            if before is None:
                regressions.append(f"{label} is not in the baseline")
            elif cycles > before * (1 + ALLOWED_GROWTH):
                growth = cycles / before - 1
                regressions.append(f"{label} grew by {growth:.1%}: {before} to {cycles} cycles")
    return regressions
