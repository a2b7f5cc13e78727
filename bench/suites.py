"""The groups of measurements of Lanewise. Each is taken when it is first asked for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .measure import ARMV82_BUILDS, BUILDS, Measurement, measure
from .tools import in_parallel
from .workload import QUANTIZED, Workload, list_suite, write_variants


def _measure_all(
    workloads: Iterable[Workload], builds: Sequence[str] = ARMV82_BUILDS, numerics: str = "exact"
) -> list[Measurement]:
    return in_parallel(lambda workload: measure(workload, builds, numerics), workloads)


@dataclass
class Suites:
    model_folders: Sequence[Path] = ()
    # Only workloads whose names hold this are measured.
    only: str = ""

    def _list(self, folder: str) -> list[Workload]:
        return [workload for workload in list_suite(folder) if self.only in workload.name]

    @cached_property
    def exact(self) -> list[Measurement]:
        return _measure_all(self._list("workloads"), list(BUILDS))

    @cached_property
    def fast(self) -> list[Measurement]:
        quantized = [w for w in self._list("workloads") if QUANTIZED.search(w.path.read_text())]
        return _measure_all(quantized, numerics="fast")

    @cached_property
    def strided(self) -> list[Measurement]:
        workloads = self._list("workloads")
        return in_parallel(lambda w: measure(w, ARMV82_BUILDS, more_flags=["--strided"]), workloads)

    @cached_property
    def variants(self) -> list[Measurement]:
        return _measure_all(v for w in self._list("workloads") for v in write_variants(w))

    @cached_property
    def kernels(self) -> list[Measurement]:
        return _measure_all(self._list("kernels"))

    @cached_property
    def models(self) -> list[Measurement]:
        return _measure_all(Workload(folder) for folder in self.model_folders)
