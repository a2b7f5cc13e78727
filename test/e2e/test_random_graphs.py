"""The generator of random graphs reaches the whole dialect, as its ODS records define it."""

import re
from collections import defaultdict

from harness import BUILD, call

from docs.generate_ops import read_records

SEEDS = 1500
PLAIN = ["f32", "f16", "i1", "i8", "ui8", "i16", "ui16", "i32", "ui32", "i64"]
STORAGE = ["i8", "u8", "i16", "u16", "i32"]


def list_spellings(constraint, name, records):
    """A pattern for each value of an enumeration, or one for any other attribute."""
    if constraint.get("baseAttr"):
        constraint = records[constraint["baseAttr"]["def"]]
    if "enumerants" in constraint:
        return [f"{name} = {records[case['def']]['value']} " for case in constraint["enumerants"]]
    return [name] if "Attr" in constraint["!superclasses"] else []


def list_missing_ops(text):
    records, uses = read_records(), defaultdict(str)
    for name, properties in re.findall(r'"lw\.(\w+)"\(.*?\) (<\{.{,200})?', text):
        uses[name] += properties
    for op in (records[name] for name in records["!instanceof"]["LW_Op"]):
        # test_random_control.py draws the ops that take indices.
        if op["!locs"][0].startswith("SizedOps.td"):
            continue
        if op["opName"] not in uses:
            yield op["opName"]
        for constraint, name in op["arguments"]["args"]:
            for spelling in list_spellings(records[constraint["def"]], name, records):
                if spelling not in uses[op["opName"]]:
                    yield f"{op['opName']} with {spelling}"


def list_missing_types(text):
    patterns = [rf"tensor<(\d+x){{{rank}}}[a-z!]" for rank in range(7)]
    patterns += [rf"x{element}>" for element in PLAIN]
    patterns += [f"uniform<{name}:f32" for name in STORAGE]
    patterns += [r"uniform<i8:f32:\d", r"uniform<i8<-127:127>", r"tensor<\?x", r"x\?x", r"x0x"]
    return [pattern for pattern in patterns if not re.search(pattern, text)]


def test_every_op_attribute_and_type_is_generated():
    tool = BUILD / "bin" / "lanewise-random-graphs"
    text = call(tool, "--print", "--mlir-print-op-generic", f"--count={SEEDS}")
    assert not [*list_missing_ops(text), *list_missing_types(text)]
    graphs = text.split("// -----")
    assert max(len(re.findall(r'"lw\.(?!constant)', graph)) for graph in graphs) == 30
