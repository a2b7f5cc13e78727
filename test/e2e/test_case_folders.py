"""Runs the case folders that lie beside the checkout, or under LANEWISE_CASES, if there are any.

A folder holds model.*, input0.npy... and output0.npy..., and perhaps a float in `tolerance`. In
place of outputs it may hold `refused`, a regular expression for the message.
"""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, difference, refuse, succeed

CASES = Path(os.environ.get("LANEWISE_CASES", ROOT.parent / "shared" / "cases"))


def as_parameter(model: Path):
    is_slow = model.stat().st_size > 400_000
    name = str(model.parent.relative_to(CASES))
    return pytest.param(model, id=name, marks=[pytest.mark.long] * is_slow)


def numbered(folder: Path, stem: str) -> list[Path]:
    return [folder / f"{stem}{i}.npy" for i in range(len(list(folder.glob(f"{stem}*.npy"))))]


@pytest.mark.parametrize("model", [as_parameter(m) for m in sorted(CASES.rglob("model.*"))])
def test_case_folder(model, target, tmp_path):
    folder = model.parent
    expected = numbered(folder, "output")
    results = [tmp_path / f"{i}.npy" for i in range(max(1, len(expected)))]
    command = ["run", model, "--target", target]
    for flag, paths in (("-i", numbered(folder, "input")), ("-o", results)):
        command += [word for path in paths for word in (flag, path)]

    if (folder / "refused").exists():
        assert re.search((folder / "refused").read_text().strip(), refuse(*command), re.I)
        return
    succeed(*command)
    tolerance = float((folder / "tolerance").read_text()) if (folder / "tolerance").exists() else 0
    for got, want in zip(map(np.load, results), map(np.load, expected), strict=True):
        assert difference(got, want, tolerance if want.dtype.kind == "f" else 0) is None
