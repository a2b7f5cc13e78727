"""ONNX's own node tests: each one passes or is refused by name, and none is wrong."""

import re
import warnings

import numpy as np
import onnx
import pytest
from harness import lanewise
from onnx.backend.test.case.node import collect_testcases
from onnx.reference import ReferenceEvaluator
from onnx_models import run_onnxruntime, save, supported_ops

TYPES = {"FLOAT", "FLOAT16", "BOOL", "INT8", "UINT8", "INT16", "UINT16", "INT32", "UINT32", "INT64"}
# Tests of supported ops and types that meet a limit which the support table states.
BEYOND_LIMITS = re.compile(r"test_(training_dropout(?!_zero)|mod_\w*float|resize_\w+_antialias)")


def run_onnx_evaluator(model, inputs):
    return ReferenceEvaluator(model).run(None, inputs)


# Tests whose stored values are not their graphs' results, and who is asked instead.
OTHER_ORACLES = {
    # It counts the cells beyond the padding, which ONNX Runtime does not.
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": run_onnxruntime,
    # They hold LogSoftmax's values, but their nodes round 1 + ε to 1, in ONNX's own evaluator too.
    r"test_logsoftmax_small_log_probability_.*_expanded.*": run_onnx_evaluator,
    # It holds a softmax that was rounded to 16 bits at each step, and not once.
    "test_attention_4d_causal_fp16_expanded": run_onnxruntime,
}


@pytest.fixture(scope="module")
def cases():
    """The `onnx` package computes its tests when it is asked for them."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return collect_testcases()


def find_obstacles(model, ops):
    """The names of the ops and types in a model that Lanewise does not have."""
    found = {node.op_type for node in model.graph.node} - ops
    attributes = [attribute for node in model.graph.node for attribute in node.attribute]
    codes = [a.i for a in attributes if a.name in ("to", "output_dtype") and a.i]
    codes += [a.t.data_type for a in attributes if a.HasField("t")]
    for value in model.graph.input:
        if value.type.HasField("tensor_type"):
            codes.append(value.type.tensor_type.elem_type)
        else:
            found.add(value.type.WhichOneof("value").removesuffix("_type"))
    names = {onnx.TensorProto.DataType.Name(code) for code in codes}
    return found | {name.lower() for name in names - TYPES}


def to_arrays(values):
    return [
        onnx.numpy_helper.to_array(v) if isinstance(v, onnx.TensorProto) else np.asarray(v)
        for v in values
    ]


def run_case(case, path, target):
    [(inputs, expected)] = [map(to_arrays, data) for data in case.data_sets]
    for pattern, oracle in OTHER_ORACLES.items():
        if re.fullmatch(pattern, case.name):
            names = [value.name for value in case.model.graph.input]
            expected = oracle(case.model, dict(zip(names, inputs, strict=True)))
    arguments = []
    for i, array in enumerate(inputs):
        np.save(path.parent / f"in{i}.npy", array)
        arguments += ["-i", path.parent / f"in{i}.npy"]
    for i in range(len(expected)):
        arguments += ["-o", path.parent / f"out{i}.npy"]
    return lanewise("run", path, "--target", target, *arguments), expected


def find_fault(case, target, ops, folder):
    """Returns whether the case was computed, and what is wrong with the outcome."""
    path = save(case.model, folder)
    obstacles = find_obstacles(case.model, ops)
    if obstacles:
        done = lanewise("check", path)
    # Only `run` knows the values of the inputs that decide a shape.
    if not obstacles or ("pin it with" in done.stderr and "not supported" not in done.stderr):
        done, expected = run_case(case, path, target)
    if not obstacles and BEYOND_LIMITS.match(case.name):
        obstacles = {case.model.graph.node[0].op_type}
    if obstacles:
        named = any(name in done.stderr for name in obstacles) and "not supported" in done.stderr
        return False, None if done.returncode == 1 and named else f"unclear: {done.stderr}"
    if done.returncode != 0:
        return False, f"status {done.returncode}: {done.stderr}"

    for i, want in enumerate(expected):
        got = np.load(folder / f"out{i}.npy")
        if (got.dtype, got.shape) != (want.dtype, want.shape):
            return True, f"got {got.dtype}{got.shape}, expected {want.dtype}{want.shape}"
        same = got == want
        if want.dtype.kind == "f":
            same = np.isclose(got, want, rtol=case.rtol, atol=case.atol, equal_nan=True)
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
def test_node_tests(cases, target, pytestconfig, tmp_path):
    ops = supported_ops()
    if not pytestconfig.getoption("--long"):
        # Of the tests that are refused for the same reasons, one is enough.
        cases = {frozenset(find_obstacles(c.model, ops)) or c.name: c for c in cases}.values()
    outcomes = {case.name: find_fault(case, target, ops, tmp_path) for case in cases}
    faults = [f"{name}: {fault}" for name, (_, fault) in outcomes.items() if fault]
    assert not faults, "\n".join(faults)
    computed = sum(was_computed for was_computed, _ in outcomes.values())
    print(f"{computed} of {len(outcomes)} node tests pass, and the others are refused")
    assert computed >= 1201
