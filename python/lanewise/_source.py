"""A model and its options, as the compiler takes them."""

import errno
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._graph import Graph


@runtime_checkable
class _Message(Protocol):
    """Such as ONNX's `ModelProto`."""

    def SerializeToString(self) -> bytes: ...


ModelLike: TypeAlias = str | os.PathLike[str] | bytes | Graph | _Message

DEFAULT_TARGET = "aarch64-linux-gnu"


def switch(on: bool) -> str:
    return "true" if on else "false"


@dataclass(frozen=True)
class Source:
    """All that it takes to compile a model again."""

    path: Path | None
    contents: bytes
    options: Sequence[tuple[str, str]]
    later_models: Sequence[tuple[Path | None, bytes]] = ()
    functions: Sequence[tuple[str, bytes]] = ()

    def get_paths(self) -> list[Path]:
        return [path for path in [self.path, *(later[0] for later in self.later_models)] if path]

    def list_nodes(self) -> list[tuple[str, str, int, str]]:
        options = [(name, os.fsencode(value)) for name, value in self.options]
        return _native.list_nodes(bytes(self.path) if self.path else None, self.contents, options)

    def compile(self, **options: str | None) -> _native.Artifact:
        chosen = [(name, value) for name, value in options.items() if value is not None]
        encoded = [(name, os.fsencode(value)) for name, value in [*self.options, *chosen]]
        first, *later = [
            (bytes(path) if path else None, contents)
            for path, contents in [(self.path, self.contents), *self.later_models]
        ]
        return _native.compile(*first, encoded, later, self.functions)


def _is_text(model: str) -> bool:
    """Every model in MLIR has a function with a body."""
    if "\n" not in model and "{" not in model:
        return False
    try:
        return not Path(model).exists()
    except OSError as error:
        return error.errno == errno.ENAMETOOLONG


def _read(model: ModelLike) -> tuple[Path | None, bytes]:
    if isinstance(model, bytes | bytearray | memoryview):
        return None, bytes(model)
    if isinstance(model, _Message):
        return None, model.SerializeToString()
    if isinstance(model, Graph) or (isinstance(model, str) and _is_text(model)):
        return None, str(model).encode(errors="surrogateescape")
    # A later `save` may run in another folder, and must find ONNX's external data again.
    path = Path(model).absolute()
    return path, path.read_bytes()


def _list(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def join_cpus(cpus: str | Sequence[str] | None) -> str | None:
    return ",".join(_list(cpus)) if cpus else None


def _format_size(size: int | range | None) -> str:
    if not isinstance(size, range):
        return "?" if size is None else str(size)
    if size.step != 1:
        raise ValueError(f"a size's range must have step 1, unlike {size}")
    return f"{size.start}..{size.stop - 1}"


def make_source(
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
    threads: int = 1,
    profile: bool = False,
    in_place: bool = False,
    strided: bool | Mapping[str, int] = False,
) -> Source:
    """The arguments are those of `compile`."""
    options = [("entry", entry or ""), ("match", match), ("numerics", numerics)]
    options += [("precision", precision)]
    options += [("no-fusion", switch(not fusion)), ("threads", switch(threads != 1))]
    options += [("profile", switch(profile)), ("in-place", switch(in_place))]
    if isinstance(strided, Mapping):
        options += [("strided-axes", f"{name}={count}") for name, count in strided.items()]
    else:
        options += [("strided", switch(strided))]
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
    return Source(*first, options, later, list(functions.items()))
