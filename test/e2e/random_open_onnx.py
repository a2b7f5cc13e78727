"""Grows a random ONNX graph whose inputs have open sizes, and knows its results at several."""

from dataclasses import replace

import numpy as np
import onnx
from onnx import helper
from onnx_models import open_onnxruntime
from random_onnx_model import RandomGraph, Recipe, Value
from random_onnx_ops import ANY, FLOATS, type_code
from random_search import require

OTHER_SIZES = 3
RECIPES: list[Recipe] = []


class OpenGraph(RandomGraph):
    """A node is kept only if ONNX Runtime takes it at all sizes."""

    def __init__(self, seed: int):
        super().__init__(seed, quantized=False)
        self.opset = self.choice([13, 17, 18, 19, 21, 23])
        # For each other choice of sizes, the tensors that depend on it.
        self.worlds: list[dict[str, Value]] = [{} for _ in range(OTHER_SIZES)]
        # The sizes that each name stands for, the first being the graph's own.
        self.sizes: dict[str, list[int]] = {}
        self.declared: dict[str, list[int | str]] = {}

    def draw_size(self, is_batch: bool) -> str:
        name = f"n{len(self.sizes)}"
        highest = 3 if is_batch else self.choice([9, 20])
        self.sizes[name] = [self.between(1 if is_batch else 2, highest) for _ in range(4)]
        return name

    def open_input(self, kind: str, shape: list[int | str]) -> Value:
        def make(world):
            return self.data(kind, [self.sizes[s][world] if s in self.sizes else s for s in shape])

        x = self.input(make(0))
        self.declared[x.name] = shape
        for index, world in enumerate(self.worlds, 1):
            world[x.name] = Value(x.name, make(index))
        return x

    def input(self, data):
        """An input that was tried and dropped may have had the same name."""
        x = super().input(data)
        for known in (self.declared, *self.worlds):
            known.pop(x.name, None)
        return x

    def evaluate(self, node, operands, exact):
        for world in self.worlds:
            own = [world.get(value.name, value) for value in operands]
            world.update({value.name: value for value in super().evaluate(node, own, exact)})
        return super().evaluate(node, operands, exact)

    def finish_all(self) -> tuple[onnx.ModelProto, list[tuple[list[np.ndarray], list[Value]]]]:
        """The model, and its inputs and outputs at each choice of sizes."""
        model, outputs = self.finish()
        for declared in model.graph.input:
            dimensions = declared.type.tensor_type.shape.dim
            for dimension, size in zip(
                dimensions, self.declared.get(declared.name, []), strict=False
            ):
                if size in self.sizes:
                    dimension.dim_param = size
        session, calls = open_onnxruntime(model), []
        for world in [{}, *self.worlds]:
            feed = {x.name: world.get(x.name, x).data for x in self.inputs}
            results = zip(outputs, session.run(None, feed), strict=True)
            calls.append(
                ([*feed.values()], [replace(world.get(v.name, v), data=d) for v, d in results])
            )
        return model, calls

    # Arithmetic on shapes, as exporters write it

    def size_of(self, x: Value, axis: int) -> Value:
        if self.chance():
            return self.emit("Gather", self.emit("Shape", x), [axis])
        return self.emit("Slice", self.emit("Shape", x), starts=[axis], ends=[axis + 1 or 99])

    def any_size(self) -> Value:
        x = self.choice(
            [value for value in self.inputs + self.results if value.name in self.worlds[0]]
        )
        require(x.rank > 0)
        return self.size_of(x, self.axis(x.rank))

    def vary(self, size: Value) -> Value:
        """Some function of a size that is not negative."""
        number = [self.between(1, 8)]
        match self.between(0, 8):
            case 0:
                return self.emit(self.choice(["Add", "Min", "Max"]), size, number)
            case 1:
                return self.emit("Div", self.emit("Add", size, number), [self.between(2, 4)])
            case 2:
                return self.emit("Max", self.emit("Sub", size, number), [1])
            case 3:
                return self.emit("Add", self.emit("Mod", size, number), [1])
            case 4:
                return self.emit("Clip", size, np.int64(2), np.int64(self.between(3, 12)))
            case 5:
                real = self.emit("Cast", size, to=type_code("float32"), exact=True)
                scaled = self.emit("Mul", real, self.choice([0.25, 0.5, 0.75, 1.5]), exact=True)
                whole = self.emit(self.choice(["Ceil", "Floor"]), scaled, exact=True)
                return self.emit("Cast", whole, to=type_code("int64"))
            case 6:
                return self.emit("Where", self.condition(size), size, number)
            case 7:
                return self.emit(self.choice(["Add", "Min", "Max"]), size, self.any_size())
        return size

    def condition(self, size: Value) -> Value:
        if self.chance(0.3):
            return self.emit("Equal", self.emit("Mod", size, [self.between(2, 4)]), [0])
        return self.emit(self.choice(["Greater", "Less", "Equal"]), size, [self.between(2, 10)])

    def join(self, sizes: list) -> Value:
        return self.emit("Concat", *[s if isinstance(s, Value) else [s] for s in sizes], axis=0)


def recipe(kinds: str, ranks: tuple[int, int] = (1, 5)):
    def register(add):
        own = range(ranks[0], ranks[1] + 1)
        RECIPES.append(Recipe(add.__name__, lambda g, _, x: add(g, x), kinds.split(), own))
        return add

    return register


@recipe(ANY)
def crop(g, x):
    axis = g.axis(x.rank)
    bound = g.vary(g.size_of(x, axis)) if g.chance(0.7) else g.constant([g.between(1, 12)])
    start, end = g.choice([([0], bound), (g.emit("Neg", bound), [2**62]), (bound, [2**31 - 1])])
    g.emit("Slice", x, start, end, [axis], [g.choice([1, 1, 2, 3])], exact=True)


@recipe(ANY, (2, 5))
def merge_axes(g, x):
    sizes, at = [g.size_of(x, axis) for axis in range(x.rank)], g.between(0, x.rank - 2)
    sizes[at : at + 2] = [g.emit("Mul", *sizes[at : at + 2]) if g.chance() else -1]
    merged = g.emit("Reshape", x, g.join(sizes), exact=True)
    if g.chance(0.4):
        g.emit("Reshape", g.emit("Identity", merged, exact=True), g.emit("Shape", x), exact=True)


@recipe("float32 int32 uint8", (1, 4))
def pad_to_multiple(g, x):
    axis, step = g.between(0, x.rank - 1), g.choice([2, 4, 8])
    lacking = g.emit(
        "Mod", g.emit("Sub", [step], g.emit("Mod", g.size_of(x, axis), [step])), [step]
    )
    pads = [0] * (2 * x.rank)
    pads[axis + x.rank * g.chance(0.8)] = lacking
    padded = g.emit("Pad", x, g.join(pads), mode=g.choice(["constant", "edge"]), exact=True)
    if g.chance():
        sizes = [g.size_of(padded, other) for other in range(x.rank)]
        sizes[axis : axis + 1] = [-1, step]
        g.emit("Reshape", padded, g.join(sizes), exact=True)


@recipe("float32 int32 int64")
def scale_by_size(g, x):
    factor = g.emit("Cast", g.vary(g.any_size()), to=type_code(x.kind), exact=True)
    g.emit(g.choice(["Add", "Mul", "Min"]), x, factor, exact=True)


@recipe("float32 int32 int64")
def add_positions(g, x):
    end = g.emit("Squeeze", g.size_of(x, -1), [0])
    positions = g.emit("Range", np.int64(0), end, np.int64(1))
    if g.chance(0.3):
        limit = g.vary(g.any_size())
        g.emit("Where", g.emit("Less", positions, limit), x, np.zeros((), x.kind), exact=True)
    else:
        g.emit("Add", x, g.emit("Cast", positions, to=type_code(x.kind), exact=True), exact=True)


@recipe("float32 int32")
def choose_by_size(g, x):
    condition = g.condition(g.any_size())
    if g.chance():
        g.emit("Where", condition, x, g.emit("Neg", x, exact=True), exact=True)
        return
    branches = {}
    for branch, op in zip(
        ["then_branch", "else_branch"], g.rng.permutation(["Neg", "Abs"]), strict=True
    ):
        name = f"{branch}{len(g.nodes)}"
        output = helper.make_tensor_value_info(name, type_code(x.kind), None)
        branches[branch] = helper.make_graph(
            [helper.make_node(str(op), [x.name], [name])], name, [], [output]
        )
    g.emit("If", condition, captures=[x], exact=True, **branches)


@recipe(ANY, (1, 4))
def prepend_token(g, x):
    axis, sizes = g.between(0, x.rank - 1), [g.size_of(x, other) for other in range(x.rank)]
    sizes[axis] = g.vary(g.any_size()) if g.chance(0.3) else 1
    token = g.emit("Expand", g.data(x.kind, [1] * x.rank), g.join(sizes), exact=True)
    g.emit("Concat", token, x, axis=axis, exact=True)


@recipe(ANY, (1, 3))
def repeat_by_size(g, x):
    count = g.emit("Min", g.any_size(), [3])
    if g.chance():
        g.emit("Tile", x, g.join([count] + [1] * (x.rank - 1)), exact=True)
    else:
        g.emit("Expand", x, g.join([count] + [1] * x.rank), exact=True)


@recipe(ANY)
def split_by_size(g, x):
    axis = g.axis(x.rank)
    size = g.size_of(x, axis)
    first = g.emit("Min", g.vary(size), g.emit("Sub", size, [1]))
    g.emit("Split", x, g.join([first, g.emit("Sub", size, first)]), axis=axis, count=2, exact=True)


@recipe("float32", (4, 4))
def resize_to_size(g, x):
    sizes = [g.size_of(x, 0), g.size_of(x, 1), g.vary(g.size_of(x, 2)), g.vary(g.any_size())]
    mode = g.choice(["nearest", "linear"])
    coordinates = g.choice(["half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"])
    g.emit("Resize", x, sizes=g.join(sizes), mode=mode, coordinate_transformation_mode=coordinates)


@recipe(FLOATS, (2, 4))
def attend(g, x):
    swapped = g.emit("Transpose", x, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2], exact=True)
    scores = g.emit("Mul", g.emit("MatMul", x, swapped), np.asarray(0.1, x.kind))
    g.emit("MatMul", g.emit("Softmax", scores), x)


@recipe("float32 int32")
def meet_another_input(g, x):
    """Their named sizes are tied."""
    require(x.name in g.declared)
    other = g.open_input(x.kind, g.declared[x.name][g.between(0, x.rank - 1) :])
    g.emit("Sub", x, other, exact=True)
