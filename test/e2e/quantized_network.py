"""One 8-bit network of convolutions, as each producer writes it."""

import re
from dataclasses import dataclass

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view

f32 = np.float32
ELEMENTS = {"float32": "f32", "int8": "i8", "int32": "i32", "int64": "i64"}


@dataclass
class Activation:
    """Real values in NCHW order, and the steps that they are rounded to."""

    real: np.ndarray

    def __post_init__(self):
        low, high = min(self.real.min(), 0), max(self.real.max(), 0)
        self.scale = f32((high - low) / 255)
        self.zero = int(np.rint(-128 - low / self.scale))
        self.stored = np.clip(np.rint(self.real / self.scale) + self.zero, -128, 127).astype("i1")
        self.real = (self.stored.astype(f32) - self.zero) * self.scale


@dataclass
class Layer:
    kind: str
    x: Activation
    y: Activation
    weights: np.ndarray | None = None
    scales: np.ndarray | None = None
    bias: np.ndarray | None = None
    pad: int = 0
    stride: int = 1
    relu: bool = False

    @property
    def steps(self):
        return self.x.scale * self.scales

    @property
    def stored_bias(self):
        return np.rint(self.bias / self.steps).astype("i4")


def windows(x, size, stride, pad=0):
    x = np.pad(x, [(0, 0), (0, 0), (pad, pad), (pad, pad)])
    return sliding_window_view(x, (size, size), (2, 3))[:, :, ::stride, ::stride]


class Network:
    """Each method adds a layer, and computes its result in NumPy."""

    def __init__(self, *shape):
        self.rng = np.random.default_rng(5)
        self.input = self.rng.standard_normal(shape).astype(f32)
        self.first = self.last = Activation(self.input)
        self.layers = []

    def add(self, kind, real, relu=False, **fields):
        y = Activation(np.maximum(real, 0).astype(f32) if relu else real.astype(f32))
        self.layers.append(Layer(kind, self.last, y, relu=relu, **fields))
        self.last = y
        return self

    def draw(self, *shape):
        weights = self.rng.integers(-127, 128, shape).astype("i1")
        scales = (self.rng.uniform(0.5, 1, shape[0]) / 64 / weights[0].size ** 0.5).astype(f32)
        fields = {"weights": weights, "scales": scales}
        real = weights * scales.reshape(-1, *[1] * (len(shape) - 1)).astype("f8")
        return real, fields | {"bias": self.rng.uniform(-0.2, 0.2, shape[0]).astype(f32)}

    def conv(self, channels, size, stride=1, pad=0, relu=True):
        real, fields = self.draw(channels, self.last.real.shape[1], size, size)
        sums = np.einsum("nchwij,ocij->nohw", windows(self.last.real, size, stride, pad), real)
        sums += fields["bias"][:, None, None]
        return self.add("conv", sums, relu, pad=pad, stride=stride, **fields)

    def depthwise(self, size, stride=1, pad=0):
        real, fields = self.draw(self.last.real.shape[1], 1, size, size)
        sums = np.einsum("nchwij,cij->nchw", windows(self.last.real, size, stride, pad), real[:, 0])
        sums += fields["bias"][:, None, None]
        return self.add("depthwise", sums, True, pad=pad, stride=stride, **fields)

    def pool(self, kind):
        """As in PyTorch's quantizers, a pool keeps the scale."""
        cells = windows(self.last.real, 2, 2)
        x, y = self.last, Activation(self.last.real)
        real = cells.max((4, 5)) if kind == "max" else cells.sum((4, 5), "f8") / 4
        y.scale, y.zero = x.scale, x.zero
        y.stored = (np.rint(real / x.scale) + x.zero).astype("i1")
        y.real = (y.stored.astype(f32) - y.zero) * y.scale
        self.layers.append(Layer(kind, x, y))
        self.last = y
        return self

    def linear(self, count):
        real, fields = self.draw(count, self.last.real[0].size)
        rows = self.last.real.reshape(len(self.last.real), -1)
        return self.add("linear", rows @ real.T + fields["bias"], **fields)


def tensor(shape, element):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


class Text:
    """A function of MLIR. A value is its name and its type."""

    def __init__(self):
        self.lines = []

    def op(self, text, kind):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text.replace('$', kind)}")
        return name, kind

    def constant(self, array, op="arith.constant dense<@> : $"):
        data = f'"0x{np.ascontiguousarray(array).tobytes().hex()}"'
        return self.op(op.replace("@", data), tensor(array.shape, ELEMENTS[array.dtype.name]))

    def finish(self, x, y):
        body = "\n".join(self.lines)
        return f"func.func @main({x[0]}: {x[1]}) -> {y[1]} {{\n{body}\nreturn {y[0]} : {y[1]}\n}}"


def listed(values):
    return f"{', '.join(v[0] for v in values)} : {', '.join(v[1] for v in values)}"


class TorchLinalg(Text):
    """What torch-mlir makes of a network after PT2E: floats between roundings."""

    def scalar(self, number, element="f32"):
        text = f"{float(number):.9e}" if element == "f32" else str(number)
        return self.op(f"arith.constant {text} : $", element)[0]

    def blank(self, shape, element="f32", fill=None):
        empty = self.op("tensor.empty() : $", tensor(shape, element))
        if fill is None:
            return empty
        value = self.op(f"arith.constant {fill} : $", element)
        return self.op(f"linalg.fill ins({listed([value])}) outs({listed([empty])}) -> $", empty[1])

    def named(self, name, inputs, init, tail="-> $"):
        return self.op(
            f"linalg.{name} ins({listed(inputs)}) outs({listed([init])}) {tail}", init[1]
        )

    def generic(self, inputs, shape, element, body, axis=0):
        """The inputs after the first lie along `axis`. In the body they are %a, %b and %c."""
        loops = ", ".join(f"d{i}" for i in range(len(shape)))
        maps = [loops, *[f"d{axis}"] * (len(inputs) - 1), loops]
        maps = ", ".join(f"affine_map<({loops}) -> ({m})>" for m in maps)
        kinds = [kind[:-1].split("x")[-1] for _, kind in inputs]
        arguments = "".join(f"%{n}: {k}, " for n, k in zip("abc", kinds, strict=False))
        iterators = ", ".join(['"parallel"'] * len(shape))
        return self.named(
            f"generic {{indexing_maps = [{maps}], iterator_types = [{iterators}]}}",
            inputs,
            self.blank(shape, element),
            f"{{\n^bb0({arguments}%out: {element}):\n{body}\nlinalg.yield %y : {element} }} -> $",
        )

    def dequantize(self, inputs, shape, scale="%b", zero="%c", axis=0):
        body = f"""%wide = arith.extsi %a : i8 to i64
            %steps = arith.subi %wide, {zero} : i64
            %real = arith.sitofp %steps : i64 to f32
            %y = arith.mulf %real, {scale} : f32"""
        return self.generic(inputs, shape, "f32", body, axis)

    def round(self, x, like):
        scale, zero, low, high = map(self.scalar, (like.scale, like.zero, -128, 127))
        body = f"""%steps = arith.divf %a, {scale} : f32
            %whole = math.roundeven %steps : f32
            %moved = arith.addf %whole, {zero} : f32
            %raised = arith.maximumf %moved, {low} : f32
            %held = arith.minimumf %raised, {high} : f32
            %y = arith.fptosi %held : f32 to i8"""
        stored = self.generic([x], like.real.shape, "i8", body)
        return self.dequantize([stored], like.real.shape, scale, self.scalar(like.zero, "i64"))

    def weights(self, layer):
        parts = (layer.weights, layer.scales, np.zeros(len(layer.scales), "i8"))
        return self.dequantize([self.constant(part) for part in parts], layer.weights.shape)

    def convolve(self, layer, x):
        weights, name, p = self.weights(layer), "conv_2d_nchw_fchw", layer.pad
        if layer.kind == "depthwise":
            name = "depthwise_conv_2d_nchw_chw"
            weights = self.op(
                f"tensor.collapse_shape {weights[0]} [[0, 1], [2], [3]] : {weights[1]} into $",
                tensor(layer.weights[:, 0].shape, "f32"),
            )
        if p:
            x = self.op(
                f"tensor.pad {x[0]} low[0, 0, {p}, {p}] high[0, 0, {p}, {p}] {{\n"
                "^bb0(%i: index, %j: index, %k: index, %l: index):\n"
                f"tensor.yield {self.scalar(0)} : f32 }} : {x[1]} to $",
                tensor(np.add(layer.x.real.shape, [0, 0, 2 * p, 2 * p]), "f32"),
            )
        blank = self.blank(layer.y.real.shape)
        bias = self.named("broadcast", [self.constant(layer.bias)], blank, "dimensions = [0, 2, 3]")
        strides = f"{{strides = dense<{layer.stride}> : vector<2xi64>}}"
        return self.named(f"{name} {strides}", [x, weights], bias)

    def multiply(self, layer, x):
        count, depth = layer.weights.shape
        rows = self.op(
            f"tensor.collapse_shape {x[0]} [[0], [1, 2, 3]] : {x[1]} into $",
            tensor((len(layer.y.real), depth), "f32"),
        )
        blank = self.blank((depth, count))
        weights = self.named("transpose", [self.weights(layer)], blank, "permutation = [1, 0]")
        sums = self.named("matmul", [rows, weights], self.blank(layer.y.real.shape, fill="0.0"))
        inputs = [sums, self.constant(layer.bias)]
        return self.generic(inputs, layer.y.real.shape, "f32", "%y = arith.addf %a, %b : f32", 1)

    def pool(self, layer, x):
        shape, strides = layer.y.real.shape, "{strides = dense<2> : vector<2xi64>}"
        name, start = ("max", "0xFF800000") if layer.kind == "max" else ("sum", "0.0")
        inputs = [x, self.blank((2, 2))]
        y = self.named(f"pooling_nchw_{name} {strides}", inputs, self.blank(shape, fill=start))
        if layer.kind == "max":
            return y
        return self.generic([y], shape, "f32", f"%y = arith.divf %a, {self.scalar(4)} : f32")

    def write(self, network):
        x = ("%x", tensor(network.input.shape, "f32"))
        y = self.round(x, network.first)
        for layer in network.layers:
            build = {"linear": self.multiply, "max": self.pool, "average": self.pool}
            y = build.get(layer.kind, self.convolve)(layer, y)
            if layer.relu:
                zero = self.scalar(0)
                body = (
                    f"%p = arith.cmpf ugt, %a, {zero} : f32\n%y = arith.select %p, %a, {zero} : f32"
                )
                y = self.generic([y], layer.y.real.shape, "f32", body)
            y = self.round(y, layer.y)
        return self.finish(x, y)


class IreeLinalg(TorchLinalg):
    """The same as IREE makes it of JAX: a generic for each scalar op, and for each broadcast."""

    def generic(self, inputs, shape, element, body, axis=0):
        values = dict(zip(["%a", "%b", "%c"], inputs, strict=False))
        loops = ", ".join(f"d{i}" for i in range(len(shape)))
        iterators = ", ".join(['"parallel"'] * len(shape))

        def apply(operands, indices, kind, lines):
            maps = ", ".join(f"affine_map<({loops}) -> ({m})>" for m in [*indices, loops])
            arguments = "".join(f"{n}: {v[1][:-1].split('x')[-1]}, " for n, v in operands.items())
            return self.named(
                f"generic {{indexing_maps = [{maps}], iterator_types = [{iterators}]}}",
                operands.values(),
                self.blank(shape, kind),
                f"{{\n^bb0({arguments}%out: {kind}):\n{lines} : {kind} }} -> $",
            )

        for name in list(values)[1:]:
            kind = values[name][1][:-1].split("x")[-1]
            values[name] = apply({name: values[name]}, [f"d{axis}"], kind, f"linalg.yield {name}")
        for line in body.splitlines():
            result, *used = re.findall(r"%\w+", line)
            operands = {name: values[name] for name in used if name in values}
            kind = "i1" if "arith.cmp" in line else line.split()[-1]
            lines = f"{line}\nlinalg.yield {result}"
            values[result] = apply(operands, [loops] * len(operands), kind, lines)
        return values["%y"]


class Tosa(Text):
    """What ExecuTorch makes of it: integers from end to end, with the channels last inside."""

    def const(self, values, dtype):
        op = '"tosa.const"() <{values = dense<@> : $}> : () -> $'
        return self.constant(np.atleast_1d(values).astype(dtype), op)

    def tosa(self, name, operands, shape, element="i8", attributes=""):
        names, kinds = listed(operands).split(" : ")
        return self.op(
            f'"tosa.{name}"({names}) {{{attributes}}} : ({kinds}) -> $', tensor(shape, element)
        )

    def reshape(self, x, shape):
        values = f"dense<{list(shape)}> : tensor<{len(shape)}xindex>"
        sizes = self.op(
            f"tosa.const_shape {{values = {values}}} : () -> $", f"!tosa.shape<{len(shape)}>"
        )
        return self.tosa("reshape", [x, sizes], shape)

    def convolve(self, layer, x, shape):
        weights = (
            layer.weights.reshape(*layer.weights.shape, 1, 1)
            if layer.kind == "linear"
            else layer.weights
        )
        name, order = (
            ("depthwise_conv2d", (2, 3, 0, 1))
            if layer.kind == "depthwise"
            else ("conv2d", (0, 2, 3, 1))
        )
        operands = [
            x,
            self.const(weights.transpose(order), "i1"),
            self.const(layer.stored_bias, "i4"),
        ]
        operands += [self.const(layer.x.zero, "i1"), self.const(0, "i1")]
        p, s = layer.pad, layer.stride
        # TOSA wants the last window to end with the padding.
        end = p - (layer.x.real.shape[-1] + 2 * p - weights.shape[-1]) % s
        attributes = f"pad = array<i64: {p}, {end}, {p}, {end}>, stride = array<i64: {s}, {s}>"
        attributes += ", dilation = array<i64: 1, 1>, acc_type = i32"
        sums = self.tosa(name, operands, shape, "i32", attributes)
        fractions, exponents = np.frexp(layer.steps.astype("f8") / layer.y.scale)
        operands = [sums, self.const(fractions * 2**31, "i4"), self.const(31 - exponents, "i1")]
        operands += [self.const(0, "i4"), self.const(layer.y.zero, "i1")]
        attributes = "scale32 = true, rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>, "
        attributes += "per_channel = true, input_unsigned = false, output_unsigned = false"
        return self.tosa("rescale", operands, shape, "i8", attributes)

    def write(self, network):
        def last(activation):
            return np.moveaxis(activation.real, 1, -1).shape

        x = ("%x", tensor(network.input.shape, "i8"))
        y = self.tosa("transpose", [x], last(network.first), "i8", "perms = array<i32: 0, 2, 3, 1>")
        window = (
            "kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>"
        )
        for layer in network.layers:
            if layer.kind == "max":
                y = self.tosa("max_pool2d", [y], last(layer.y), "i8", window)
            elif layer.kind == "average":
                zero = self.const(layer.x.zero, "i1")
                y = self.tosa(
                    "avg_pool2d", [y, zero, zero], last(layer.y), "i8", f"{window}, acc_type = i32"
                )
            elif layer.kind == "linear":
                (batch, count), depth = layer.y.real.shape, layer.weights.shape[1]
                y = self.tosa(
                    "transpose", [y], layer.x.real.shape, "i8", "perms = array<i32: 0, 3, 1, 2>"
                )
                y = self.convolve(
                    layer, self.reshape(y, (batch, 1, 1, depth)), (batch, 1, 1, count)
                )
                y = self.reshape(y, (batch, count))
            else:
                y = self.convolve(layer, y, last(layer.y))
        return self.finish(x, y)


def write_qdq(network) -> onnx.ModelProto:
    """What ONNX Runtime's quantizer makes of it."""
    nodes, constants = [], []

    def op(name, *inputs, **attributes):
        inputs = list(inputs)
        for i, value in enumerate(inputs):
            if not isinstance(value, str):
                inputs[i] = f"c{len(constants)}"
                constants.append(onnx.numpy_helper.from_array(np.asarray(value), inputs[i]))
        nodes.append(onnx.helper.make_node(name, inputs, [f"v{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def rounded(x, like):
        steps = (like.scale, np.int8(like.zero))
        return op("DequantizeLinear", op("QuantizeLinear", x, *steps), *steps)

    y = rounded("x", network.first)
    for layer in network.layers:
        if layer.weights is None:
            y = op(f"{layer.kind.title()}Pool", y, kernel_shape=[2, 2], strides=[2, 2])
        else:
            weights = op("DequantizeLinear", layer.weights, layer.scales, axis=0)
            bias = op("DequantizeLinear", layer.stored_bias, layer.steps, axis=0)
            if layer.kind == "linear":
                y = op("Gemm", rounded(op("Flatten", y), layer.x), weights, bias, transB=1)
            else:
                groups = len(layer.weights) if layer.kind == "depthwise" else 1
                window = {"pads": [layer.pad] * 4, "strides": [layer.stride] * 2}
                y = op("Conv", y, weights, bias, group=groups, **window)
        y = rounded(y, layer.y)
    ports = [
        [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, array.shape)]
        for name, array in [("x", network.input), (y, network.last.real)]
    ]
    graph = onnx.helper.make_graph(nodes, "network", *ports, constants)
    return onnx.helper.make_model(
        graph, ir_version=10, opset_imports=[onnx.helper.make_opsetid("", 21)]
    )
