"""A user of the Python package. Frozen: see docs/compatibility.md."""

import json
import pickle
from pathlib import Path

import lanewise as lw
import numpy as np

halves = lw.Quantized("int8", scale=0.5, zero_point=-3)
a = lw.input("a", (None, 4, 4, 1), halves)
b = lw.constant(np.full((4, 1), 1.0), halves)
pooled = lw.pool("max", lw.add(a, b), window=2, strides=2)
real = lw.dequantize(pooled)[:, :, :, 0]
graph = lw.Graph([a], {"pooled": pooled, "both": lw.stack([real, real * -2], axis=-1)})
assert real.shape == (None, 2, 2)

model = lw.compile(graph, threads=2, profile=True, numerics="exact", fusion=True)
(port,) = model.inputs
assert (port.name, port.shape, port.dtype) == ("a", (None, 4, 4, 1), np.int8)
assert [output.name for output in model.outputs] == ["pooled", "both"]

ramp = port.quantization.quantize(np.arange(32).reshape(2, 4, 4, 1))
peaks = np.array([[[6, 8], [14, 16]], [[22, 24], [30, 32]]])
with model.trace("trace.json"):
    stored, both = model(a=ramp)
assert (halves.dequantize(stored)[..., 0] == peaks).all()
assert (both == np.stack([peaks, -2 * peaks], -1)).all()
assert json.loads(Path("trace.json").read_text())["traceEvents"]

out = (np.zeros_like(stored), np.zeros_like(both))
pickle.loads(pickle.dumps(model))(ramp[::-1], out=out)
assert (out[1] == both[::-1]).all()

Path("graph.mlir").write_text(str(graph))
pinned = lw.compile("graph.mlir", shapes={"a": (2, 4, 4, 1)})
assert pinned.outputs[1].shape == (2, 2, 2, 2)
assert "lw.pool max" in pinned.emit("lw")
pinned.save("saved.o", target="aarch64-linux-gnu", cpu="cortex-a55", name="peaks")
assert Path("saved.o").read_bytes().startswith(b"\x7fELF")
assert "void peaks_run(" in Path("saved.h").read_text()


def error_of(action):
    try:
        action()
    except lw.Error as error:
        return error


wrong_type = error_of(lambda: model(ramp.astype(np.int16)))
assert isinstance(wrong_type, lw.CallError) and isinstance(wrong_type, ValueError)
assert wrong_type.status == 3
Path("bad.mlir").write_text("\n  lw.nothing")
refusal = error_of(lambda: lw.compile("bad.mlir"))
assert isinstance(refusal, lw.CompileError)
first = refusal.diagnostics[0]
assert (Path(first.file).name, first.line) == ("bad.mlir", 2)
print("passed")
