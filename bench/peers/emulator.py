"""Runs a program under the cycle model, on a QEMU that shows it one of the boards."""

import json
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ..tools import BENCH, BUILD, LANEWISE, SCRATCH, call

# What install.sh fills.
INSTALLED = SCRATCH / "peers"
# QEMU's CPU, and the number by which libraries know it and pick their kernels. QEMU has no V2, so
# an N2, which has the same extensions, takes its number.
CPUS = {
    "cortex-a53": ("cortex-a53", 0x410FD034),
    "cortex-a55": ("cortex-a55", 0x412FD050),
    "cortex-a76": ("cortex-a76", 0x414FD0B1),
    "neoverse-v2": ("neoverse-n2,midr=0x410fd4f1,pauth=off", 0x410FD4F1),
}


@cache
def _describe_caches(core: str) -> list[dict[str, Any]]:
    any_model = BENCH / "workloads" / "add-f32-tiny.mlir"
    board = json.loads(call(LANEWISE, "bench", any_model, "--core", core, "--json"))["board"]
    first, *others = [
        {"level": level["name"][1], "size": f"{level['bytes'] // 1024}K", "type": "Unified"}
        for level in board["levels"][:-1]
    ]
    return [first | {"type": "Data"}, first | {"type": "Instruction"}, *others]


def _make_system(root: Path, core: str) -> None:
    """Makes a root with the installed libraries, in which /sys describes such cores."""
    last = max(os.sched_getaffinity(0))  # Libraries look up the CPU that they happen to run on.
    files = dict.fromkeys(("possible", "present", "online"), f"0-{last}")
    for cpu in range(last + 1):
        files[f"cpu{cpu}/regs/identification/midr_el1"] = f"{CPUS[core][1]:#018x}"
        for index, facts in enumerate(_describe_caches(core)):
            for name, value in (facts | {"shared_cpu_list": str(cpu)}).items():
                files[f"cpu{cpu}/cache/index{index}/{name}"] = value
    for name, value in files.items():
        path = root / "sys/devices/system/cpu" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{value}\n")
    (root / "usr").symlink_to(INSTALLED / "root/usr")
    (root / "lib").symlink_to(INSTALLED / "root/usr/lib")


def count_cycles(command: Sequence[object], core: str, folder: Path) -> int:
    """Runs `command` in `folder`. It must mark one call, as tools/lanewise-cycles describes."""
    _make_system(folder / "system", core)
    environment = {
        "ARMNN_BACKENDS": str(INSTALLED / "root/usr/lib/aarch64-linux-gnu/armnn33"),
        "OMP_NUM_THREADS": "1",
        "ORT_DISABLE_TELEMETRY": "1",
    }
    qemu = [INSTALLED / "qemu/bin/qemu-execve-aarch64", "-cpu", CPUS[core][0], "-seed", 1]
    plugin = f"{BUILD / 'lib' / 'lanewise-cycles.so'},core={core},out=cycles.json"
    call(*qemu, "-L", folder / "system", "-plugin", plugin, *command, cwd=folder, env=environment)
    return int(json.loads((folder / "cycles.json").read_text())["cycles"])
