"""Sets Lanewise's cycles beside the fewest that any peer took."""

from collections.abc import Iterable

from .records import PeerResult, Result
from .tools import CORES

# These build the workloads of another suite in other ways.
OTHER_BUILDS = ("fast", "strided", "armv8.0", "seeded-fast", "models-fast", "models-f16")


class Comparison:
    def __init__(self, results: Iterable[Result], peers: Iterable[PeerResult]) -> None:
        self.suites: dict[str, dict[str, dict[str, Result]]] = {}
        self.plain: dict[str, dict[str, Result]] = {}
        for result in sorted(results):
            by_core = self.suites.setdefault(result.suite, {}).setdefault(result.workload, {})
            by_core[result.core] = result
            if result.suite not in OTHER_BUILDS:
                self.plain[result.workload] = by_core
        slowest_first = sorted(peers, key=lambda peer: -peer.cycles)
        self.best = {(peer.workload, peer.core): peer for peer in slowest_first}

    def get_suite(self, suite: str) -> dict[str, dict[str, Result]]:
        """By workload, and then by core."""
        return self.suites.get(suite, {})

    def has_peer(self, workload: str) -> bool:
        return all((workload, core) in self.best for core in CORES)

    def ratio(self, workload: str, core: str, suite: str = "") -> float:
        """Above 1, Lanewise is ahead."""
        ours = self.suites[suite] if suite else self.plain
        return self.best[workload, core].cycles / ours[workload][core].cycles

    def name_best(self, workload: str) -> str:
        """A dagger marks a peer whose result was not exact."""
        best = (self.best[workload, core] for core in CORES if (workload, core) in self.best)
        return ", ".join(dict.fromkeys(p.peer.split("-")[0] + "†" * (not p.exact) for p in best))

    def group_workloads(self) -> dict[str, list[str]]:
        """The rows of the headline."""
        models = self.get_suite("models")
        groups: dict[str, Iterable[str]] = {
            "Ops and small graphs, in cache": self.get_suite("workloads"),
            "Ops on camera frames": self.get_suite("frames"),
            "8-bit models": [name for name in models if "int8" in name],
            "Float models": [name for name in models if "int8" not in name],
            "ResNet blocks and transformer layers": self.get_suite("seeded"),
        }
        compared = {title: list(filter(self.has_peer, names)) for title, names in groups.items()}
        return {title: names for title, names in compared.items() if names}
