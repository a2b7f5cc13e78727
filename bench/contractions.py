"""Convolutions and matrix products with seeded weights, each in `f32` and in `i8`."""

import math
from dataclasses import dataclass

import numpy as np

from .tools import SCRATCH
from .workload import Array, Workload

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
}


def _tensor(shape: Shape, element: str) -> str:
    return f"tensor<{'x'.join(map(str, shape))}x{element}>"


def _constant(name: str, values: Array, element: str) -> str:
    storage = {"float32": "f32", "int8": "i8", "int32": "i32"}[values.dtype.name]
    arrow = f" -> {_tensor(values.shape, element)}" if element != storage else ""
    value = f'dense<"0x{values.tobytes().hex()}"> : {_tensor(values.shape, storage)}'
    return f"  {name} = lw.constant {value}{arrow}\n"


def _write_source(contraction: Contraction, element: str) -> str:
    generator = np.random.default_rng(1)
    channels, spread = contraction.result[-1], contraction.depth**-0.5
    weights: Array = generator.normal(0, spread, contraction.right).astype(np.float32)
    bias: Array = generator.normal(0, 1, channels).astype(np.float32)
    aliases = ""
    activation = weight = summand = result = "f32"
    if element == "i8":
        # As converters write them: a scale for each channel, and zero points on the activations.
        scales = ", ".join(f"{s:.6e}" for s in generator.uniform(0.5, 1, channels) * spread / 64)
        aliases = (
            "!x = !quant.uniform<i8:f32, 0.0471:-3>\n"
            f"!w = !quant.uniform<i8:f32:0, {{{scales}}}>\n"
            f"!y = !quant.uniform<i8:f32, {2.9 if contraction.takes_two_inputs else 0.0817}:2>\n"
        )
        activation, weight, summand, result = "!x", "!w", "i32", "!y"
        weights = generator.integers(-127, 128, contraction.right).astype(np.int8)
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


def write_contractions() -> list[Workload]:
    folder = SCRATCH / "contractions"
    folder.mkdir(parents=True, exist_ok=True)
    workloads = []
    for name, contraction in CONTRACTIONS.items():
        for element in ("f32", "i8"):
            path = folder / f"{name}-{element}.mlir"
            path.write_text(_write_source(contraction, element))
            # The reference sums in another order, and each of the sums rounds.
            workloads.append(Workload(path, 1e-6 * contraction.depth))
    return workloads
