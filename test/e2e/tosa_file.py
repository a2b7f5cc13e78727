"""Writes .tosa files. A graph is first a dictionary, which is open to edits."""

import ast
import json
import re
import tempfile
from pathlib import Path

import numpy as np
from harness import ROOT, call

TYPES = {"i1": "BOOL", "f16": "FP16", "f32": "FP32"}
FIELDS = {"acc_type": "accumulator", "perms": "permutation", "min_val": "low", "max_val": "high"}


def name_type(element: str) -> str:
    return TYPES.get(element, f"INT{element[1:]}")


def encode(values, element: str) -> list[int]:
    if element[0] == "f":
        return list(np.array(values, f"f{int(element[1:]) // 8}").tobytes())
    bits = 8 if element == "i1" else int(element[1:])
    digits = np.ravel(values).astype("i8")[:, None] >> np.arange(bits) & 1
    return np.packbits(digits.astype("u1"), bitorder="little").tolist()


def convert_attribute(name: str, text: str):
    if text.startswith("array"):
        return [int(number) for number in text[:-1].split(":")[1].split(",")]
    if text.startswith("#"):
        return re.search("<(.*?)(_NEIGHBOR)?>", text)[1]
    if name == "acc_type":
        return name_type(text)
    number, _, element = text.partition(" : ")
    return encode(json.loads(number), element) if name.endswith("_val") else json.loads(number)


def describe_tensor(name: str, kind: str) -> dict:
    """A quantized type is written as its storage."""
    *sizes, element = re.sub(r"!quant.uniform<(\w+).*", r"\1>", kind)[len("tensor<") : -1].split(
        "x"
    )
    shape = [-1 if size == "?" else int(size) for size in sizes]
    return {"name": name, "shape": shape, "type": name_type(element)}


def describe(inputs: dict[str, str], lines: list[str], outputs: list[str]) -> dict:
    """`inputs` has each one's type, and `lines` are ops of MLIR in generic form."""
    tensors = [describe_tensor(name, kind) for name, kind in inputs.items()]
    operators, shapes = [], []
    for line in lines:
        result, name, kind = re.fullmatch(r'(%\w+) = "?tosa\.(\w+).* -> (.*)', line).groups()
        op = {"opcode": name.upper(), "inputs": re.findall(r"%\w+", line)[1:], "outputs": [result]}
        operators.append(op)
        values = ast.literal_eval(re.search("dense<(.*?)>", line)[1]) if "const" in name else None
        if name == "const_shape":
            shapes.append({"name": result, "rank": len(values), "data": encode(values, "i64")})
            continue
        tensors.append(describe_tensor(result, kind))
        if name == "const":
            tensors[-1]["data"] = encode(values, kind[:-1].split("x")[-1])
        elif pairs := re.findall(r"(\w+) = (array<.*?>|[^,}]+)", line.partition("{")[2]):
            op["options_type"] = name.upper()
            op["options"] = {FIELDS.get(k, k): convert_attribute(k, v) for k, v in pairs}
    block = {"operators": operators, "tensors": tensors, "shapes": shapes}
    block |= {"name": "main", "inputs": list(inputs), "outputs": outputs}
    return {"version": {"first": 1, "second": 0}, "regions": [{"name": "main", "blocks": [block]}]}


def serialize(*graphs: dict) -> list[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{index}.json") for index in range(len(graphs))]
        for path, graph in zip(paths, graphs, strict=True):
            path.write_text(json.dumps(graph))
        call("flatc", "--binary", "-o", folder, ROOT / "lib/Import/TOSA/Schema.fbs", *paths)
        return [path.with_suffix(".bin").read_bytes() for path in paths]
