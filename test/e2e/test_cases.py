"""Runs the one list of cases, which the modules in cases/ fill, on every target."""

import importlib
from pathlib import Path

import pytest
from graph import CASES

for module in sorted(Path(__file__).parent.glob("cases/*.py")):
    importlib.import_module(f"cases.{module.stem}")

AARCH64 = "aarch64-linux-gnu"
BUILDS = [
    pytest.param(["reference"], id="reference"),
    pytest.param(["host"], id="host"),
    pytest.param([AARCH64], id="aarch64"),
    pytest.param([AARCH64, "--cpu", "cortex-a55"], id="a55", marks=pytest.mark.long),
    pytest.param([AARCH64, "--cpu", "neoverse-n1"], id="n1"),
    pytest.param([AARCH64, "--no-fusion"], id="unfused", marks=pytest.mark.long),
]


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize(
    "case", [pytest.param(c, id=c.name, marks=[pytest.mark.long] * c.long) for c in CASES]
)
def test_case(case, build, tmp_path):
    case.build().check(tmp_path, *build, "--guard", "both")
