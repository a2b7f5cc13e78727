"""Seeded chains of ONNX ops with random shapes and attributes, against ONNX Runtime."""

import random

import numpy as np
import onnx
import pytest
from harness import difference, run_model
from onnx_models import build, run_onnxruntime, save


class Chain:
    """A graph that grows by one op at a time, each on the last one's result."""

    def __init__(self, seed):
        self.random, self.rng = random.Random(seed), np.random.default_rng(seed)
        shape = [self.random.choice(sizes) for sizes in ([1, 2], [1, 3, 4, 8, 18], [5, 8], [6, 17])]
        self.inputs = {"t0": self.floats(*shape)}
        self.nodes, self.constants, self.shapes = [], {}, [shape]

    @property
    def shape(self):
        return self.shapes[-1]

    def floats(self, *shape):
        return self.rng.normal(size=shape).astype(np.float32)

    def some(self, count, low, high):
        return [self.random.randint(low, high) for _ in range(count)]

    def model(self):
        return build("\n".join(self.nodes), self.inputs, self.constants, f"t{len(self.nodes)}")

    def add(self, op, *operands, **attributes):
        names = [f"t{len(self.nodes)}"]
        for operand in operands:
            names.append(operand if isinstance(operand, str) else f"c{len(self.constants)}")
            if not isinstance(operand, str):
                self.constants[names[-1]] = operand
        listed = ", ".join(f"{key} = {value!r}" for key, value in attributes.items())
        listed = f"<{listed}>".replace("'", '"') if attributes else ""
        self.nodes.append(f"t{len(self.nodes) + 1} = {op} {listed} ({', '.join(names)})")
        [output] = onnx.shape_inference.infer_shapes(self.model()).graph.output
        self.shapes.append([dim.dim_value for dim in output.type.tensor_type.shape.dim])

    def window(self):
        sizes = [self.random.randint(1, min(3, size)) for size in self.shape[2:]]
        pads = [self.random.randrange(size) for size in sizes * 2]
        return {"kernel_shape": sizes, "strides": self.some(2, 1, 2), "pads": pads}

    def conv(self):
        window, channels = self.window(), self.shape[1]
        groups = self.random.choice([1, channels])
        outputs = self.random.choice([1, 2] if groups > 1 else [1, 5, 8, 16]) * groups
        weights = self.floats(outputs, channels // groups, *window["kernel_shape"])
        self.add(
            "Conv", weights / weights[0].size ** 0.5, self.floats(outputs), group=groups, **window
        )

    def conv_transpose(self):
        weights = self.floats(self.shape[1], self.random.choice([2, 8]), *self.some(2, 2, 3)) / 4
        self.add(
            "ConvTranspose", weights, strides=self.some(2, 1, 3), pads=[*self.some(2, 0, 1), 0, 0]
        )

    def pool(self):
        if self.random.random() < 0.5:
            self.add("MaxPool", **self.window())
        else:
            self.add("AveragePool", count_include_pad=self.random.randrange(2), **self.window())

    def activation(self):
        self.add(self.random.choice(["Relu", "HardSwish", "Sigmoid", "LeakyRelu", "Gelu", "Tanh"]))

    def binary(self):
        op = self.random.choice(["Add", "Sub", "Mul", "Max"])
        earlier = [f"t{i}" for i, shape in enumerate(self.shapes) if shape == self.shape]
        shape = [self.random.choice([1, size]) for size in self.shape]
        self.add(op, self.random.choice([*earlier, self.floats(*shape)]))

    def normalize(self):
        op, channels = self.random.choice(["BatchNormalization", "Softmax"]), self.shape[1]
        if op == "Softmax":
            self.add(op, axis=self.random.randrange(4))
        else:
            self.add(op, *self.floats(3, channels), 1 + abs(self.floats(channels)))

    def reduce(self):
        axes = self.random.sample(range(4), self.random.randint(1, 2))
        self.add(self.random.choice(["ReduceMean", "ReduceMax"]), axes)

    def pad(self):
        pads = [self.random.randrange(min(3, size)) for size in self.shape * 2]
        self.add("Pad", pads, mode=self.random.choice(["constant", "reflect", "edge"]))

    def slice(self):
        axis, step = self.random.randrange(4), self.random.choice([-2, -1, 1, 2])
        self.add("Slice", [self.random.randrange(self.shape[axis])], [999 * step], [axis], [step])

    def concat(self):
        earlier = [f"t{i}" for i, shape in enumerate(self.shapes) if shape == self.shape]
        self.add("Concat", self.random.choice(earlier), axis=self.random.randrange(4))

    def transpose(self):
        self.add("Transpose", perm=self.random.sample(range(4), 4))

    def reshape(self):
        self.add("Reshape", self.random.sample(self.shape, 4))

    def resize(self):
        mode = self.random.choice(["nearest", "linear"])
        self.add("Resize", "", [1.0, 1.0, *map(float, self.some(2, 1, 3))], mode=mode)

    def matmul(self):
        size = self.shape[-1]
        self.add("MatMul", self.floats(size, self.random.choice([1, 7, 16])) / size**0.5)


STEPS = [
    Chain.conv, Chain.conv, Chain.conv_transpose, Chain.pool, Chain.activation, Chain.binary,
    Chain.binary, Chain.normalize, Chain.reduce, Chain.pad, Chain.slice, Chain.concat,
    Chain.transpose, Chain.reshape, Chain.resize, Chain.matmul,
]  # fmt: skip


@pytest.mark.parametrize(
    "seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(6, 300))]
)
def test_random_chain(seed, target, tmp_path):
    chain = Chain(seed)
    while len(chain.nodes) < 6 and np.prod(chain.shape) < 10_000:
        chain.random.choice(STEPS)(chain)
    model = chain.model()
    [got] = run_model(save(model, tmp_path), list(chain.inputs.values()), 1, target)
    [want] = run_onnxruntime(model, chain.inputs)
    assert difference(got, want, 1e-4) is None, "\n".join(chain.nodes)
