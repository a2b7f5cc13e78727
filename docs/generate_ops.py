"""Prints docs/ops.md, the reference of the `lw` ops, from their ODS records."""

import json
import re
import subprocess
import textwrap
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
LLVM = Path("/usr/lib/llvm-22")
FAMILIES = {
    "BinaryOps.td": "Elementwise ops of several operands",
    "UnaryOps.td": "Elementwise ops of one operand",
    "ConversionOps.td": "Conversions",
    "ShapeOps.td": "Constants and shapes",
    "ReductionOps.td": "Pools and reductions",
    "ContractionOps.td": "Convolutions and matrix products",
    "SizedOps.td": "Sizes and indices at run time",
    "ControlOps.td": "Branches, loops and calls",
}
HEAD = """# The `lw` ops

[dialect.md](dialect.md) has the rules that all ops share, and [numerics.md](numerics.md) the
notation. Square brackets enclose what is optional, or after `=` a list of operands. Each op ends
with `: (operand types) -> type`.

This page comes from the ODS records: `python3 docs/generate_ops.py > docs/ops.md`."""

Record = dict[str, Any]


def read_records() -> dict[str, Any]:
    command = [f"{LLVM}/bin/llvm-tblgen", "--dump-json", f"-I{ROOT}/include", f"-I{LLVM}/include"]
    command.append(f"{ROOT}/include/lanewise/Dialect/LW/LWOps.td")
    records: dict[str, Any] = json.loads(subprocess.check_output(command))
    return records


def describe_argument(constraint: Record, name: str, records: dict[str, Any]) -> str:
    if constraint.get("baseAttr"):
        constraint = records[constraint["baseAttr"]["def"]]
    if "enumerants" in constraint:
        return "|".join(records[case["def"]]["str"] for case in constraint["enumerants"])
    if "Attr" not in constraint["!superclasses"]:
        return f"%{name}..." if "Variadic" in constraint["!superclasses"] else f"%{name}"
    if "Str" in constraint["!name"]:
        return "STRING"
    kinds = {"UnitAttr": "", "DenseI64ArrayAttr": "LIST", "DenseI32ArrayAttr": "LIST"}
    return kinds.get(constraint["!name"], "INTEGER" if "Int" in constraint["!name"] else "REAL")


def describe_syntax(op: Record, records: dict[str, Any]) -> str:
    arguments = {
        name: describe_argument(records[constraint["def"]], name, records)
        for constraint, name in op["arguments"]["args"]
    }
    arguments |= {name: "{…}" for _, name in op["regions"]["args"]}
    before, _, after = op["assemblyFormat"].partition("attr-dict")
    # Brackets that are written must not look like those around what is optional.
    text = " ".join((before or after).split()).replace("`[` ", "⟦").replace(" `]`", "⟧")
    text = text.replace("^ `:` type($values)", "^").replace("`(` ", "⦅").replace(" `)`", "⦆")
    text = re.sub(r"custom<\w+>\((\S+?)\)", r"\1", text)
    text = re.sub(r"oilist\((.*)\)", lambda match: f"[{match[1].replace('|', '] [')}]", text)
    text = re.sub(r"\((.*?)\^\)\?", r"[\1]", text).replace("`", "")
    text = re.sub(r"\$(\w+)", lambda match: arguments[match[1]], text)
    text = re.sub(r" +([],])", r"\1", text).replace("[ ", "[")
    clauses = re.findall(r"\[.*?\]|[^[]+", f"lw.{op['opName']} {text}")
    lines = [""]
    for clause in filter(None, map(str.strip, clauses)):
        if len(lines[-1] + clause) >= 100:
            lines.append("   ")
        lines[-1] += " " * bool(lines[-1]) + clause
    return "\n".join(lines).translate(str.maketrans("⟦⟧⦅⦆", "[]()"))


def main() -> None:
    records = read_records()
    ops = [records[name] for name in records["!instanceof"]["Op"]]
    parts = [HEAD]
    for source, title in FAMILIES.items():
        parts.append(f"## {title}")
        for op in ops:
            if not op["!locs"][0].startswith(source):
                continue
            parts += [f"### `lw.{op['opName']}`", f"{op['summary']}."]
            if op["assemblyFormat"]:
                parts.append(f"```\n{describe_syntax(op, records)}\n```")
            parts.append(textwrap.dedent(op["description"]).strip())
    print("\n\n".join(filter(None, parts)))


if __name__ == "__main__":
    main()
