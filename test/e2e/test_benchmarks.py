"""The scripts in bench/, whose figures the docs quote and CI guards."""

import re
from statistics import median

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from bench.baseline import find_regressions
from bench.cliffs import search, tabulate_findings
from bench.comparison import Comparison
from bench.draws import draw
from bench.measure import Trial, measure
from bench.peers.twins import make_twins
from bench.records import BASELINE, PEERS, PeerResult, Result, read_records
from bench.tables import render_docs, tabulate_headline
from bench.tools import CORES, ROOT, Fault
from bench.workload import Workload, agrees, list_suite, vary


def result(cycles, suite="frames", core="cortex-a55"):
    return Result(suite, "add", core, cycles, 0, 0, "loads", 1, 0, 0)


def load_comparison():
    return Comparison(read_records(BASELINE, Result), read_records(PEERS, PeerResult))


def test_growth_beyond_three_percent_is_a_regression():
    assert not find_regressions([result(1000)], [result(1030), result(10)])
    assert find_regressions([result(1000)], [result(1031)]) == [
        "add (frames) on cortex-a55 grew by 3.1%: 1000 to 1031 cycles"
    ]
    assert "not in the baseline" in find_regressions([result(1000)], [result(1, "fast")])[0]


def test_a_wrong_result_gets_no_figure(tmp_path):
    (tmp_path / "model.mlir").write_text(
        "func.func @main(%x: tensor<40xi8>) -> tensor<40xi8> {\n"
        "%r = lw.abs %x : (tensor<40xi8>) -> tensor<40xi8>\nreturn %r : tensor<40xi8> }"
    )
    trial = Trial("models", Workload.from_folder(tmp_path), cores=["cortex-a53"])
    values = np.arange(-20, 20, dtype=np.int8)
    np.save(tmp_path / "input0.npy", values)
    np.save(tmp_path / "output0.npy", abs(values))
    assert measure(trial)[0].cycles > 0
    np.save(tmp_path / "output0.npy", abs(values) + (values == 19))
    with pytest.raises(Fault, match="wrong result"):
        measure(trial)


def test_every_op_that_computes_is_drawn_or_has_a_row():
    ops = set(re.findall(r"^### `lw\.(\w+)`", (ROOT / "docs/ops.md").read_text(), re.MULTILINE))
    drawn = {draw(seed).name for seed in range(3000)}
    rows = "".join(workload.path.read_text() for workload in list_suite("streams"))
    assert drawn | set(re.findall(r"\blw\.(\w+) %", rows)) == ops - {"constant", "call"}


def test_a_short_search_finds_no_cliff():
    findings = search(range(60))
    assert len(findings) >= 55
    assert findings[0].excess < 8, tabulate_findings(findings)
    assert median(finding.excess for finding in findings) < 2


def test_the_headline_takes_the_best_peer_and_shows_a_loss():
    ours = [result(cycles, core=core) for core, cycles in zip(CORES, [50, 100, 400], strict=True)]
    peers = [PeerResult("add", f"peer{n}", core, n, 1) for core in CORES for n in (100, 900)]
    row = tabulate_headline(Comparison(ours, peers)).splitlines()[-1]
    assert row.endswith("| 2.00x | 1.00x | **0.25x** | 1 of 1 | **0.25x** |")


def test_a_variant_has_other_extents_and_scales():
    gate = "uniform<i8:f32, 0.00390625:-128>"
    varied = vary(f"tensor<32x28x32xf32> uniform<i8:f32, 0.05:3> {gate}", "32=24 28=32", "seed")
    assert varied.startswith("tensor<24x32x24xf32> uniform<i8:f32, 0.")
    assert "0.05:" not in varied and varied.endswith(gate)


@pytest.mark.parametrize("suite", ["workloads", "kernels", "frames"])
def test_every_workload_has_a_peer(suite):
    comparison = load_comparison()
    assert [w.name for w in list_suite(suite) if not comparison.has_peer(w.name)] == []


@pytest.mark.parametrize("workload", list_suite("workloads"), ids=lambda workload: workload.name)
def test_a_twin_computes_what_its_workload_does(workload, tmp_path):
    tensors = workload.prepare_tensors(tmp_path)
    for twin in make_twins(workload.path.read_text()):
        lite = Interpreter(
            model_content=twin, experimental_op_resolver_type=OpResolverType.BUILTIN_REF
        )
        lite.allocate_tensors()
        for port, file in zip(lite.get_input_details(), tensors.inputs, strict=True):
            lite.set_tensor(port["index"], np.load(file).reshape(port["shape"]))
        lite.invoke()
        got = lite.get_tensor(lite.get_output_details()[0]["index"])
        assert agrees(got, np.load(tensors.outputs[0]), workload.tolerance, steps=0)


def test_the_docs_state_the_recorded_figures():
    for path, text in render_docs(load_comparison()).items():
        assert path.read_text() == text, "run ./dev bench update"


def test_no_figure_beats_its_limit():
    assert [r for r in read_records(BASELINE, Result) if r.cycles < r.limit] == []
