"""Runs functions on tensors with nothing but upstream's stock tools."""

import subprocess
import tempfile
from collections.abc import Sequence

import numpy as np
from harness import BUILD, LLVM, call

PLUGIN = BUILD / "lib" / "LanewisePlugin.so"
TO_LLVM = [
    "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops"
    " function-boundary-type-conversion=identity-layout-map}",
    "convert-linalg-to-loops",
    "expand-strided-metadata",
    "lower-affine",
    "arith-expand",
    "convert-scf-to-cf",
    "convert-math-to-llvm",
    "convert-math-to-libm",
    "convert-to-llvm",
    "reconcile-unrealized-casts",
]


def optimize(text: str, *passes: str, plugin: bool = False) -> str:
    flags = [f"--load-dialect-plugin={PLUGIN}"] * plugin
    pipeline = f"--pass-pipeline=builtin.module({','.join(passes)})"
    return call(LLVM / "mlir-opt", "--mlir-disable-threading", *flags, pipeline, input=text)


def storage_type(array: np.ndarray, open_axes: Sequence[int] = ()) -> str:
    extents = "".join("?x" if i in open_axes else f"{n}x" for i, n in enumerate(array.shape))
    return f"tensor<{extents}{'f' if array.dtype.kind == 'f' else 'i'}{8 * array.itemsize}>"


def write_caller(inputs: Sequence[tuple[np.ndarray, str]], outputs) -> str:
    """A function that calls `@main`, and writes each result's bytes to the standard output."""
    lines = ["%stdout = arith.constant 1 : i32"]
    for i, (array, declared) in enumerate(inputs):
        data = f'"0x{array.tobytes().hex()}"' if array.size else ""
        lines += [
            f"%data{i} = arith.constant dense<{data}> : {storage_type(array)}",
            f"%in{i} = tensor.cast %data{i} : {storage_type(array)} to {declared}",
        ]
    lines.append(
        f"%out:{len(outputs)} = call @main({', '.join(f'%in{i}' for i in range(len(inputs)))})"
        f" : ({', '.join(t for _, t in inputs)}) -> ({', '.join(t for _, t in outputs)})"
    )
    for i, (array, declared) in enumerate(outputs):
        buffer = storage_type(array).replace("tensor", "memref")
        lines += [
            f"%buffer{i} = memref.alloc() : {buffer}",
            f"%fixed{i} = tensor.cast %out#{i} : {declared} to {storage_type(array)}",
            f"bufferization.materialize_in_destination %fixed{i} in writable %buffer{i}"
            f" : ({storage_type(array)}, {buffer}) -> ()",
            f"%at{i} = memref.extract_aligned_pointer_as_index %buffer{i} : {buffer} -> index",
            f"%size{i} = arith.constant {array.nbytes} : index",
            f"call @write(%stdout, %at{i}, %size{i}) : (i32, index, index) -> index",
        ]
    return (
        "\n".join(
            ["func.func private @write(i32, index, index) -> index", "func.func @run() {", *lines]
        )
        + "\nreturn\n}\n"
    )


def run_natively(program: str) -> bytes:
    helpers = f"--shared-libs={LLVM.parent}/lib/libmlir_c_runner_utils.so"
    command = [LLVM / "mlir-runner", "-e=run", "--entry-point-result=void", helpers]
    return subprocess.check_output(command, input=program.encode(), timeout=300)


def run_on_aarch64(program: str) -> bytes:
    code = call(LLVM / "mlir-translate", "--mlir-to-llvmir", input=program)
    code = code.replace("@main(", "@model(")
    with tempfile.TemporaryDirectory() as folder:
        back_end = [LLVM / "llc", "-mtriple=aarch64-linux-gnu", "-filetype=obj", "-o=model.o"]
        call(*back_end, input=code, cwd=folder)
        main = "void run(void); int main(void) { run(); }"
        call("aarch64-linux-gnu-gcc", "-static", "model.o", "-xc", "-", input=main, cwd=folder)
        return subprocess.check_output(["qemu-aarch64", "a.out"], cwd=folder, timeout=300)


def run(module: str, inputs, outputs, runner=run_natively) -> list[np.ndarray]:
    """Runs `@main` of a printed module.

    Each input is an array and its type in the signature. So is each output, whose array gives
    only the shape and the dtype.
    """
    end = module.rindex("\n}\n")
    whole = f"{module[:end]}\n{write_caller(inputs, outputs)}{module[end:]}"
    written = runner(optimize(whole, *TO_LLVM))
    results, offset = [], 0
    for like, _ in outputs:
        results.append(np.frombuffer(written, like.dtype, like.size, offset).reshape(like.shape))
        offset += like.nbytes
    assert offset == len(written)
    return results
