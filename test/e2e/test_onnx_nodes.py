"""ONNX's own node tests: each one passes or is refused by name, and none is wrong."""

import functools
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
BEYOND_LIMITS = re.compile(r"test_(training_dropout(?!_zero)|scatter\w+_mean|scan_sum)")


def run_onnx_evaluator(model, inputs):
    return ReferenceEvaluator(model).run(None, inputs)


def invert_in_doubles(_, inputs):
    signal = np.float64(next(iter(inputs.values())))
    result = np.fft.ifft(signal[..., 0] + 1j * signal[..., 1], axis=1)
    return [np.float32(np.stack([result.real, result.imag], -1))]


# Tests whose stored values are not their graphs' results, and who is asked instead.
OTHER_ORACLES = {
    # It counts the cells beyond the padding, which ONNX Runtime does not.
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": run_onnxruntime,
    # They hold LogSoftmax's values, but their nodes round 1 + ε to 1, in ONNX's own evaluator too.
    r"test_logsoftmax_small_log_probability_.*_expanded.*": run_onnx_evaluator,
    # Where the result is 0, they hold the rounding error of a transform in 32 bits.
    r"test_dft_inverse(_opset19)?": invert_in_doubles,
    # It holds a softmax that was rounded to 16 bits at each step, and not once.
    "test_attention_4d_causal_fp16_expanded": run_onnxruntime,
}


@functools.cache
def get_cases():
    """The `onnx` package computes its tests when it is asked for them."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return collect_testcases()


def find_obstacles(graph, ops):
    """The names of the ops and types in a graph that Lanewise does not have."""
    found = {node.op_type for node in graph.node} - ops
    attributes = [attribute for node in graph.node for attribute in node.attribute]
    codes = [a.i for a in attributes if a.name in ("to", "output_dtype") and a.i]
    codes += [a.t.data_type for a in attributes if a.HasField("t")]
    for inner in (attribute.g for attribute in attributes if attribute.HasField("g")):
        found |= find_obstacles(inner, ops) - {"sequence"}
    for value in (*graph.input, *graph.output):
        if value.type.HasField("tensor_type"):
            codes.append(value.type.tensor_type.elem_type or onnx.TensorProto.FLOAT)
        elif value.type.WhichOneof("value"):
            found.add(value.type.WhichOneof("value").removesuffix("_type"))
    names = {onnx.TensorProto.DataType.Name(code) for code in codes}
    return found | {name.lower() for name in names - TYPES}


def to_arrays(values):
    def convert(value):
        if isinstance(value, onnx.TensorProto):
            return onnx.numpy_helper.to_array(value)
        # A sequence's tensors may differ in shape.
        return value if isinstance(value, list) else np.asarray(value)

    return [convert(value) for value in values]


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
    obstacles = find_obstacles(case.model.graph, ops)
    if obstacles:
        done = lanewise("check", path)
    # Only `run` knows the values of the inputs that decide a shape.
    if (
        not obstacles
        or not done.returncode
        or ("pin " in done.stderr and "not supported" not in done.stderr)
    ):
        done, expected = run_case(case, path, target)
    if not obstacles and BEYOND_LIMITS.match(case.name):
        obstacles = {case.model.graph.node[0].op_type}
    # Doubles inside a graph are no obstacle, unless their digits matter.
    if obstacles and (done.returncode or obstacles != {"double"}):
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
def test_node_tests(target, pytestconfig, tmp_path):
    cases, ops = get_cases(), supported_ops()
    if not pytestconfig.getoption("--long"):
        # Of the tests that are refused for the same reasons, one is enough.
        cases = {frozenset(find_obstacles(c.model.graph, ops)) or c.name: c for c in cases}.values()
    outcomes = {case.name: find_fault(case, target, ops, tmp_path) for case in cases}
    faults = [f"{name}: {fault}" for name, (_, fault) in outcomes.items() if fault]
    assert not faults, "\n".join(faults)
    computed = sum(was_computed for was_computed, _ in outcomes.values())
    print(f"{computed} of {len(outcomes)} node tests pass, and the others are refused")
    assert computed >= 1500
