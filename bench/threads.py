"""Wall-clock time on the host of compute-bound kernels, on one thread and on two."""

import tempfile
from pathlib import Path

from .markdown import format_ratio, format_table
from .tools import BENCH, CLANG, LANEWISE, ROOT, call

IMAGE = "tensor<1x56x56x64xf32>"
# The op, its operands' types and its result's.
KERNELS = {
    "gelu, `f32`": ("lw.gelu %in0", ["tensor<1000000xf32>"], "tensor<1000000xf32>"),
    "3x3 convolution, `f32`": (
        "lw.conv %in0, %weights pads = [1, 1, 1, 1]",
        [IMAGE, "tensor<64x3x3x64xf32>"],
        IMAGE,
    ),
}


def _write_model(name: str, path: Path) -> None:
    text, operands, result = KERNELS[name]
    weights = [str(i % 7 / 8) for i in range(64 * 3 * 3 * 64)]
    flat = f"tensor<{len(weights)}xf32>"
    constants = (
        f"%flat = lw.constant dense<[{', '.join(weights)}]> : {flat}\n"
        f"%weights = lw.reshape %flat : ({flat}) -> {operands[1]}\n"
        if len(operands) > 1
        else ""
    )
    path.write_text(
        f"func.func @main(%in0: {operands[0]}) -> {result} {{\n{constants}"
        f"%r = {text} : ({', '.join(operands)}) -> {result}\nreturn %r : {result}\n}}\n"
    )


def _measure(name: str, folder: Path) -> list[float]:
    model, program = folder / "model.mlir", folder / "program"
    _write_model(name, model)
    call(LANEWISE, "compile", model, "--target", "host", "-o", folder / "plain.o")
    call(LANEWISE, "compile", model, "--target", "host", "-o", folder / "shared.o", "--threads")
    sources = [BENCH / "threads.c", *ROOT.glob("lib/Runtime/**/*.c"), *folder.glob("*.o")]
    call(CLANG, "-O2", f"-I{ROOT}/include", *sources, "-pthread", "-lm", "-o", program)
    return [float(word) for word in call(program).split()]


def tabulate_threads() -> str:
    """Each time is the least of many runs. The gain is over the faster of the other two."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name in KERNELS:
            plain, one, two = _measure(name, Path(folder))
            times = [f"{seconds * 1e3:.2f} ms" for seconds in (plain, one, two)]
            rows.append([name, *times, format_ratio(min(plain, one) / two)])
    headings = ["Kernel", "Without `--threads`", "One thread", "Two threads", "Gain"]
    return format_table(headings, rows)
