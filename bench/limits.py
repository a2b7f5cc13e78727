"""The fewest cycles in which any code could do a workload's loads, stores and multiply-adds."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Any


@dataclass(frozen=True)
class Peak:
    """What a core can do in a cycle."""

    loaded_bytes: int
    stored_bytes: int
    float_multiply_adds: int
    byte_multiply_adds: int


# A vector pipe does 4 multiply-adds with `fmla`, 8 with `smlal`, 16 with `sdot`, 32 with `smmla`.
PEAKS = {
    "cortex-a53": Peak(8, 16, 4, 8),
    "cortex-a55": Peak(8, 16, 4, 16),
    "cortex-a76": Peak(32, 32, 8, 32),
    "neoverse-v2": Peak(48, 32, 16, 128),
}


def find_limit(
    board: dict[str, Any], read: int, written: int, multiply_adds: int, is_float: bool
) -> tuple[int, str]:
    """The cycles, and what decides them. `board` is as `lanewise bench --json` has it."""
    peak = PEAKS[board["core"]]
    rate = peak.float_multiply_adds if is_float else peak.byte_multiply_adds
    limits = {
        "loads": read / peak.loaded_bytes,
        "stores": written / peak.stored_bytes,
        "multiply-adds": multiply_adds / rate,
    }
    # What the nearer caches cannot hold from the call before must cross a level's bus. At best
    # they hold the bytes that are slowest to move.
    held_nearer = accumulate(level["bytes"] for level in board["levels"])
    for level, held in zip(board["levels"][1:], held_nearer, strict=False):
        nanoseconds = 0
        streams = [(level["read_gb_per_s"], read), (level["write_gb_per_s"], written)]
        for speed, count in sorted(streams):
            nanoseconds += max(count - held, 0) / speed
            held = max(held - count, 0)
        limits[level["name"]] = nanoseconds * board["ghz"]
    cause = max(limits, key=limits.__getitem__)
    return round(limits[cause]), cause
