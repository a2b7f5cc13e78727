"""Compiling a model, describing it and saving it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._cache import compile_cached
from ._files import write_files
from ._source import (
    DEFAULT_TARGET,
    ModelLike,
    Source,
    count_threads,
    join_cpus,
    make_source,
    switch,
)
from ._tensor import Tensor, call
from ._types import Quantized, Shape, format_element, format_type, get_storage
from .ops import bitcast


@dataclass(frozen=True)
class Port:
    """An input or an output. A quantized one travels as its storage integers, `dtype`."""

    name: str
    shape: Shape
    """`None` is a size that each call chooses."""
    dtype: np.dtype[Any]
    quantization: Quantized | None


def _describe(fields: _native.PortFields) -> Port:
    name, sizes, dtype, scales, zero_points, axis = fields
    quantization = None
    if axis is not None:
        quantization = Quantized(dtype, scales, zero_points, axis)
    elif scales:
        quantization = Quantized(dtype, scales[0], zero_points[0])
    return Port(name, tuple(None if size < 0 else size for size in sizes), dtype, quantization)


def _fit(tensor: Tensor, port: Port) -> Tensor:
    """A plain integer tensor stands for stored values, as it does in a chain."""
    wanted = port.quantization or port.dtype
    both_quantized = isinstance(tensor.dtype, Quantized) and port.quantization is not None
    if (
        get_storage(tensor.dtype) != port.dtype
        or (both_quantized and format_element(tensor.dtype) != format_element(wanted))
        or len(tensor.shape) != len(port.shape)
        or any(
            size not in (given, None) for given, size in zip(tensor.shape, port.shape, strict=True)
        )
    ):
        raise ValueError(f"input {port.name!r} is {format_type(port.shape, wanted)}, not {tensor}")
    return tensor if both_quantized or tensor.dtype == wanted else bitcast(tensor, wanted)


class Model(_native.Executable):
    """A model that was compiled for this machine, from `compile` or `load`.

    Threads may call it at once, each with a `state` of its own if the model has any.
    """

    def __init__(self, source: Source | None, threads: int, artifact: _native.Artifact) -> None:
        super().__init__(artifact, threads)
        self._origin, self._threads = source or artifact, threads
        self._inputs, self._outputs = (tuple(map(_describe, ports)) for ports in self._get_ports())
        # For each output and axis, the output that counts its entries, or -1.
        self._counts = [
            [artifact.find_count(index, axis) for axis in range(len(port.shape))]
            for index, port in enumerate(self._outputs)
        ]
        self._has_counts = any(count >= 0 for axes in self._counts for count in axes)
        self._graph_tensor_type = Tensor

    @property
    def _source(self) -> Source:
        if not isinstance(self._origin, Source):
            raise ValueError("a model from `load` is only code; this needs one from `compile`")
        return self._origin

    def _call_with_dictionary(self, inputs: Mapping[str, Any], named: Mapping[str, Any]) -> Any:
        names = [port.name for port in self.inputs]
        if len(set(names)) < len(names):
            raise TypeError(f"the inputs {names} share a name; give them in order")
        if extra := [name for name in named if name not in ("out", "state")]:
            raise TypeError(f"with a dictionary of inputs, {extra[0]!r} cannot be a keyword")
        if unknown := [name for name in inputs if name not in names]:
            raise TypeError(f"the model has no input {unknown[0]!r}")
        if missing := [name for name in names if name not in inputs]:
            raise TypeError(f"input {missing[0]!r} is missing")
        return self(*(inputs[name] for name in names), **named)

    def _cut_to_counts(self, results: Sequence[Any]) -> Any:
        own = min(count for axes in self._counts for count in axes if count >= 0)
        used = [
            array[tuple(slice(None if count < 0 else int(results[count])) for count in axes)]
            for array, axes in zip(results[:own], self._counts, strict=False)
        ]
        return used[0] if len(used) == 1 else tuple(used)

    def _call_in_graph(self, inputs: Sequence[Tensor], named: Mapping[str, Tensor]) -> Any:
        rest = [port.name for port in self.inputs[len(inputs) :]]
        tensors = [*inputs, *(named[name] for name in rest if name in named)]
        if len(inputs) > len(self.inputs) or sorted(named) != sorted(rest):
            raise TypeError(f"{self} takes one tensor for each input")
        if not all(isinstance(tensor, Tensor) for tensor in tensors):
            raise TypeError("inside a graph, each input is a tensor; use lanewise.constant")
        if self.state.size:
            raise ValueError("a model with state joins others only in a chain")
        operands = [_fit(tensor, port) for tensor, port in zip(tensors, self.inputs, strict=True)]
        pinned = {
            port.name: tensor.shape
            for tensor, port in zip(operands, self.inputs, strict=True)
            if tensor.shape != port.shape
        }
        text = self._source.compile(target="host", emit="lw").text
        model = compile(text, shapes=pinned) if pinned else self
        results = [(port.shape, port.quantization or port.dtype) for port in model.outputs]
        found = call(text, operands, results)
        return found[0] if len(found) == 1 else tuple(found)

    @property
    def inputs(self) -> tuple[Port, ...]:
        return self._inputs

    @property
    def outputs(self) -> tuple[Port, ...]:
        return self._outputs

    def __repr__(self) -> str:
        def show(ports: Sequence[Port]) -> str:
            return ", ".join(f"{port.name}: {port.dtype}{list(port.shape)}" for port in ports)

        return f"<lanewise.Model ({show(self.inputs)}) -> ({show(self.outputs)})>"

    def __reduce__(self) -> tuple[Any, tuple[Source | bytes, int], bytes]:
        if isinstance(self._origin, Source):
            return _build, (self._origin, self._threads), self.state.tobytes()
        return _link, (self._origin.object, self._threads), self.state.tobytes()

    def __setstate__(self, state: bytes) -> None:
        self.state = np.frombuffer(state, np.uint8).copy()

    def reset(self) -> None:
        """Makes `state` what it was before the first call."""
        self.state = self.make_state()

    @contextmanager
    def trace(self, path: str | os.PathLike[str]) -> Iterator[None]:
        """Writes the time of each kernel of the calls inside it to a file that Perfetto opens."""
        if ("profile", "true") not in self._source.options:
            raise ValueError("only a model that was compiled with profile=True can be traced")
        self._open_trace(os.fsencode(path))
        try:
            yield
        finally:
            self._close_trace()

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        target: str = DEFAULT_TARGET,
        cpu: str | Sequence[str] | None = None,
        name: str | None = None,
    ) -> tuple[Path, Path]:
        """Writes the object and the header that `lanewise compile` would, and gives their paths.

        Symbols begin with `name`, by default the stem of `path` made an identifier. A path
        that ends in `.a` gets a static library, and one that ends in `.so` a shared one. With
        several CPUs, the object has code for each.
        """
        path = Path(path)
        header = path.with_suffix(".h")
        if header == path:
            raise ValueError(f"{path} is the header's path; name the object")
        for source in self._source.get_paths():
            if source.resolve() in (path.resolve(), header.resolve()):
                raise ValueError(f"{source} is the model")
        if name is None:
            name = re.sub(rb"\W|^(?=\d)", b"_", os.fsencode(path.stem)).decode()
        archive, shared = (
            switch(path.suffix in (".a", ".lib")),
            switch(path.suffix in (".so", ".dylib", ".dll")),
        )
        artifact = self._source.compile(
            target=target, cpu=join_cpus(cpu), name=name, archive=archive, shared=shared
        )
        write_files({header: artifact.header, path: artifact.object})
        return path, header

    def emit(
        self,
        stage: Literal["lw", "linalg", "kernels", "vector", "llvm", "asm"],
        *,
        target: str = DEFAULT_TARGET,
        cpu: str | Sequence[str] | None = None,
    ) -> str:
        """The text of a stage, as `lanewise compile --emit` prints it."""
        return self._source.compile(target=target, cpu=join_cpus(cpu), emit=stage).text


def _build(source: Source, threads: int) -> Model:
    return Model(source, threads, source.compile(target="host"))


def _link(code: bytes, threads: int) -> Model:
    return Model(None, threads, _native.load_object(code))


def compile(
    model: ModelLike | Sequence[ModelLike],
    *later_models: ModelLike,
    entry: str | None = None,
    images: Mapping[str, str] | None = None,
    shapes: Mapping[str, Sequence[int | range | None]] | None = None,
    constants: Mapping[str, ArrayLike] | None = None,
    states: Mapping[str, str] | None = None,
    inputs: str | Sequence[str] = (),
    outputs: str | Sequence[str] = (),
    match: Literal["tflite-2.19", "litert-2"] = "tflite-2.19",
    numerics: Literal["exact", "fast"] = "exact",
    precision: Literal["f32", "f16"] = "f32",
    fusion: bool = True,
    threads: int | bool = 1,
    profile: bool = False,
    in_place: bool = False,
    strided: bool | Mapping[str, int] = False,
    cache: bool | str | os.PathLike[str] = False,
) -> Model:
    """Compiles a model's file, its bytes, MLIR text, a `ModelProto` or a `Graph`.

    Several models, or a list of them, make a chain. The options are the flags of `lanewise
    compile`, so `images={"x": "nv12:1280x720"}` is an `--image`. `threads` counts the caller's, and
    0 or True is one for each core. `cache` keeps the code in a folder, or with True in the user's
    own, for the next process. A refusal raises `CompileError`.
    """
    source = make_source(locals())
    threads = count_threads(threads)
    if cache:
        return Model(source, threads, compile_cached(source, cache))
    return _build(source, threads)


def load(path: str | os.PathLike[str], *, threads: int | bool = 1) -> Model:
    """Links an object that `save` or `lanewise compile` wrote for this machine.

    The file is machine code, so it needs the trust that a shared library would. `threads` is as
    for `compile`, and has an effect if the object was compiled with threads.
    """
    return _link(Path(path).read_bytes(), count_threads(threads))
