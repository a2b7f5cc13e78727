"""Recipes for the ONNX ops that scatter, recur, attend or hold graphs."""

import numpy as np
from onnx import helper
from random_onnx_ops import indices, maybe, recipe, some, some_axes, type_code
from random_search import require

SUMMED = "float32 int32 int64"


def reduction(g, is_unique: bool) -> str | None:
    """Without one, ONNX leaves open which of two updates to one place wins."""
    require(is_unique or g.opset >= 18)
    return g.choice([None] * 3 * is_unique + ["add", "max", "min"] * (g.opset >= 18))


@recipe("ScatterND", SUMMED, (1, 4))
def scatter_rows(g, name, x):
    sizes = x.shape[: g.between(1, x.rank)]
    if g.chance(0.4):  # An assignment to a slice.
        starts = [g.between(0, size - 1) for size in sizes]
        runs = [np.arange(a, g.between(a + 1, n)) for a, n in zip(starts, sizes, strict=True)]
        places = g.constant(np.stack(np.meshgrid(*runs, indexing="ij"), -1))
    else:
        places = indices(g, sizes, [*some(g, g.between(0, 2), 1, 4), len(sizes)], ["int64"])
    rows = (places.data % sizes).reshape(-1, len(sizes))
    updates = g.operand(g.data(x.kind, places.shape[:-1] + x.shape[len(sizes) :]))
    g.emit(
        name, x, places, updates, reduction=reduction(g, len(np.unique(rows, axis=0)) == len(rows))
    )


@recipe("ScatterElements", SUMMED, (1, 4))
def scatter_elements(g, name, x):
    axis, shape = g.axis(x.rank), [g.between(1, size) for size in x.shape]
    places, updates = indices(g, x.shape[axis], shape), g.operand(g.data(x.kind, shape))
    g.emit(name, x, places, updates, axis=axis, reduction=reduction(g, shape[axis] == 1))


@recipe("Scatter", "float32", (1, 3))
def scatter_once(g, name, x):
    axis, shape = g.between(0, x.rank - 1), x.shape
    shape[axis] = 1
    g.emit(name, x, indices(g, x.shape[axis], shape), g.data(x.kind, shape), axis=axis, exact=True)


@recipe("TensorScatter", "float32", (3, 4))
def write_cache(g, name, x):
    axis, shape, mode = g.between(1, x.rank - 1), x.shape, g.choice(["linear", "circular"])
    shape[axis] = g.between(1, shape[axis])
    last = x.shape[axis] - (shape[axis] if mode == "linear" else -3)
    starts = g.operand(g.rng.integers(0, last + 1, shape[0]))
    g.emit(name, x, g.operand(g.data(x.kind, shape)), starts, axis=axis, mode=mode, exact=True)


@recipe("CumSum", SUMMED, (1, 4))
def running_sum(g, name, x):
    g.emit(name, x, np.int64(g.axis(x.rank)), exclusive=maybe(g, 1), reverse=maybe(g, 1))


@recipe("OneHot", "int64", (0, 3))
def one_hot(g, name, x):
    depth = g.between(1, 9)
    places = g.emit("Sub", g.emit("Mod", x, np.int64(2 * depth)), np.int64(3 * (g.opset >= 11)))
    g.emit(name, places, np.int64(depth), g.data("float32", [2]), axis=maybe(g, g.axis(x.rank + 1)))


@recipe("ReverseSequence", "float32 int32", (2, 4))
def reverse_prefixes(g, name, x):
    time = g.between(0, 1)
    lengths = g.operand(g.rng.integers(1, x.shape[time] + 1, x.shape[1 - time]))
    g.emit(name, x, lengths, time_axis=time, batch_axis=1 - time, exact=True)


@recipe("EyeLike", SUMMED, (2, 2))
def eye(g, name, x):
    g.emit(name, x, k=maybe(g, g.between(-3, 3)), exact=True)


@recipe("CenterCropPad", "float32", (1, 4))
def crop_centre(g, name, x):
    axes = some_axes(g, x.rank)
    g.emit(name, x, some(g, len(axes), 1, 9), axes=axes, exact=True)


@recipe("Einsum", "float32 int32", (1, 4))
def einsum(g, name, x):
    sizes = dict(zip("abcdef", [*x.shape, *some(g, 6 - x.rank, 1, 4)], strict=True))
    terms = ["abcdef"[: x.rank]]
    terms += [
        "".join(g.rng.permutation([*sizes])[: g.between(1, 3)]) for _ in range(g.between(0, 2))
    ]
    kept = "".join(c for c in g.rng.permutation(sorted({*"".join(terms)})) if g.chance(0.6))
    others = [g.operand(g.data(x.kind, [sizes[c] for c in term])) for term in terms[1:]]
    g.emit(name, x, *others, equation=",".join(terms) + f"->{kept}" * g.chance(0.8))


@recipe("LSTM GRU RNN", "float32", (3, 3))
def recur(g, name, x):
    direction, width = g.choice(["forward", "reverse", "bidirectional"]), g.between(1, 9)
    count, gates = 1 + (direction[0] == "b"), width * {"LSTM": 4, "GRU": 3, "RNN": 1}[name]
    steps, batch, depth = x.shape

    def draw(*shape):
        return g.data(x.kind, [count, *shape]) / 4

    drawn = {"B": maybe(g, draw(2 * gates)), "initial_h": maybe(g, draw(batch, width))}
    if g.chance(0.3):
        drawn["sequence_lens"] = g.operand(np.int32(some(g, batch, 1, steps)))
    if name == "LSTM":
        drawn |= {"initial_c": maybe(g, draw(batch, width)), "P": maybe(g, draw(3 * width))}
        drawn["input_forget"] = int(g.chance(0.2))
    if name == "GRU":
        drawn["linear_before_reset"] = maybe(g, 1)
    if name == "RNN" and g.chance():
        drawn["activations"] = [g.choice(["Sigmoid", "Softsign", "HardSigmoid"])] * count
        drawn |= {"activation_alpha": [0.3] * count, "activation_beta": [0.4] * count}
    drawn |= {"direction": direction, "hidden_size": width, "clip": 0.7 if g.chance(0.2) else None}
    g.emit(name, x, draw(gates, depth), draw(gates, width), count=2 + (name == "LSTM"), **drawn)


@recipe("Attention", "float32", (4, 4))
def attend(g, name, x):
    batch, heads, length, size = x.shape
    shared, keys = g.choice([n for n in range(1, heads + 1) if heads % n == 0]), g.between(1, 9)
    others = [g.operand(g.data(x.kind, [batch, shared, keys, n])) for n in (size, g.between(1, 9))]
    mask = maybe(g, g.data(x.kind, [length, keys]))
    g.emit(name, x, *others, mask, is_causal=maybe(g, 1), scale=maybe(g, 0.2))


@recipe("RotaryEmbedding", "float32", (4, 4))
def rotate(g, name, x):
    batch, _, length, size = x.shape
    require(size % 2 == 0)
    pairs = g.between(1, size // 2)
    positions = g.operand(g.rng.integers(0, 50, [batch, length]))
    caches = g.data(x.kind, [2, 50, pairs])
    g.emit(name, x, *caches, positions, interleaved=maybe(g, 1), rotary_embedding_dim=2 * pairs)


@recipe("DFT", "float32", (2, 2))
def transform(g, name, x):
    signal = g.emit("Unsqueeze", x, axes=[2], exact=True)
    if is_complex := g.chance():
        signal = g.emit("Concat", signal, g.data(x.kind, signal.shape), axis=2, exact=True)
    length = maybe(g, np.int64(g.choice([4, 16, 128])))
    require(length or x.shape[1] in (1, 2, 4, 8, 16, 32))  # ONNX Runtime is less exact at others.
    drawn = {"inverse": maybe(g, 1)} if is_complex else {"onesided": maybe(g, 1)}
    g.emit(name, signal, length, **drawn)


@recipe("STFT HannWindow HammingWindow BlackmanWindow", "float32", (2, 2))
def transform_frames(g, name, x):
    length = np.int64(g.choice([2, 4, 8]))
    window = g.emit(name if name != "STFT" else "HannWindow", length, periodic=maybe(g, 0))
    require(x.shape[1] >= length)
    signal = g.emit("Unsqueeze", x, axes=[2], exact=True)
    g.emit("STFT", signal, np.int64(g.between(1, 4)), window, length, onesided=maybe(g, 0))


@recipe("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", "float32", (2, 4))
def loss(g, name, x):
    require(g.opset >= 13)
    labels = g.operand(g.rng.integers(0, x.shape[1], [x.shape[0], *x.shape[2:]]))
    weights = maybe(g, abs(g.data(x.kind, [x.shape[1]])) + 1)
    g.emit(name, x, labels, weights, reduction=maybe(g, g.choice(["none", "sum"])))


def make_body(g, x, nodes: list[tuple], inputs: dict, outputs: dict):
    """`inputs` and `outputs` give each name's type. All names but that of `x` become unique."""

    def rename(names):
        return [name if name == x.name else f"{name}{len(g.nodes)}" for name in names]

    def declare(ports):
        return [
            helper.make_tensor_value_info(*rename([name]), type_code(kind), shape)
            for name, (kind, shape) in ports.items()
        ]

    made = [helper.make_node(op, rename(reads), rename([result])) for op, reads, result in nodes]
    return helper.make_graph(made, "body", declare(inputs), declare(outputs))


@recipe("If", "float32 int32")
def branch(g, name, x):
    then, other = (
        make_body(g, x, [(op, [x.name], op)], {}, {op: (x.kind, None)}) for op in ("Abs", "Neg")
    )
    condition = g.operand(g.data("bool", [1] * g.chance()))
    g.emit(name, condition, then_branch=then, else_branch=other, captures=[x], exact=True)


@recipe("Loop", "float32 int32", (0, 4))
def loop(g, name, x):
    nodes = [
        ("Identity", ["on"], "still"),
        ("Sub", [x.name, "old"], "gap"),
        ("Abs", ["gap"], "new"),
    ]
    tensor, flag = (x.kind, None), ("bool", [])
    stacks = g.chance()
    outputs = {"still": flag, "new": tensor} | ({"gap": tensor} if stacks else {})
    body = make_body(g, x, nodes, {"turn": ("int64", []), "on": flag, "old": tensor}, outputs)
    count = g.operand(np.int64(g.between(1, 4)), 0 if stacks else 0.6)
    first = g.emit("Neg", x, exact=True)
    g.emit(
        name, count, np.bool_(True), first, body=body, captures=[x], count=1 + stacks, exact=True
    )


@recipe("Scan", "float32 int32", (2, 4))
def scan(g, name, x):
    require(g.opset >= 11)
    axis, tensor = g.between(0, x.rank - 1), (x.kind, None)
    nodes = [("Add", ["old", "row"], "new"), ("Neg", ["new"], "shown")]
    body = make_body(g, x, nodes, {"old": tensor, "row": tensor}, {"new": tensor, "shown": tensor})
    first = g.operand(g.data(x.kind, x.shape[:axis] + x.shape[axis + 1 :]))
    drawn = {f"scan_{side}_directions": maybe(g, [1]) for side in ("input", "output")}
    drawn |= {"scan_input_axes": [axis], "scan_output_axes": maybe(g, [g.axis(x.rank)])}
    g.emit(name, first, x, body=body, num_scan_inputs=1, count=2, exact=True, **drawn)
