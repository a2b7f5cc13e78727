"""Chains that run depth first: their workspace, and that no bit changes."""

import json
import re

import numpy as np
import pytest
import upstream
from harness import BUILD, call, difference, run_model, succeed

WINDOW = "window = [3, 3] pads = [1, 1, 1, 1]"


def write_pools(folder, shape):
    tensor = f"tensor<{'x'.join(map(str, shape))}xf32>"
    path = folder / "pools.mlir"
    path.write_text(
        f"""func.func @main(%x: {tensor}) -> {tensor} {{
          %a = lw.pool max %x {WINDOW} : ({tensor}) -> {tensor}
          %b = lw.pool average %a {WINDOW} count_padding : ({tensor}) -> {tensor}
          %c = lw.pool max %b {WINDOW} : ({tensor}) -> {tensor}
          %d = lw.add %c, %a : ({tensor}, {tensor}) -> {tensor}
          return %d : {tensor}
        }}"""
    )
    return path


def windows(x, fill):
    padded = np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)], constant_values=fill)
    return np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))


def pools(x):
    """The sums of small integers are exact in any order."""
    a = windows(x, -np.inf).max((4, 5))
    b = windows(a, 0).sum((4, 5)) / np.float32(9)
    return windows(b, -np.inf).max((4, 5)) + a


def count_workspace(model, cpu):
    succeed("compile", model, "--cpu", cpu, "-o", model.parent / "m.o")
    return int(re.search(r"m_WORKSPACE_BYTES (\d+)", (model.parent / "m.h").read_text())[1])


@pytest.mark.parametrize("cpu", ["generic", "cortex-a55", "cortex-a76", "neoverse-v2"])
def test_the_workspace_holds_rows_and_not_tensors(cpu, tmp_path):
    assert count_workspace(write_pools(tmp_path, (1, 2160, 3840, 16)), cpu) <= 8_000_000
    assert count_workspace(write_pools(tmp_path, (4, 2160, 3840, 16)), cpu) <= 8_000_000
    tensor = "tensor<2048x2048xf32>"
    (tmp_path / "softmax.mlir").write_text(
        f"""func.func @main(%x: {tensor}) -> {tensor} {{
          %y = lw.softmax %x axis = -1 : ({tensor}) -> {tensor}
          return %y : {tensor}
        }}"""
    )
    assert count_workspace(tmp_path / "softmax.mlir", cpu) <= 64_000


@pytest.mark.parametrize("shape", [(1, 1201, 37, 12), (2, 700, 64, 9)])
@pytest.mark.parametrize(
    "target, flags",
    [
        ("aarch64-linux-gnu", []),
        ("aarch64-linux-gnu", ["--cpu", "cortex-a76", "--strided", "--profile"]),
        ("host", ["--threads"]),
    ],
)
def test_strips_give_what_whole_tensors_give(shape, target, flags, tmp_path):
    model = write_pools(tmp_path, shape)
    kernels = succeed("compile", model, "--target", target, *flags, "--emit", "kernels")
    assert "lwk.window" in kernels and ("lwk.share" in kernels) == ("--threads" in flags)
    x = np.random.default_rng(0).integers(-99, 99, shape).astype(np.float32)
    [got] = run_model(model, [x], 1, target, *flags)
    assert difference(got, pools(x)) is None


def test_another_compiler_can_take_strips_over(tmp_path):
    shape = (1, 301, 37, 12)
    passes = ["--lw-to-linalg", "--lw-linalg-to-vector", "--lw-expand-to-upstream"]
    module = call(BUILD / "bin/lanewise-opt", *passes, write_pools(tmp_path, shape))
    assert "memref.view" in module
    x = np.random.default_rng(0).integers(-99, 99, shape).astype(np.float32)
    [got] = upstream.run(module, *[[(x, upstream.storage_type(x))]] * 2)
    assert difference(got, pools(x)) is None


def test_bench_shows_the_rolling_buffers_and_their_copies(tmp_path):
    model = write_pools(tmp_path, (1, 301, 37, 12))
    report = json.loads(succeed("bench", model, "--json"))
    assert report["workspace_bytes"] == max(b["offset"] + b["bytes"] for b in report["workspace"])
    assert min(buffer["first_kernel"] for buffer in report["workspace"]) == 0
    assert "  copy  " in succeed("bench", model)


@pytest.mark.parametrize("runner", [upstream.run_natively, upstream.run_on_aarch64])
def test_a_scan_in_a_loop_beside_a_branch(runner):
    """Each turn sums the rows up, and every second one then doubles them."""
    buffer, tensor = "memref<10x21xi32>", "tensor<10x21xi32>"
    text = f"""#at = affine_map<(i, j) -> (i, j)>
      #next = affine_map<(i, j) -> (i + 1, j)>
      func.func @main(%x: {tensor}) -> {tensor} {{
        %in = bufferization.to_buffer %x read_only : {tensor} to {buffer}
        %sums = memref.alloc() : {buffer}
        lwk.nest [10, 21] {{
          %v = lwk.load %in at #at : {buffer} -> i32
          lwk.store %v, %sums at #at : {buffer}
        }}
        %zero = arith.constant 0 : index
        %one = arith.constant 1 : index
        %three = arith.constant 3 : index
        scf.for %turn = %zero to %three step %one {{
          lwk.nest [9, 21] sequential 0 {{
            %before = lwk.load %sums at #at : {buffer} -> i32
            %own = lwk.load %sums at #next : {buffer} -> i32
            %sum = arith.addi %before, %own : i32
            lwk.store %sum, %sums at #next : {buffer}
          }}
          %is_odd = arith.index_cast %turn : index to i1
          scf.if %is_odd {{
            lwk.nest [10, 21] {{
              %v = lwk.load %sums at #at : {buffer} -> i32
              %twice = arith.addi %v, %v : i32
              lwk.store %twice, %sums at #at : {buffer}
            }}
          }}
        }}
        %y = bufferization.to_tensor %sums restrict : {buffer} to {tensor}
        return %y : {tensor}
      }}"""
    passes = ["fuse-kernels", "collapse-loops", "run-in-strips", "outline-kernels"]
    passes += ["plan-kernels", "vectorize-kernels", "expand-to-upstream"]
    module = call(BUILD / "bin/lanewise-opt", *(f"--lw-{name}" for name in passes), input=text)
    assert "vector<4xi32>" in module
    x = np.random.default_rng(0).integers(-99, 99, (10, 21), np.int32)
    want = (2 * x.cumsum(0).cumsum(0)).cumsum(0).astype(np.int32)
    [got] = upstream.run(module, [(x, tensor)], [(want, tensor)], runner)
    assert difference(got, want) is None
