"""A seeded sample of what the fuzzers try: each mutant is taken, or refused with a message."""

import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from ai_edge_litert import schema_py_generated as schema
from fuzz_seeds import write_seeds
from harness import MUTATE, call, measure_peak
from onnx_models import build, save, supported_ops
from single_onnx_nodes import list_single_nodes, with_operands
from tflite_builder import Graph, misalign_zero_points


def find_taken(reader, paths):
    """Each file must be taken, or refused with a message."""
    report = call(MUTATE, reader, *paths)
    return [Path(path) for path in re.findall(r"^(.*): taken$", report, re.M)]


def list_tflite_ops(path):
    names = {number: name for name, number in vars(schema.BuiltinOperator).items()}
    codes = schema.ModelT.InitFromPackedBuf(path.read_bytes()).operatorCodes
    return {names[code.builtinCode] for code in codes} | {
        code.customCode.decode() for code in codes if code.customCode
    }


def list_onnx_ops(path):
    return {node.op_type for node in onnx.load_from_string(path.read_bytes()).graph.node}


@pytest.mark.parametrize(
    ("section", "list_ops"), [("TFLite", list_tflite_ops), ("ONNX", list_onnx_ops)]
)
def test_every_op_is_in_a_seed_that_is_taken(section, list_ops, tmp_path):
    """Mutants of an invalid seed rarely get past an op's first check."""
    taken = find_taken(section.lower(), write_seeds(section.lower(), tmp_path))
    assert not supported_ops(section).difference(*map(list_ops, taken))


def make_wrong(array):
    """Yields the array with other ranks, sizes and types."""
    shape = array.shape
    shapes = [(), (0,), shape[1:], (*shape, 2), (*shape[:-1], sum(shape[-1:]) + 1)]
    yield from (np.resize(array, other) for other in dict.fromkeys(shapes) if other != shape)
    yield np.ones(shape, "i8" if array.dtype.kind == "f" else "f4")


def test_each_onnx_op_with_each_operand_wrong(tmp_path):
    paths = []
    for model, operands in list_single_nodes():
        for index, operand in enumerate(operands):
            for wrong in make_wrong(operand):
                changed = with_operands(model, [*operands[:index], wrong, *operands[index + 1 :]])
                paths.append(tmp_path / f"{model.graph.name}-{len(paths)}")
                paths[-1].write_bytes(changed.SerializeToString())
    assert len(paths) / 10 < len(find_taken("onnx", paths)) < len(paths) / 2


@pytest.mark.parametrize(
    ("reader", "count"),
    [("tflite", 10_000), ("onnx", 10_000), ("tosa", 5000), ("npy", 5000), ("lw", 600)],
)
def test_mutants(reader, count, tmp_path):
    seeds = write_seeds(reader, tmp_path / "seeds")
    flags = [f"--mutants={count}", f"--last={tmp_path / 'mutant'}"]
    report = call(MUTATE, reader, *flags, *seeds)
    taken, refused = map(int, re.findall(r"\d+", report))
    # Mutants that all fail at the door would test nothing.
    assert min(taken, refused) > count / 10, report


def test_mutants_of_misaligned_zero_points(tmp_path):
    """The sanitized build stops at a misaligned load, in the mutator as in the reader."""
    g = Graph()
    g.op("DEQUANTIZE", [g.input("int8", [4], scale=0.5)], [g.tensor("float32", [4])])
    (tmp_path / "seed").write_bytes(misalign_zero_points(g.serialize()))
    flags = ["--mutants=50", f"--last={tmp_path / 'mutant'}"]
    report = call(MUTATE, "tflite", *flags, tmp_path / "seed")
    assert int(report.split()[0]) > 0, report


def test_the_constants_of_earlier_files_are_freed(tmp_path):
    """Otherwise a fuzzer runs out of memory at a file that alone would not."""
    indices = 5_000_000
    scales = {"scales": np.array([indices / 4], "f4")}
    model = save(build("y = Resize (x, , scales)", "float[4] x", scales), tmp_path)
    few, many = (measure_peak(MUTATE, "onnx", *[model] * count) for count in (2, 10))
    assert many - few < 2 * indices * 4
