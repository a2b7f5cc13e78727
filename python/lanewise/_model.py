"""Compiling a model, describing it and saving it."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._files import write_files
from ._graph import Graph
from ._tensor import Tensor, call
from ._types import Quantized, Shape, format_element, format_type, get_storage
from .ops import bitcast

_ModelLike: TypeAlias = str | os.PathLike[str] | bytes | Graph

_MAX_THREADS = 4096
_DEFAULT_TARGET = "aarch64-linux-gnu"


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


def _switch(on: bool) -> str:
    return "true" if on else "false"


@dataclass(frozen=True)
class _Source:
    """All that it takes to compile a model again."""

    path: Path | None
    contents: bytes
    options: Sequence[tuple[str, str]]
    later_models: Sequence[tuple[Path | None, bytes]] = ()
    functions: Sequence[tuple[str, bytes]] = ()

    def get_paths(self) -> list[Path]:
        return [path for path in [self.path, *(later[0] for later in self.later_models)] if path]

    def compile(self, **options: str | None) -> _native.Artifact:
        chosen = [(name, value) for name, value in options.items() if value is not None]
        encoded = [(name, os.fsencode(value)) for name, value in [*self.options, *chosen]]
        first, *later = [
            (bytes(path) if path else None, contents)
            for path, contents in [(self.path, self.contents), *self.later_models]
        ]
        return _native.compile(*first, encoded, later, self.functions)


class Model(_native.Executable):
    """A model that was compiled for this machine, by `compile`.

    Threads may call it at once, each with a `state` of its own if the model has any.
    """

    def __init__(self, source: _Source, threads: int) -> None:
        artifact = source.compile(target="host")
        super().__init__(artifact, threads)
        self._source, self._threads = source, threads
        self._inputs, self._outputs = (tuple(map(_describe, ports)) for ports in self._get_ports())
        # For each output and axis, the output that counts its entries, or -1.
        self._counts = [
            [artifact.find_count(index, axis) for axis in range(len(port.shape))]
            for index, port in enumerate(self._outputs)
        ]
        self._has_counts = any(count >= 0 for axes in self._counts for count in axes)
        self._graph_tensor_type = Tensor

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

    def __reduce__(self) -> tuple[type[Model], tuple[_Source, int], bytes]:
        return Model, (self._source, self._threads), self.state.tobytes()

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
        target: str = _DEFAULT_TARGET,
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
        archive, shared = _switch(path.suffix == ".a"), _switch(path.suffix in (".so", ".dylib"))
        artifact = self._source.compile(
            target=target, cpu=_join_cpus(cpu), name=name, archive=archive, shared=shared
        )
        write_files({header: artifact.header, path: artifact.object})
        return path, header

    def emit(
        self,
        stage: Literal["lw", "linalg", "kernels", "vector", "llvm", "asm"],
        *,
        target: str = _DEFAULT_TARGET,
        cpu: str | Sequence[str] | None = None,
    ) -> str:
        """The text of a stage, as `lanewise compile --emit` prints it."""
        return self._source.compile(target=target, cpu=_join_cpus(cpu), emit=stage).text


def _is_text(model: str) -> bool:
    """Every model in MLIR has a function with a body."""
    if "\n" not in model and "{" not in model:
        return False
    try:
        return not Path(model).exists()
    except OSError as error:
        return error.errno == errno.ENAMETOOLONG


def _read(model: _ModelLike) -> tuple[Path | None, bytes]:
    if isinstance(model, bytes | bytearray | memoryview):
        return None, bytes(model)
    if isinstance(model, Graph) or (isinstance(model, str) and _is_text(model)):
        return None, str(model).encode(errors="surrogateescape")
    # A later `save` may run in another folder, and must find ONNX's external data again.
    path = Path(model).absolute()
    return path, path.read_bytes()


def _list(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _join_cpus(cpus: str | Sequence[str] | None) -> str | None:
    return ",".join(_list(cpus)) if cpus else None


def _format_size(size: int | range | None) -> str:
    if not isinstance(size, range):
        return "?" if size is None else str(size)
    if size.step != 1:
        raise ValueError(f"a size's range must have step 1, unlike {size}")
    return f"{size.start}..{size.stop - 1}"


def compile(
    model: _ModelLike | Sequence[_ModelLike],
    *later_models: _ModelLike,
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
) -> Model:
    """Compiles a `.tflite`, `.onnx` or `.mlir` file, its bytes, MLIR text or a `Graph`.

    Several models, or a list of them, make a chain. The options are the flags of `lanewise
    compile`, so `images={"x": "nv12:1280x720"}` is an `--image`. `threads` counts the caller's, and
    0 or True is one for each core. A refusal raises `CompileError`.
    """
    threads = int(not threads) if isinstance(threads, bool) else threads
    if not 0 <= threads <= _MAX_THREADS:
        raise ValueError(f"threads must be from 0 to {_MAX_THREADS}, not {threads}")
    options = [("entry", entry or ""), ("match", match), ("numerics", numerics)]
    options += [("precision", precision)]
    options += [("no-fusion", _switch(not fusion)), ("threads", _switch(threads != 1))]
    options += [("profile", _switch(profile)), ("in-place", _switch(in_place))]
    if isinstance(strided, Mapping):
        options += [("strided-axes", f"{name}={count}") for name, count in strided.items()]
    else:
        options += [("strided", _switch(strided))]
    options += [("inputs", name) for name in _list(inputs)]
    options += [("outputs", name) for name in _list(outputs)]
    for name, shape in (shapes or {}).items():
        options += [("shape", f"{name}={'x'.join(map(_format_size, shape))}")]
    options += [("state", f"{given}={kept}") for given, kept in (states or {}).items()]
    for name, values in (constants or {}).items():
        # Unary plus makes a number of a boolean.
        words = [repr(+value) for value in np.ravel(values).tolist()]
        options += [("constant", f"{name}={','.join(words)}")]
    options += [("image", f"{name}={frame}") for name, frame in (images or {}).items()]
    chain: list[Any] = [*(model if isinstance(model, list | tuple) else [model]), *later_models]
    if not chain:
        raise ValueError("there is no model to compile")
    graphs = [link for link in chain if isinstance(link, Graph)]
    functions = {name: text.encode() for graph in graphs for name, text in graph._functions.items()}
    first, *later = map(_read, chain)
    return Model(_Source(*first, options, later, list(functions.items())), threads)
