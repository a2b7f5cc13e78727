"""Convolutions and matrix products with seeded weights, each in `f32` and in `i8`.

Some also come in other forms, so that each of the compiler's tiles has a row.
"""

import math
from dataclasses import dataclass

import numpy as np

from .measure import Trial
from .tools import SCRATCH
from .workload import DTYPES, Array, Workload

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Contraction:
    # With {} for the operands.
    op: str
    left: Shape
    right: Shape
    result: Shape
    # Otherwise the right operand is weights, and there is a bias.
    takes_two_inputs: bool = False

    @property
    def depth(self) -> int:
        """How many products each result sums."""
        return math.prod(self.right) // self.result[-1]


PADDED = "lw.conv {} pads = [1, 1, 1, 1]"
CONTRACTIONS = {
    "conv-1x1": Contraction("lw.conv {}", (1, 28, 28, 64), (128, 1, 1, 64), (1, 28, 28, 128)),
    "conv-3x3": Contraction(PADDED, (1, 28, 28, 32), (32, 3, 3, 32), (1, 28, 28, 32)),
    "depthwise-3x3": Contraction(
        f"{PADDED} groups = 96", (1, 56, 56, 96), (96, 3, 3, 1), (1, 56, 56, 96)
    ),
    "fully-connected": Contraction("lw.matmul {} transpose_rhs", (1, 640), (128, 640), (1, 128)),
    "matmul-two-inputs": Contraction("lw.matmul {}", (128, 256), (256, 128), (128, 128), True),
    "matmul-two-inputs-transposed": Contraction(
        "lw.matmul {} transpose_rhs", (128, 64), (128, 64), (128, 128), True
    ),
    "matmul-depth-257": Contraction("lw.matmul {} transpose_rhs", (64, 257), (128, 257), (64, 128)),
}


@dataclass(frozen=True)
class Form:
    """The storage types of the operands, and how the code is built."""

    data: str
    weights: str
    weight_range: tuple[int, int] = (-127, 127)
    half_precision: bool = False
    for_any_core: bool = False


FORMS = {
    "f32": Form("f32", "f32"),
    "i8": Form("i8", "i8"),
    "f16": Form("f32", "f32", half_precision=True),
    "u8": Form("u8", "u8", (0, 255)),
    "u8-i8": Form("u8", "i8"),
    "i8-i4": Form("i8", "i8", (-8, 7)),
    "i8-armv8.0": Form("i8", "i8", for_any_core=True),
}
FURTHER_FORMS = {
    "conv-1x1": ["f16", "u8", "u8-i8", "i8-i4", "i8-armv8.0"],
    "fully-connected": ["u8-i8", "i8-i4", "i8-armv8.0"],
}


def _tensor(shape: Shape, element: str) -> str:
    return f"tensor<{'x'.join(map(str, shape))}x{element}>"


def _constant(name: str, values: Array, element: str) -> str:
    storage = {"float32": "f32", "int8": "i8", "uint8": "ui8", "int32": "i32"}[values.dtype.name]
    arrow = f" -> {_tensor(values.shape, element)}" if element != storage else ""
    value = f'dense<"0x{values.tobytes().hex()}"> : {_tensor(values.shape, storage)}'
    return f"  {name} = lw.constant {value}{arrow}\n"


def _write_source(contraction: Contraction, form: Form) -> str:
    generator = np.random.default_rng(1)
    channels, spread = contraction.result[-1], contraction.depth**-0.5
    weights: Array = generator.normal(0, spread, contraction.right).astype(np.float32)
    bias: Array = generator.normal(0, 1, channels).astype(np.float32)
    aliases = ""
    activation = weight = summand = result = "f32"
    if form.data != "f32":
        low, high = form.weight_range
        middle = 128 if form.data == "u8" else 0
        # As converters write them: a scale for each channel, and zero points on the activations.
        step = spread / ((high + 1) // 2)
        scales = ", ".join(f"{s:.6e}" for s in generator.uniform(0.5, 1, channels) * step)
        scale = 2.9 if contraction.takes_two_inputs else 0.0817
        aliases = (
            f"!x = !quant.uniform<{form.data}:f32, 0.0471:{middle - 3}>\n"
            f"!w = !quant.uniform<{form.weights}:f32:0, {{{scales}}}>\n"
            f"!y = !quant.uniform<{form.data}:f32, {scale}:{middle + 2}>\n"
        )
        activation, weight, summand, result = "!x", "!w", "i32", "!y"
        weights = generator.integers(low, high + 1, contraction.right).astype(DTYPES[form.weights])
        bias = generator.integers(-1000, 1000, channels).astype(np.int32)

    operands = {"%x": _tensor(contraction.left, activation)}
    if contraction.takes_two_inputs:
        operands["%w"] = _tensor(contraction.right, activation)
    parameters = ", ".join(f"{name}: {kind}" for name, kind in operands.items())
    constants = ""
    if not contraction.takes_two_inputs:
        constants = _constant("%w", weights, weight) + _constant("%b", bias, summand)
        operands |= {"%w": _tensor(weights.shape, weight), "%b": _tensor(bias.shape, summand)}
    op, output = contraction.op.format(", ".join(operands)), _tensor(contraction.result, result)
    return (
        f"{aliases}func.func @main({parameters}) -> {output} {{\n{constants}"
        f"  %y = {op} : ({', '.join(operands.values())}) -> {output}\n"
        f"  return %y : {output}\n}}\n"
    )


def write_contractions(suite: str) -> list[Trial]:
    folder = SCRATCH / "contractions"
    folder.mkdir(parents=True, exist_ok=True)
    trials = []
    for name, contraction in CONTRACTIONS.items():
        for suffix in ("f32", "i8", *FURTHER_FORMS.get(name, ())):
            form, path = FORMS[suffix], folder / f"{name}-{suffix}.mlir"
            path.write_text(_write_source(contraction, form))
            # The reference sums in another order, and each of the sums rounds.
            rounding = 2**-10 if form.half_precision else 1e-6
            workload = Workload(path, rounding * contraction.depth)
            flags = ["--precision", "f16"] if form.half_precision else []
            trials.append(Trial(suite, workload, flags, for_any_core=form.for_any_core))
    return trials
