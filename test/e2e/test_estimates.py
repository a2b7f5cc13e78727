"""Compares the planner's estimates with the cycle model, which shares no code or table with it."""

import json
import re
from statistics import geometric_mean

import pytest
from harness import ROOT, succeed

WORKLOADS = [
    "workloads/add-f32",
    "workloads/add-i8",
    "workloads/avgpool-f32",
    "workloads/maxpool-i8",
    "workloads/sigmoid-i8",
    "workloads/transpose-i8",
    "kernels/tanh-f32",
    "frames/frame-add-f32",
    "frames/frame-maxpool-i8",
    "frames/frame-to-channels-last-f32",
]


def compare(workload, cpu):
    model = ROOT / "bench" / f"{workload}.mlir"
    kernels = succeed("compile", model, "--cpu", cpu, "--emit", "kernels")
    [estimate] = re.findall(r"cycles = (\d+)", kernels)
    report = json.loads(succeed("bench", model, "--cpu", cpu, "--json"))
    return int(estimate) / report["total"]["cycles"]


@pytest.mark.parametrize("cpu", ["cortex-a55", "cortex-a76", "neoverse-v2"])
def test_estimates_are_near_the_modelled_cycles(cpu):
    ratios = {workload: compare(workload, cpu) for workload in WORKLOADS}
    errors = [max(ratio, 1 / ratio) for ratio in ratios.values()]
    assert max(errors) < 2.25, ratios
    assert geometric_mean(errors) < 1.35, ratios
