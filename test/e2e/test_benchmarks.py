"""The scripts in bench/, whose figures the docs quote and CI guards."""

import numpy as np
import pytest
from harness import ROOT

from bench.baseline import find_regressions
from bench.measure import measure
from bench.records import Record
from bench.rivals import Rivals
from bench.tables import TABLES, replace_table
from bench.tools import Fault
from bench.workload import Workload, list_suite, vary


def record(cycles, contestant="exact"):
    return Record("add", contestant, True, {"cortex-a55": cycles})


def test_growth_beyond_three_percent_is_a_regression():
    assert not find_regressions([record(1000)], [record(1030), record(10)])
    assert find_regressions([record(1000)], [record(1031)]) == [
        "add (exact) on cortex-a55 grew by 3.1%: 1000 to 1031 cycles"
    ]
    assert "not in the baseline" in find_regressions([record(1000)], [record(1, "fast")])[0]


def test_a_wrong_result_gets_no_figure(tmp_path):
    (tmp_path / "model.mlir").write_text(
        "func.func @main(%x: tensor<40xi8>) -> tensor<40xi8> {\n"
        "%r = lw.abs %x : (tensor<40xi8>) -> tensor<40xi8>\nreturn %r : tensor<40xi8> }"
    )
    values = np.arange(-20, 20, dtype=np.int8)
    np.save(tmp_path / "input0.npy", values)
    np.save(tmp_path / "output0.npy", abs(values))
    assert measure(Workload(tmp_path), ["generic"]).cycles["cortex-a53"] > 0
    np.save(tmp_path / "output0.npy", abs(values) + (values == 19))
    with pytest.raises(Fault, match="wrong result"):
        measure(Workload(tmp_path), ["generic"])


def test_a_variant_has_other_extents_and_scales():
    gate = "uniform<i8:f32, 0.00390625:-128>"
    varied = vary(f"tensor<32x28x32xf32> uniform<i8:f32, 0.05:3> {gate}", "32=24 28=32", "seed")
    assert varied.startswith("tensor<24x32x24xf32> uniform<i8:f32, 0.")
    assert "0.05:" not in varied and varied.endswith(gate)


def test_every_workload_has_a_peer():
    rivals = Rivals.load("clang-O3")
    assert [
        w.name for w in list_suite("workloads") + list_suite("kernels") if not rivals.has(w.name)
    ] == []


@pytest.mark.parametrize("name", TABLES)
def test_the_page_has_a_place_for_each_table(name):
    page = (ROOT / "docs" / "performance.md").read_text()
    assert f"<!-- table {name} -->\n\nnew\n<!-- end -->" in replace_table(page, name, "new")
