"""Measures the peers that Debian provides, on the same tensors and with the same cycle model.

A peer's source has a function for each workload that it can run, named as the workload is.
"""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..measure import ARMV82_CORES, BUILDS, Trial
from ..records import Record
from ..tools import BENCH, BUILD, CROSS_CLANG, Fault, call, in_parallel
from ..workload import Workload, list_suite

SOURCES = BENCH / "peers"
FOLDER = BUILD / "bench" / "peers"
PACKAGES = ["libarm-compute-dev", "libarm-compute20", "libxnnpack-dev", "libxnnpack0"]
PACKAGES += ["libcpuinfo0", "libpthreadpool-dev", "libpthreadpool0"]
# The libraries round in their own ways, but more than this is a mistake in calling them.
ALLOWED_STEPS = 2


@dataclass(frozen=True)
class Build:
    peer: str
    code: Path
    cores: Sequence[str]
    libraries: Sequence[object]
    # The symbol that the workload's function becomes: see harness.c.
    role: str

    def defines(self, function: str) -> bool:
        return function in call("llvm-nm-22", "--defined-only", "-j", self.code).split()


def unpack_libraries() -> Path:
    """Unpacks Debian's arm64 packages under the build folder, leaving the system as it is."""
    root = FOLDER / "root"
    if not root.exists():
        with tempfile.TemporaryDirectory(dir=FOLDER) as name:
            folder = Path(name)
            (folder / "partial").mkdir()
            apt = ["apt-get", "-oAPT::Architecture=arm64", "-oAPT::Architectures=arm64"]
            apt += [f"-oDir::State::Lists={folder}", "-oDir::State::status=/dev/null"]
            apt += [f"-oDir::Cache={folder}"]
            call(*apt, "update")
            call(*apt, "download", *PACKAGES, cwd=folder)
            for package in folder.glob("*.deb"):
                call("dpkg", "-x", package, folder / "root")
            (folder / "root").rename(root)
    return root / "usr"


def build_loops(peer: str, source: str, *flags: str) -> list[Build]:
    builds = []
    for cpu, cores in BUILDS.items():
        code = FOLDER / f"{peer}-{Path(source).stem}-{cpu}.o"
        call(*CROSS_CLANG, "-O3", f"-mcpu={cpu}", *flags, "-c", SOURCES / source, "-o", code)
        builds.append(Build(peer, code, cores, ["-static", "-lm"], "bench_run"))
    return builds


def build_library_calls(peer: str, source: str, *libraries: str) -> Build:
    """The libraries choose their code as they run, and QEMU shows them an Armv8.2 core."""
    usr = unpack_libraries()
    code, folder = FOLDER / f"{peer}.o", usr / "lib" / "aarch64-linux-gnu"
    includes = ["-isystem", usr / "include", "-isystem", usr / "include" / "aarch64-linux-gnu"]
    call(*CROSS_CLANG, "-O2", "-std=c++17", *includes, "-c", SOURCES / source, "-o", code)
    link = ["-L", folder, f"-Wl,--disable-new-dtags,-rpath,{folder}", *libraries, "-lstdc++"]
    return Build(peer, code, ARMV82_CORES, link, "bench_prepare")


def measure_workload(workload: Workload, builds: Sequence[Build]) -> list[Record]:
    function = workload.name.replace("-", "_")
    records: dict[str, Record] = {}
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(workload, Path(folder))
        for build in builds:
            if not build.defines(function):
                continue
            link = [build.code, f"-Wl,--defsym={build.role}={function}", *build.libraries]
            try:
                cycles, steps = trial.run(link, build.cores)
            except Fault as fault:
                raise Fault(f"{workload.name} with {build.peer}: {fault}") from None
            if steps > ALLOWED_STEPS:
                raise Fault(f"{workload.name} with {build.peer} gives a wrong result")
            before = records.get(build.peer, Record(workload.name, build.peer, True, {}))
            records[build.peer] = Record(
                workload.name, build.peer, before.exact and steps == 0, before.cycles | cycles
            )
    return list(records.values())


def measure_peers() -> list[Record]:
    FOLDER.mkdir(parents=True, exist_ok=True)
    # Static, since tracing the dynamic linker through this library takes far longer.
    acl = ["-static", "-larm_compute-static", "-larm_compute_core-static", "-lm", "-ldl"]
    builds = [
        *build_loops("clang-O3", "workloads.c"),
        *build_loops("clang-O3", "kernels.c"),
        *build_loops("clang-fast-math", "kernels.c", "-ffast-math"),
        build_library_calls("acl-20.08", "acl.cpp", *acl),
        build_library_calls("xnnpack-2022", "xnnpack.cpp", "-lXNNPACK"),
    ]
    workloads = list_suite("workloads") + list_suite("kernels")
    groups = in_parallel(lambda workload: measure_workload(workload, builds), workloads)
    return [record for group in groups for record in group]
