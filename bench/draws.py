"""Single ops with the types, shapes and scales of real models, drawn from a seed."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

Shape = tuple[int, ...]
BYTES = {"i1": 1, "i8": 1, "ui8": 1, "u8": 1, "f16": 2, "i16": 2, "f32": 4, "i32": 4}
# A `q` marks a quantized type. The usual ones are listed more than once.
REALS = ("f32", "f32", "qi8", "qi8", "qu8", "qi16", "f16")
QUANTIZED = ("qi8", "qi8", "qu8", "qi16")
INTEGERS = ("i32", "ui8", "i16")
MOVED = ("f32", "f32", "ui8", "ui8", "qi8", "f16")


@dataclass(frozen=True)
class Tensor:
    shape: Shape
    storage: str
    # The scale and the zero point as MLIR writes them, if it is quantized.
    quantization: str = ""

    def __str__(self) -> str:
        quantized = f"!quant.uniform<{self.storage}:f32, {self.quantization}>"
        element = quantized if self.quantization else self.storage
        return f"tensor<{''.join(f'{size}x' for size in self.shape)}{element}>"

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * BYTES[self.storage]

    def shaped(self, shape: Sequence[int]) -> "Tensor":
        return replace(self, shape=tuple(shape))

    def along(self, axis: int, size: int | None) -> "Tensor":
        """With another size of one axis, or without that axis."""
        sizes = () if size is None else (size,)
        return self.shaped(self.shape[:axis] + sizes + self.shape[axis + 1 :])


@dataclass(frozen=True)
class Draw:
    # The op's text, with {} for its operands.
    op: str
    operands: Sequence[Tensor]
    result: Tensor
    # The vector instructions that a good kernel spends on 16 bytes of its largest tensor.
    instructions: float = 1

    @property
    def name(self) -> str:
        return self.op.split()[0]

    def describe(self) -> str:
        first = self.operands[0]
        kind = "q" * bool(first.quantization) + first.storage
        shapes = ["x".join(map(str, tensor.shape)) or "1" for tensor in (first, self.result)]
        return f"`{self.op.replace(' {}', '')}`, {kind} {' to '.join(dict.fromkeys(shapes))}"

    def to_text(self) -> str:
        names = [f"%x{i}" for i, _ in enumerate(self.operands)]
        parameters = ", ".join(f"{n}: {t}" for n, t in zip(names, self.operands, strict=True))
        return (
            f"func.func @main({parameters}) -> {self.result} {{\n"
            f"  %y = lw.{self.op.format(', '.join(names))}"
            f" : ({', '.join(map(str, self.operands))}) -> {self.result}\n"
            f"  return %y : {self.result}\n}}\n"
        )


# Instructions for 16 bytes of floats, beyond the one of an addition.
UNARY = dict.fromkeys(["abs", "neg", "ceil", "floor", "round", "clamp {} min = 0.0 max = 6.0"], 2)
UNARY |= {"hard_swish": 5, "leaky_relu {} alpha = 0.1": 3, "reciprocal": 5, "sqrt": 8, "rsqrt": 8}
UNARY |= dict.fromkeys(["exp", "log", "sigmoid", "tanh", "elu", "erf", "sin", "cos"], 16)
UNARY |= {"gelu": 24, "gelu {} approximate": 24}
BINARY = {"add": 1, "sub": 1, "mul": 1, "max": 1, "min": 1, "prelu": 3, "squared_difference": 2}
BINARY |= {"div": 5, "compare gt {}": 2, "compare eq {}": 2}
PLAIN_BINARY = {"and": 1, "or": 1, "xor": 1, "shift_left": 2, "shift_right": 2, "floor_div": 12}
# For 16 bytes: a table or a rescaling, and the same for two operands.
QUANTIZED_UNARY, QUANTIZED_BINARY = 10, 16


class Drawer(random.Random):
    def draw_image(self) -> Shape:
        channels = self.choice([1, 2, 3, 3, 4, 8, 12, 16, 17, 21, 24, 32, 48, 64, 96, 160])
        side = math.sqrt(self.uniform(8000, 24000) / channels)
        height = round(side * self.uniform(0.7, 1))
        return 1, height, round(side * side / height), channels

    def draw_tensor(self, types: Sequence[str], shape: Shape | None = None) -> Tensor:
        name = self.choice(types)
        tensor = Tensor(self.draw_image() if shape is None else shape, name.removeprefix("q"))
        return self.draw_scale(tensor) if name.startswith("q") else tensor

    def draw_scale(self, tensor: Tensor) -> Tensor:
        scale = 0.05 * 3 ** self.uniform(-1, 1)
        if tensor.storage == "i16":
            return replace(tensor, quantization=f"{scale / 128:.8f}")
        zero_point = self.randint(-30, 30) + 128 * (tensor.storage == "u8")
        return replace(tensor, quantization=f"{scale:.6f}:{zero_point}")

    def draw_like(self, tensor: Tensor) -> Tensor:
        return self.draw_scale(tensor) if tensor.quantization else tensor

    def draw_partner(self, x: Tensor) -> Tensor:
        """A second operand: whole, or one value for each channel, each pixel or all."""
        return x.shaped(self.choice([x.shape, x.shape, x.shape[-1:], (*x.shape[:-1], 1), ()]))

    def draw_unary(self) -> Draw:
        op, x = self.choice(list(UNARY)), self.draw_tensor(REALS)
        cost = QUANTIZED_UNARY if x.quantization else UNARY[op] * (1 + (x.storage == "f16"))
        return Draw(op if "{}" in op else op + " {}", [x], self.draw_like(x), cost)

    def draw_binary(self) -> Draw:
        op, x = self.choice(list(BINARY)), self.draw_tensor(REALS)
        other = (lambda tensor: tensor) if op in ("max", "min") else self.draw_like
        result = Tensor(x.shape, "i1") if op.startswith("compare") else other(x)
        cost = BINARY[op]
        if x.quantization and op not in ("max", "min"):
            cost = QUANTIZED_BINARY + 8 * (cost - 1)
        return Draw(
            op if "{}" in op else op + " {}", [x, other(self.draw_partner(x))], result, cost
        )

    def draw_plain(self) -> Draw:
        x, op = self.draw_tensor(INTEGERS), self.choice([*PLAIN_BINARY, "not", "pow", "select"])
        if op == "not":
            return Draw("not {}", [x], x)
        if op == "pow":
            x = Tensor(x.shape, "f32")
            return Draw("pow {}", [x, self.draw_partner(x)], x, 48)
        if op == "select":
            x = self.draw_tensor(MOVED)
            return Draw("select {}", [self.draw_partner(Tensor(x.shape, "i1")), x, x], x, 2)
        return Draw(op + " {}", [x, self.draw_partner(x)], x, PLAIN_BINARY[op])

    def draw_conversion(self) -> Draw:
        q = self.draw_tensor(QUANTIZED)
        real, whole, byte = (Tensor(q.shape, storage) for storage in ("f32", "i32", "i8"))
        source, target = self.sample(["f32", "f16", "i32", "ui8", "i16", "i1"], 2)
        return self.choice(
            [
                Draw("quantize {}", [real], q, 4),
                Draw("dequantize {}", [q], real, 3),
                Draw("requantize {}", [q], self.draw_tensor(QUANTIZED, q.shape), 8),
                Draw("cast {}", [Tensor(q.shape, source)], Tensor(q.shape, target), 2),
                Draw("rescale {} multipliers = [1300000000] shifts = [38]", [whole], byte, 3),
                Draw("table {}", [byte, byte.shaped([256])], byte, QUANTIZED_UNARY),
                Draw("zero_point {}", [real, real], byte, 64),
                Draw("bitcast {}", [byte], Tensor(q.shape, "ui8")),
            ]
        )

    def draw_join(self) -> Draw:
        x, axis = self.draw_tensor(MOVED), self.choice([1, 2, 3, 3, 3])
        if self.random() < 0.5:
            count, axis = self.choice([2, 2, 3, 4, 5, 8]), axis + self.randint(0, 1)
            result = x.shaped([*x.shape[:axis], count, *x.shape[axis:]])
            return Draw(f"stack {{}} axis = {axis}", [x] * count, result)
        sizes = [
            x.shape[axis],
            *(self.randint(1, x.shape[axis]) for _ in range(self.randint(1, 2))),
        ]
        parts = [x.along(axis, size) for size in sizes]
        return Draw(f"concat {{}} axis = {axis}", parts, x.along(axis, sum(sizes)))

    def draw_pad(self) -> Draw:
        x, amount = self.draw_tensor(MOVED), self.randint(1, 4)
        mode = self.choice(["constant", "constant", "reflect", "symmetric", "edge", "wrap"])
        pads = self.choice([[0, amount, amount, 0] * 2] * 3 + [[0] * 7 + [amount]])
        result = x.shaped([size + pads[i] + pads[i + 4] for i, size in enumerate(x.shape)])
        return Draw(f"pad {{}} pads = {pads} mode = {mode}", [x], result)

    def draw_move(self) -> Draw:
        x, axis = self.draw_tensor(MOVED), self.randint(1, 3)
        order = [0, *self.choice([(3, 1, 2), (2, 1, 3), (2, 3, 1), (1, 3, 2)])]
        stride = self.choice([1, 2, -1])
        starts, strides = [0] * 4, [1] * 4
        starts[axis], strides[axis] = (x.shape[axis] - 1) * (stride < 0), stride
        part = x if stride < 0 else x.along(axis, (x.shape[axis] + 1) // 2)
        cut = f"slice {{}} starts = {starts} sizes = {list(part.shape)} strides = {strides}"
        turned = x.shaped([x.shape[i] for i in order])
        count = self.randint(8, 64)
        return self.choice(
            [
                *[Draw(f"transpose {{}} permutation = {order}", [x], turned, 3)] * 2,
                *[Draw(cut, [x], part)] * 2,
                Draw("broadcast {}", [x.along(axis, 1)], x),
                Draw("reshape {}", [x], x.shaped([math.prod(x.shape)])),
                Draw(
                    f"gather {{}} axis = {axis}", [x, Tensor((count,), "i32")], x.along(axis, count)
                ),
                Draw(
                    "gather_nd {}", [x, Tensor((count, 2), "i32")], x.shaped([count, *x.shape[2:]])
                ),
            ]
        )

    def draw_resize(self) -> Draw:
        x, factor = self.draw_tensor(REALS), self.choice([0.3, 0.5, 0.7, 1.5, 2, 2, 4])
        kind = self.choice(["nearest", "bilinear"])
        flag = self.choice(["", " half_pixel", " align_corners"])
        result = x.shaped([1, *(round(size * factor) for size in x.shape[1:3]), x.shape[3]])
        cost = 1 if kind == "nearest" else 32 // BYTES[x.storage]
        return Draw(f"resize {kind} {{}}{flag}", [x], result, cost * min(factor**2, 1))

    def draw_pool(self) -> Draw:
        x, kind = self.draw_tensor(REALS), self.choice(["max", "average"])
        size, stride = self.choice([(2, 2), (3, 1), (3, 2), (5, 1), (7, 1), (4, 4), (9, 1)])
        pad = size // 2 * (stride < size and self.random() < 0.7)
        sides = [max((side + 2 * pad - size) // stride + 1, 0) for side in x.shape[1:3]]
        op = f"pool {kind} {{}} window = {[size] * 2} strides = {[stride] * 2} pads = {[pad] * 4}"
        cost = 6 / stride * (2 if kind == "average" else 1)
        return Draw(op, [x], x.shaped([1, *sides, x.shape[3]]), cost)

    def draw_reduction(self) -> Draw:
        x, kind = self.draw_tensor(REALS), self.choice(["sum", "mean", "max"])
        axes = self.choice([[3], [1, 2], [1], [2]])
        kept = x.shaped([size for axis, size in enumerate(x.shape) if axis not in axes])
        scaled = kept if kind == "max" else self.draw_like(kept)
        x = x if axes != [3] or x.shape[3] > 1 else x.along(3, 2)
        rows = x if x.shape[3] > 1 else x.along(3, 2)
        fractions = {"i8": "0.00390625:-128", "u8": "0.00390625", "i16": "0.000030517578125"}
        shares = replace(rows, quantization=fractions.get(x.storage, ""))
        units = replace(
            rows, quantization={"i8": "0.0078125", "u8": "0.0078125:128"}.get(x.storage, "")
        )
        per_element = 4 / BYTES[x.storage]
        return self.choice(
            [
                *[Draw(f"reduce {kind} {{}} axes = {axes}", [x], scaled, 2)] * 3,
                Draw("arg_reduce max {} axis = 3", [rows], Tensor(x.shape[:3], "i32"), 4),
                Draw("softmax {} axis = 3", [rows], shares, 18 * per_element),
                Draw("l2_normalize {} axis = 3", [rows], units, 6 * per_element),
            ]
        )

    def draw_contraction(self) -> Draw:
        """`lanewise bench` counts their multiply-adds."""
        x, count = self.draw_tensor(["f32"]), self.choice([8, 16, 24])
        _, height, width, depth = x.shape
        weights = x.shaped([count, 2, 2, depth])
        rows = x.shaped([height * width, depth])
        return self.choice(
            [
                Draw("conv {}", [x, weights], x.shaped([1, height - 1, width - 1, count])),
                Draw(
                    "conv_transpose {} strides = [2, 2]",
                    [x, weights],
                    x.shaped([1, 2 * height, 2 * width, count]),
                ),
                Draw("matmul {}", [rows, x.shaped([depth, count])], rows.along(1, count)),
            ]
        )


RECIPES: dict[Callable[[Drawer], Draw], int] = {
    Drawer.draw_unary: 12,
    Drawer.draw_binary: 10,
    Drawer.draw_plain: 5,
    Drawer.draw_conversion: 5,
    Drawer.draw_join: 6,
    Drawer.draw_pad: 4,
    Drawer.draw_move: 8,
    Drawer.draw_resize: 4,
    Drawer.draw_pool: 8,
    Drawer.draw_reduction: 8,
    Drawer.draw_contraction: 1,
}


def draw(seed: int) -> Draw:
    """Some draws break their op's rules, and the compiler refuses those."""
    drawer = Drawer(seed)
    return drawer.choices(list(RECIPES), list(RECIPES.values()))[0](drawer)
