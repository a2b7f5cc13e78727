"""`lanewise bench`. CycleModelTest.cpp has the model beneath it."""

import json
import re
from html.parser import HTMLParser

import numpy as np
import pytest
from harness import lanewise, succeed

HOSTILE_NAME = "</td><script>alert('&')</script>"


def write_pools(folder, names=("first", "second", "third")):
    """Pools whose windows overlap, so that each stays a kernel."""
    tensor = "tensor<1x256x16xf32>"
    lines = [f"func.func @main(%0: {tensor}) -> {tensor} {{"]
    for i, name in enumerate(names):
        pool = f"lw.pool max %{i} window = [5] pads = [2, 2]"
        lines.append(f'%{i + 1} = {pool} : ({tensor}) -> {tensor} loc("{name}")')
    (folder / "model.mlir").write_text("\n".join([*lines, f"return %{len(names)} : {tensor} }}"]))
    return folder / "model.mlir"


def write_unary(folder, op, operand, result):
    (folder / "model.mlir").write_text(
        f"func.func @main(%x: {operand}) -> {result} {{\n"
        f"%r = {op} : ({operand}) -> {result}\nreturn %r : {result} }}"
    )
    return folder / "model.mlir"


def report(*arguments):
    return json.loads(succeed("bench", *arguments, "--json"))


def test_modelled_kernels_add_up(tmp_path):
    got = report(write_pools(tmp_path), "--cpu", "neoverse-v2", "--ghz", 2.5)
    kernels, total = got["kernels"], got["total"]
    assert [k["sources"] for k in kernels] == [
        [{"name": name, "ops": ["pool"]}] for name in ("first", "second", "third")
    ]
    assert kernels[1]["function"] == kernels[2]["function"]
    assert total["cycles"] == sum(kernel["cycles"] for kernel in kernels)
    assert total["seconds"] == pytest.approx(total["cycles"] / 2.5e9)
    for kernel in kernels:
        assert kernel["cycles"] == pytest.approx(total["cycles"] / 3, rel=0.02)
        assert kernel["bytes_read"] == kernel["bytes_written"] == 16**3 * 4
    lives = [(b["first_kernel"], b["last_kernel"], b["bytes"]) for b in got["workspace"]]
    assert lives == [(0, 1, 16**3 * 4), (1, 2, 16**3 * 4)]
    assert got["workspace_bytes"] == max(b["offset"] + b["bytes"] for b in got["workspace"])


def test_each_kernel_has_its_limit(tmp_path):
    """The A76 loads 32 bytes and does 8 float multiply-adds in a cycle."""
    a, b, c = "tensor<16x32xf32>", "tensor<32x64xf32>", "tensor<16x64xf32>"
    model = tmp_path / "model.mlir"
    model.write_text(
        f"""func.func @main(%a: {a}, %b: {b}) -> tensor<16xf32> {{
          %c = lw.matmul %a, %b : ({a}, {b}) -> {c}
          %d = lw.reduce max %c axes = [1] : ({c}) -> tensor<16xf32>
          return %d : tensor<16xf32> }}"""
    )
    got = report(model, "--cpu", "cortex-a76")
    limits = [(row["limit_cycles"], row["limited_by"]) for row in [*got["kernels"], got["total"]]]
    assert limits == [(4096, "multiply-adds"), (128, "loads"), (4096, "multiply-adds")]
    assert re.search(r"cycles +limit.*\n.* 4,096 ", succeed("bench", model, "--cpu", "cortex-a76"))


def test_a_long_kernel_is_estimated_from_samples(tmp_path):
    def measure(size):
        tensor = f"tensor<{size}xf32>"
        return report(write_unary(tmp_path, "lw.tanh %x", tensor, tensor))["total"]

    short, long = measure(2**12), measure(2**17)
    assert (short["sampled"], long["sampled"]) == (False, True)
    busy = [total["cycles"] - total["stalled_cycles"] for total in (short, long)]
    assert busy[1] == pytest.approx(32 * busy[0], rel=0.01)


def test_a_frame_waits_for_the_dram(tmp_path):
    tensor = "tensor<1000000xf32>"
    got = report(write_unary(tmp_path, "lw.abs %x", tensor, tensor), "--cpu", "cortex-a55")
    total, dram = got["total"], got["board"]["levels"][-1]
    assert total["bytes_moved"]["DRAM"] == pytest.approx(8e6, rel=0.02)
    on_the_bus = 4e-3 / dram["read_gb_per_s"] + 4e-3 / dram["write_gb_per_s"]
    assert total["seconds"] >= 0.98 * on_the_bus
    assert total["stalled_cycles"] > total["cycles"] / 2


@pytest.mark.parametrize("where", ["host", "aarch64-linux-gnu"])
def test_the_timed_call_takes_and_gives_files(tmp_path, where):
    values = np.arange(-50, 50, dtype=np.float32)
    np.save(tmp_path / "x.npy", values)
    model = write_unary(tmp_path, "lw.abs %x", "tensor<100xf32>", "tensor<100xf32>")
    report(model, "--target", where, "-i", tmp_path / "x.npy", "-o", tmp_path / "y.npy")
    assert np.array_equal(np.load(tmp_path / "y.npy"), abs(values))


@pytest.mark.parametrize("where", ["host", "aarch64-linux-gnu"])
def test_the_timed_call_branches_on_what_a_kernel_gave(tmp_path, where):
    (tmp_path / "model.mlir").write_text("""
      func.func @main(%x: tensor<f32>) -> tensor<f32> {
        %sum = arith.addf %x, %x : tensor<f32>
        %element = tensor.extract %sum[] : tensor<f32>
        %ten = arith.constant 10.0 : f32
        %isTen = arith.cmpf oeq, %element, %ten : f32
        %y = scf.if %isTen -> tensor<f32> {
          %square = arith.mulf %x, %x : tensor<f32>
          scf.yield %square : tensor<f32>
        } else {
          %negated = arith.negf %x : tensor<f32>
          scf.yield %negated : tensor<f32>
        }
        return %y : tensor<f32>
      }""")
    np.save(tmp_path / "x.npy", np.float32(5))
    files = ["-i", tmp_path / "x.npy", "-o", tmp_path / "y.npy"]
    table = succeed("bench", tmp_path / "model.mlir", "--target", where, *files)
    assert np.load(tmp_path / "y.npy") == 25
    assert "mulf" in table and "copy" not in table


def test_a_slice_reads_only_its_part(tmp_path):
    op = "lw.slice %x starts = [0, 8] sizes = [10, 16]"
    total = report(write_unary(tmp_path, op, "tensor<10x64xi16>", "tensor<10x16xi16>"))["total"]
    assert total["bytes_read"] == total["bytes_written"] == 320


def test_measured_times_have_a_spread(tmp_path):
    got = report(write_pools(tmp_path), "--target", "host")
    assert got["method"] == "measured" and got["runs"] >= 7
    keys = ["fastest_seconds", "lower_quartile_seconds", "seconds", "upper_quartile_seconds"]
    for cost in [*got["kernels"], got["total"]]:
        times = [cost[key] for key in keys]
        assert times[0] > 0 and times == sorted(times)
    assert got["total"][keys[0]] >= 0.999 * sum(kernel[keys[0]] for kernel in got["kernels"])


def test_the_host_measures_shared_kernels(tmp_path):
    model = write_unary(tmp_path, "lw.tanh %x", "tensor<100000xf32>", "tensor<100000xf32>")
    assert "lwk.share" in succeed("compile", model, "--threads", "--emit", "kernels")
    got = report(model, "--target", "host", "--threads", "--profile")
    assert len(got["kernels"]) == 1 and got["total"]["seconds"] > 0


@pytest.mark.parametrize("where", ["host", "aarch64-linux-gnu"])
def test_an_empty_tensor_moves_nothing(tmp_path, where):
    model = write_unary(tmp_path, "lw.abs %x", "tensor<0x3xf32>", "tensor<0x3xf32>")
    got = report(model, "--target", where, "--html", tmp_path / "page.html")
    assert got["total"]["bytes_written"] == 0
    assert not re.search(r"\b(nan|inf)\b", (tmp_path / "page.html").read_text(), re.IGNORECASE)


def test_names_stay_text(tmp_path):
    class Page(HTMLParser):
        def __init__(self):
            super().__init__()
            self.tags, self.texts = [], []

        def handle_starttag(self, tag, attributes):
            self.tags.append(tag)

        def handle_data(self, data):
            self.texts.append(data)

    model = write_pools(tmp_path, names=[HOSTILE_NAME, r"\1B[2J\FF"])
    table = succeed("bench", model, "--html", tmp_path / "page.html")
    assert r"\x1b[2J\xff" in table and "\x1b" not in table
    assert report(model)["kernels"][1]["sources"][0]["name"] == "\x1b[2J\ufffd"
    page = Page()
    page.feed((tmp_path / "page.html").read_text())
    assert HOSTILE_NAME in page.texts and not {"script", "link", "img"} & set(page.tags)
    assert page.tags.count("rect") == 3  # Two kernels, and the tensor between them.


def test_open_dimensions_must_be_pinned(tmp_path):
    model = write_unary(tmp_path, "lw.abs %x", "tensor<?xf32>", "tensor<?xf32>")
    done = lanewise("bench", model)
    assert done.returncode == 1
    name = re.findall(r"has the open shape \[\?\]; pin it with --shape (\w+)=", done.stderr)[0]
    assert report(model, "--shape", f"{name}=100")["total"]["bytes_read"] == 400


def test_inputs_give_the_open_sizes(tmp_path):
    model = write_unary(tmp_path, "lw.abs %x", "tensor<?x3xf32>", "tensor<?x3xf32>")
    cycles = []
    for rows in (100, 1000):
        np.save(tmp_path / "x.npy", np.ones((rows, 3), np.float32))
        total = report(model, "-i", tmp_path / "x.npy")["total"]
        assert total["bytes_read"] == total["bytes_written"] == 12 * rows
        cycles.append(total["cycles"])
    assert cycles[1] > 4 * cycles[0]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--ghz 0", "--ghz must be between"),
        ("--ghz nan", "--ghz must be between"),
        ("--core cortex-a56", "'cortex-a56' is no CPU"),
        ("--cpu cortex-a55 --core cortex-a53", "code for cortex-a55 cannot run on cortex-a53"),
        ("--target host --core cortex-a55", "the host is measured"),
        ("--target reference", "target 'reference' is not supported"),
        ("--html missing/page.html", "missing/page.html"),
    ],
)
def test_refusals(tmp_path, flags, message):
    done = lanewise("bench", write_pools(tmp_path), *flags.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr


def test_a_missing_qemu_is_named(tmp_path):
    done = lanewise("bench", write_pools(tmp_path), env={"PATH": str(tmp_path)})
    assert done.returncode == 1 and "qemu-aarch64 is not on the PATH" in done.stderr
