"""ONNX's own node tests: each one passes or is refused by name, and none is wrong."""

import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import ROOT, lanewise

NODE_TESTS = Path("/usr/share/libonnx-testdata/data/node")
TYPES = {"FLOAT", "FLOAT16", "BOOL", "INT8", "UINT8", "INT16", "UINT16", "INT32", "UINT32", "INT64"}
# Tests of supported ops and types that meet a limit which the support table states.
BEYOND_LIMITS = re.compile(r"test_(training_dropout(?!_zero)|mod_mixed_sign_float)")


def supported_ops():
    manual = (ROOT / "docs" / "support.md").read_text()
    return set(re.findall(r"^\| `(\w+)`", manual.split("## ONNX")[1].split("\n## ")[0], re.M))


def find_obstacles(model, ops):
    """The names of the ops and types in a model that Lanewise does not have."""
    found = {node.op_type for node in model.graph.node} - ops
    codes = [a.i for node in model.graph.node for a in node.attribute if a.name == "to"]
    for value in model.graph.input:
        if value.type.HasField("tensor_type"):
            codes.append(value.type.tensor_type.elem_type)
        else:
            found.add(value.type.WhichOneof("value").removesuffix("_type"))
    names = {onnx.TensorProto.DataType.Name(code) for code in codes}
    return found | {name.lower() for name in names - TYPES}


def load_tensors(case, stem):
    files = sorted(case.glob(f"test_data_set_0/{stem}_*.pb"), key=lambda f: (len(f.name), f.name))
    return [onnx.numpy_helper.to_array(onnx.load_tensor(file)) for file in files]


def run_case(case, target, folder):
    arguments = []
    for i, array in enumerate(load_tensors(case, "input")):
        np.save(folder / f"in{i}.npy", array)
        arguments += ["-i", folder / f"in{i}.npy"]
    expected = load_tensors(case, "output")
    for i in range(len(expected)):
        arguments += ["-o", folder / f"out{i}.npy"]
    return lanewise("run", case / "model.onnx", "--target", target, *arguments), expected


def find_fault(case, target, ops, folder):
    """Returns whether the case was computed, and what is wrong with the outcome."""
    model = onnx.load(case / "model.onnx")
    if obstacles := find_obstacles(model, ops):
        done = lanewise("check", case / "model.onnx")
    else:
        done, expected = run_case(case, target, folder)
        if BEYOND_LIMITS.match(case.name):
            obstacles = {model.graph.node[0].op_type}
    if obstacles:
        named = any(name in done.stderr for name in obstacles) and "not supported" in done.stderr
        return False, None if done.returncode == 1 and named else f"unclear: {done.stderr}"
    if done.returncode != 0:
        return False, f"status {done.returncode}: {done.stderr}"

    for i, want in enumerate(expected):
        got = np.load(folder / f"out{i}.npy")
        if (got.dtype, got.shape) != (want.dtype, want.shape):
            return True, f"got {got.dtype}{got.shape}, expected {want.dtype}{want.shape}"
        # These are the tolerances of ONNX's own runner.
        floats = want.dtype.kind == "f"
        same = (
            np.isclose(got, want, rtol=1e-3, atol=1e-7, equal_nan=True) if floats else got == want
        )
        if not same.all():
            return True, f"output {i}: got {got[~same][:4]}, expected {want[~same][:4]}"
    return True, None


@pytest.mark.parametrize(
    "target",
    [
        "reference",
        pytest.param("host", marks=pytest.mark.long),
        pytest.param("aarch64-linux-gnu", marks=pytest.mark.long),
    ],
)
def test_node_tests(target, tmp_path):
    ops = supported_ops()
    outcomes = {
        case.name: find_fault(case, target, ops, tmp_path) for case in sorted(NODE_TESTS.iterdir())
    }
    faults = [f"{name}: {fault}" for name, (_, fault) in outcomes.items() if fault]
    assert not faults, "\n".join(faults)
    computed = sum(was_computed for was_computed, _ in outcomes.values())
    print(f"{computed} of {len(outcomes)} node tests pass, and the others are refused")
    assert computed >= 635
