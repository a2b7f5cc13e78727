"""Compares compiled code with the interpreter on random `lw` graphs with loops, branches, state
and indices that depend on the data. Many of those indices are far outside their axes.

As a script it runs any number of them: `test_random_control.py --count 2000 --target host`.
"""

import re
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, difference, run_model
from random_search import Draws, search

CALLS = 7
ELEMENTS = {"i8": np.int8, "i16": np.int16, "i32": np.int32, "f32": np.float32}


class Program(Draws):
    """Most values are matrices of one type, so that any can stand in another's place."""

    def __init__(self, seed: int):
        super().__init__(seed)
        self.element = self.choice([*ELEMENTS])
        self.rows, self.columns = self.between(2, 9), self.choice([1, 3, 4, 16, 21, 64, 200])
        self.is_open = self.chance(0.35)
        self.height = "?" if self.is_open else self.rows
        self.matrix = self.type(self.height, self.columns)
        self.lines: list[str] = []
        self.names = 0

    def type(self, *shape, element=None) -> str:
        return f"tensor<{''.join(f'{size}x' for size in shape)}{element or self.element}>"

    def name(self) -> str:
        self.names += 1
        return f"%v{self.names}"

    def emit(self, text: str) -> str:
        self.lines.append(f"{(name := self.name())} = {text}")
        return name

    def op(self, text: str, operands: list[str], result: str) -> str:
        return self.emit(f"lw.{text} : ({', '.join(operands)}) -> {result}")

    def number(self, value: int) -> str:
        return self.emit(f"arith.constant {value} : index")

    def sizes(self, size: str = "%n") -> str:
        return f"sizes = [{size if self.is_open else ''}]"

    def index(self, turns: list[str]) -> str:
        if turns and self.chance():
            return self.choice(turns)
        if self.chance(0.3):
            return self.number(self.between(-1, self.rows))
        return self.op(f"index {self.choice(['%i', '%j'])}", ["tensor<i32>"], "index")

    def condition(self, x: str) -> str:
        scalar = self.type()
        low = self.op(f"reduce min {x} axes = [0, 1]", [self.matrix], scalar)
        number = self.op(f"cast {low}", [scalar], "tensor<i32>")
        bound = self.choice(["%i", "%j"])
        first = self.choice([number, "%i"])
        return self.op(f"compare lt {first}, {bound}", ["tensor<i32>"] * 2, "tensor<i1>")

    def combine(self, x: str, y: str, types: list[str]) -> str:
        name = self.choice(["add", "sub", "max"])
        wraps = " overflow = wrap" * (name != "max" and self.element != "f32")
        return self.op(f"{name} {x}, {y}{wraps}", types, types[0])

    def part(self, x: str, turns: list[str], rows: int, columns: int) -> str:
        starts = f"starts = [{self.index(turns)}, {self.index(turns)}] sizes = []"
        strides = self.choice(["", "", " strides = [-1, 1]", " strides = [1, -1]"])
        types = [self.matrix, "index", "index"]
        return self.op(f"dynamic_slice {x} {starts}{strides}", types, self.type(rows, columns))

    def update(self, values: list[str], turns: list[str]) -> str:
        shape = self.between(1, 2), self.choice([self.columns, self.between(1, self.columns)])
        part = self.part(self.choice(values), turns, *shape)
        if self.chance():
            other = self.part(self.choice(values), turns, *shape)
            part = self.combine(part, other, [self.type(*shape)] * 2)
        starts = f"starts = [{self.index(turns)}, {self.index(turns)}]"
        types = [self.matrix, self.type(*shape), "index", "index"]
        return self.op(f"dynamic_update {self.choice(values)}, {part} {starts}", types, self.matrix)

    def add_row(self, values: list[str], turns: list[str]) -> str:
        row, types = (
            self.part(self.choice(values), turns, 1, self.columns),
            [self.type(1, self.columns)],
        )
        if self.chance():
            return self.combine(self.choice(values), row, [self.matrix, *types])
        return self.op(
            f"dynamic_broadcast {row} {self.sizes()}", types + ["index"] * self.is_open, self.matrix
        )

    def add_counts(self, values: list[str], turns: list[str]) -> str:
        length = "?" if self.is_open else self.rows * self.columns
        flat, counts, sizes = (
            self.type(length),
            self.type(length, element="i32"),
            ["index"] * self.is_open,
        )
        x = self.op(
            f"dynamic_reshape {self.choice(values)} {self.sizes('%all')}",
            [self.matrix, *sizes],
            flat,
        )
        steps = self.op(f"iota {self.index(turns)} {self.sizes('%all')}", ["index", *sizes], counts)
        x = self.combine(x, self.op(f"cast {steps}", [counts], flat), [flat] * 2)
        return self.op(f"dynamic_reshape {x} {self.sizes()}", [flat, *sizes], self.matrix)

    def slide(self, old: str, values: list[str]) -> str:
        """Drops the oldest rows of a history, and appends new ones."""
        count = self.between(1, 2)
        new, longer = self.type(count, self.columns), self.type(self.rows + count, self.columns)
        part = self.part(self.choice(values), [], count, self.columns)
        joined = self.op(f"concat {old}, {part} axis = 0", [self.matrix, new], longer)
        window = f"starts = [{count}, 0] sizes = [{self.rows}, {self.columns}]"
        return self.op(f"slice {joined} {window}", [longer], self.matrix)

    def end(self, word: str, results: list[str], types: list[str]) -> None:
        self.lines.append(f"{word} {', '.join(results)} : {', '.join(types)}")

    def branch(self, values: list[str], turns: list[str], depth: int) -> list[str]:
        results = [self.name() for _ in range(self.between(1, 2))]
        types = [self.matrix] * len(results)
        self.lines.append(f"{', '.join(results)} = lw.if {self.condition(self.choice(values))} {{")
        for closing in ("} else {", f"}} : (tensor<i1>) -> ({', '.join(types)})"):
            inner = self.grow(values, turns, depth + 1, self.between(0, 3))
            self.end("lw.yield", [self.choice(inner[-3:]) for _ in results], types)
            self.lines.append(closing)
        return results

    def loop(self, values: list[str], turns: list[str], depth: int) -> list[str]:
        inits = [self.choice(values) for _ in range(self.between(1, 3))]
        flags = [self.condition(self.choice(values))] * self.chance(0.3)
        types = ["tensor<i1>"] * len(flags) + [self.matrix] * len(inits)
        results, carried = ([self.name() for _ in types] for _ in range(2))
        counts = [self.number(self.between(0, 5)), self.op("index %j", ["tensor<i32>"], "index")]
        count, turn = self.choice(counts + ["%n"] * self.is_open), self.name()
        head = f"lw.loop {count}{' while' * len(flags)} inits = [{', '.join(flags + inits)}]"
        arguments = "".join(f", {name}: {t}" for name, t in zip(carried, types, strict=True))
        self.lines += [f"{', '.join(results)} = {head} {{", f"^body({turn}: index{arguments}):"]
        inner = self.grow(
            values[-1:] + carried[len(flags) :], [*turns, turn], depth + 1, self.between(0, 4)
        )
        going = [self.condition(inner[-1]) for _ in flags]
        self.end("lw.yield", going + [self.choice(inner[-4:]) for _ in inits], types)
        self.lines.append(f"}} : (index, {', '.join(types)}) -> ({', '.join(types)})")
        return results[len(flags) :]

    def grow(self, values: list[str], turns: list[str], depth: int, count: int) -> list[str]:
        values = [*values]
        for _ in range(count):
            recent = values[-3:]
            if depth < 2 and self.chance(0.3):
                values += self.choice([self.branch, self.loop])(recent, turns, depth)
            elif self.chance(0.35):
                values.append(self.combine(recent[-1], self.choice(values), [self.matrix] * 2))
            else:
                recipes = [self.update, self.update, self.add_row, self.add_counts]
                values.append(self.choice(recipes)(recent, turns))
        return values

    def write(self) -> tuple[str, int]:
        """The function, and how many outputs it has."""
        states = [] if self.is_open else [self.name() for _ in range(self.between(0, 2))]
        if self.is_open:
            self.lines += [
                f"%n = tensor.dim %x, {self.number(0)} : {self.matrix}",
                f"%all = arith.muli %n, {self.number(self.columns)} : index",
            ]
        slid = {state: self.slide(state, ["%x"]) for state in states if self.chance()}
        values = self.grow(
            ["%x", *(slid.get(state, state) for state in states)], [], 0, self.between(1, 5)
        )
        outputs = [values[-1], *(self.choice(values) for _ in range(self.between(0, 1)))]
        kept = [slid.get(state) or self.choice(values) for state in states]
        self.end("return", outputs + kept, [self.matrix] * len(outputs + kept))
        first = f"dense<{'3.0' if self.element == 'f32' else 3}> : {self.matrix}"
        arguments = "".join(f", {state}: {self.matrix} {{lw.state = {first}}}" for state in states)
        results = [self.matrix] * len(outputs) + [f"{self.matrix} {{lw.state}}"] * len(states)
        head = f"func.func @main(%x: {self.matrix}, %i: tensor<i32>, %j: tensor<i32>{arguments})"
        return "\n".join([f"{head} -> ({', '.join(results)}) {{", *self.lines, "}\n"]), len(outputs)

    def draw_inputs(self) -> list[np.ndarray]:
        x = self.rng.integers(-9, 99, (CALLS, self.rows, self.columns)).astype(
            ELEMENTS[self.element]
        )
        wild = self.rng.choice([-(2**31), -1, 0, 1, 2, 5, 20, 2**31 - 1], CALLS)
        return [x, np.int32(wild), np.int32(self.rng.integers(-1, 6, CALLS))]


def compare(seed: int, target: str, folder: Path) -> str | None:
    program, path = Program(seed), folder / "model.mlir"
    text, count = program.write()
    path.write_text(text)
    inputs = program.draw_inputs()
    flags = program.choice(
        [[], [], [], ["--threads"], ["--no-fusion"], ["--in-place"], ["--strided"]]
    )
    try:
        expected = run_model(path, inputs, count, "reference", "--calls")
        results = run_model(path, inputs, count, target, "--calls", *flags)
    except AssertionError as error:
        return f"seed {seed} {flags}: {error}"
    faults = (difference(got, want) for got, want in zip(results, expected, strict=True))
    return next((f"seed {seed} {flags}: {fault}" for fault in faults if fault), None)


@pytest.mark.parametrize(
    ("target", "seed"),
    [
        *(("host", seed) for seed in range(40)),
        *(("aarch64-linux-gnu", seed) for seed in range(40, 70)),
    ],
)
def test_random_program(target, seed, tmp_path):
    assert compare(seed, target, tmp_path) is None


def test_every_op_that_takes_an_index_or_a_graph_is_drawn():
    folder = ROOT / "include/lanewise/Dialect/LW"
    definitions = (folder / "SizedOps.td").read_text() + (folder / "ControlOps.td").read_text()
    text = "".join(Program(seed).write()[0] for seed in range(40))
    names = set(re.findall(r'^def LW_\w+Op : .*?"(\w+)"', definitions, re.M))
    assert names - set(re.findall(r"lw\.(\w+)", text)) == {"call"}


if __name__ == "__main__":
    sys.exit(search(compare, __doc__, 200))
