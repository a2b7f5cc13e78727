"""Sets Lanewise's cycles beside the fewest that any peer took."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .measure import Measurement
from .records import MEASURED_PEERS, QUOTED_PEERS, Record, read_records


@dataclass(frozen=True)
class Rivals:
    records: Sequence[Record]

    @staticmethod
    def load(prefix: str = "") -> "Rivals":
        """The peers whose names begin with `prefix`, whether measured or quoted."""
        records = read_records(MEASURED_PEERS) + read_records(QUOTED_PEERS)
        return Rivals([record for record in records if record.contestant.startswith(prefix)])

    def has(self, workload: str) -> bool:
        return any(record.workload == workload for record in self.records)

    def best(self, workload: str, core: str) -> Record:
        rivals = (r for r in self.records if r.workload == workload and core in r.cycles)
        return min(rivals, key=lambda record: record.cycles[core])

    def ratio(self, result: Measurement, core: str) -> float:
        """Above 1, Lanewise is ahead."""
        return self.best(result.name, core).cycles[core] / result.cycles[core]

    def name_best(self, workload: str, cores: Iterable[str]) -> str:
        """A dagger marks a peer whose result was not exact."""
        best = (self.best(workload, core) for core in cores)
        return ", ".join(dict.fromkeys(r.contestant + "†" * (not r.exact) for r in best))


def split_groups(results: Iterable[Measurement]) -> dict[str, list[Measurement]]:
    groups: dict[str, list[Measurement]] = {}
    for result in results:
        group = "Graphs" if result.name.startswith("graph") else "Single ops"
        groups.setdefault(group, []).append(result)
    return groups
