"""Compiling a model, describing it and saving it."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._files import write_files
from ._graph import Graph
from ._types import Quantized, Shape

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


@dataclass(frozen=True)
class _Source:
    """All that it takes to compile a model again."""

    path: Path | None
    contents: bytes
    options: Sequence[tuple[str, str]]

    def compile(self, **options: str | None) -> _native.Artifact:
        chosen = [(name, value) for name, value in options.items() if value is not None]
        encoded = [(name, os.fsencode(value)) for name, value in [*self.options, *chosen]]
        return _native.compile(bytes(self.path) if self.path else None, self.contents, encoded)


class Model(_native.Executable):
    """A model that was compiled for this machine, by `compile`. Threads may call it at once."""

    def __init__(self, source: _Source) -> None:
        super().__init__(source.compile(target="host"))
        self._source = source
        self._inputs, self._outputs = (tuple(map(_describe, ports)) for ports in self._get_ports())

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

    def __reduce__(self) -> tuple[type[Model], tuple[_Source]]:
        return Model, (self._source,)

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        target: str = _DEFAULT_TARGET,
        cpu: str | None = None,
        name: str | None = None,
    ) -> tuple[Path, Path]:
        """Writes the object and the header that `lanewise compile` would, and gives their paths.

        Symbols begin with `name`, by default the stem of `path` made an identifier.
        """
        path = Path(path)
        header = path.with_suffix(".h")
        if header == path:
            raise ValueError(f"{path} is the header's path; name the object")
        source = self._source.path
        if source and source.resolve() in (path.resolve(), header.resolve()):
            raise ValueError(f"{source} is the model")
        if name is None:
            name = re.sub(rb"\W|^(?=\d)", b"_", os.fsencode(path.stem)).decode()
        artifact = self._source.compile(target=target, cpu=cpu, name=name)
        write_files({header: artifact.header, path: artifact.object})
        return path, header

    def emit(
        self,
        stage: Literal["lw", "linalg", "kernels", "vector", "llvm", "asm"],
        *,
        target: str = _DEFAULT_TARGET,
        cpu: str | None = None,
    ) -> str:
        """The text of a stage, as `lanewise compile --emit` prints it."""
        return self._source.compile(target=target, cpu=cpu, emit=stage).text


def _is_text(model: str) -> bool:
    """Every model in MLIR has a function with a body."""
    if "\n" not in model and "{" not in model:
        return False
    try:
        return not Path(model).exists()
    except OSError as error:
        return error.errno == errno.ENAMETOOLONG


def _read(model: str | os.PathLike[str] | bytes | Graph) -> tuple[Path | None, bytes]:
    if isinstance(model, bytes | bytearray | memoryview):
        return None, bytes(model)
    if isinstance(model, Graph) or (isinstance(model, str) and _is_text(model)):
        return None, str(model).encode(errors="surrogateescape")
    # A later `save` may run in another folder, and must find ONNX's external data again.
    path = Path(model).absolute()
    return path, path.read_bytes()


def _list(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def compile(
    model: str | os.PathLike[str] | bytes | Graph,
    *,
    entry: str | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    constants: Mapping[str, ArrayLike] | None = None,
    inputs: str | Sequence[str] = (),
    outputs: str | Sequence[str] = (),
    match: Literal["tflite-2.19", "litert-2"] = "tflite-2.19",
    numerics: Literal["exact", "fast"] = "exact",
    fusion: bool = True,
) -> Model:
    """Compiles a `.tflite`, `.onnx` or `.mlir` file, its bytes, MLIR text or a `Graph`.

    The options are the flags of `lanewise compile`. A refusal raises `CompileError`.
    """
    options = [("entry", entry or ""), ("match", match), ("numerics", numerics)]
    options += [("no-fusion", "false" if fusion else "true")]
    options += [("inputs", name) for name in _list(inputs)]
    options += [("outputs", name) for name in _list(outputs)]
    for name, shape in (shapes or {}).items():
        options += [("shape", f"{name}={'x'.join(map(str, shape))}")]
    for name, values in (constants or {}).items():
        # Unary plus makes a number of a boolean.
        words = [repr(+value) for value in np.ravel(values).tolist()]
        options += [("constant", f"{name}={','.join(words)}")]
    return Model(_Source(*_read(model), options))
