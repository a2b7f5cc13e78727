"""Uses state, counts, frames, chains, the cache and checks. Frozen: see docs/compatibility.md."""

from pathlib import Path

import lanewise as lw
import numpy as np
import onnx


def parse(graph):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> g {graph}')


x = np.float32([1, 0, -3])
adder = parse(
    "(float[n] x, float[1] old) => (float[n] y, float[1] new)"
    "{ y = Add(x, old) s = ReduceSum(x) new = Add(old, s) }"
)
stream = lw.compile(adder, shapes={"x": (range(1, 9),)}, states={"old": "new"}, cache="models")
assert any(Path("models").iterdir())
assert stream({"x": x}).tolist() == [1, 0, -3]
assert stream(x).tolist() == [-1, -2, -5]
assert stream(x, state=stream.make_state()).tolist() == [1, 0, -3]
stream.reset()
assert stream(x).tolist() == [1, 0, -3]

negate = parse("(float[3] x) => (float[3] y) { y = Neg(x) }")
find = parse("(float[3] x) => (int64[1, n] at) { at = NonZero(x) }")
chain = lw.compile(negate, find)
assert chain(x).tolist() == [[0, 2]]
chain.save("chain.o", target="host")
assert lw.load("chain.o", threads=1)(x).tolist() == [[0, 2]]
chain.save("several.a", cpu=["generic", "cortex-a55"])
assert Path("several.a").read_bytes().startswith(b"!<arch>")

report = lw.check(negate, target="aarch64-linux-gnu", cpu="cortex-a55")
assert report and not report.unsupported and not report.diagnostics
assert [(node.name, node.op, node.reason) for node in report.nodes] == [("y", "Neg", "")]
model = lw.compile(negate, precision="f16")
assert lw.verify(model, {"x": x}, [-x], tolerance=0, steps=0)
try:
    lw.verify(lw.compile(negate), [x], [x])
    raise AssertionError("a wrong result passed")
except lw.VerifyError as error:
    assert isinstance(error, lw.Error)

image = lw.input("image", (1, 2, 2, 1), "uint8")
camera = lw.compile(lw.Graph(image, lw.max(image, image)), images={"image": "grey:4x4"})
assert (camera(np.full(camera.inputs[0].shape, 7, np.uint8)) == 7).all()
print("passed")
