"""Recipes for TFLite's scatters, running sums and ops that are long formulas."""

from functools import partial

import numpy as np
import random_ops
from random_model import Element, Recipe
from random_ops import BYTES, FLOAT
from tflite_builder import options

RECIPES: list[Recipe] = []
recipe = partial(random_ops.recipe, recipes=RECIPES)
INDEX = Element("int32")


@recipe("CUMSUM", "float32 int32 int64", (1, 4), smooth=True)
def running_sum(m, name, x):
    table = options("Cumsum", exclusive=m.chance(), reverse=m.chance())
    m.emit(name, [x, m.integers(m.axis(x.rank))], x.element, table, inexact=x.kind == "float32")


@recipe("SCATTER_ND", "float32 int32 int64", (1, 4), smooth=True)
def scatter(m, name, x):
    sizes = [m.between(1, 5) for _ in range(m.between(1, 2))]
    places = m.operand(INDEX, [x.shape[0], len(sizes)], lambda data: data % sizes)
    m.emit(name, [places, x, m.integers([*sizes, *x.shape[1:]])], x.element)


@recipe("ONE_HOT", "float32 int32", (0, 0))
def one_hot(m, name, x):
    places = m.operand(INDEX, m.shape(m.between(0, 2)), lambda data: data % 9 - 1)
    table = options("OneHot", axis=m.between(-1, places.rank))
    operands = [places, m.integers(m.between(1, 9)), x, m.operand(x.element, [])]
    m.emit(name, operands, x.element, table)


@recipe("DYNAMIC_UPDATE_SLICE", "float32 int32 q8", (1, 4), smooth=True)
def update_slice(m, name, x):
    part = m.operand(x.element, [m.between(1, size) for size in x.shape])
    m.emit(name, [x, part, m.operand(INDEX, [x.rank], lambda data: data % 9 - 2)], x.element)


@recipe("REVERSE_SEQUENCE", "float32 int32 int64", (2, 4), smooth=True)
def reverse_prefixes(m, name, x):
    time, batch = m.rng.permutation(x.rank)[:2]
    lengths = m.operand(INDEX, [x.shape[batch]], lambda data: data % (x.shape[time] + 1))
    m.emit(name, [x, lengths], x.element, options("ReverseSequence", seqDim=time, batchDim=batch))


@recipe("SIGN", "float32 int32")
def sign(m, name, x):
    m.emit(name, [x], x.element)


@recipe("ATAN2", "float32")
def angle(m, name, x):
    m.emit(name, [x, m.operand(FLOAT, x.shape)], FLOAT, inexact=True)


@recipe("FLOOR_MOD", "float32", (0, 4))
def remainder(m, name, x):
    m.emit(name, [x, m.partner(x, adjust=lambda data: np.where(data, data, 3))], FLOAT)


@recipe("LOG_SOFTMAX", BYTES, (1, 4))
def log_softmax(m, name, x):
    m.emit(name, [x], Element(x.kind, 1 / 16, np.iinfo(x.element.dtype).max))
