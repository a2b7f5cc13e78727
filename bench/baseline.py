"""The check that no workload has become slower."""

from collections.abc import Iterable

from .records import Result

ALLOWED_GROWTH = 0.03


def find_regressions(baseline: Iterable[Result], current: Iterable[Result]) -> list[str]:
    known = {(r.suite, r.workload, r.core): r.cycles for r in baseline}
    regressions = []
    for result in current:
        label = f"{result.workload} ({result.suite}) on {result.core}"
        before = known.get((result.suite, result.workload, result.core))
        if before is None:
            regressions.append(f"{label} is not in the baseline")
        elif result.cycles > before * (1 + ALLOWED_GROWTH):
            growth = result.cycles / before - 1
            regressions.append(f"{label} grew by {growth:.1%}: {before} to {result.cycles} cycles")
    return regressions
