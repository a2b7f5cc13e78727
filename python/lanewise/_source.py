"""A model and its options, as the compiler takes them."""

import errno
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, SupportsIndex, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._errors import Error
from ._external_data import digest_file, find_external_data
from ._graph import Graph


@runtime_checkable
class _Message(Protocol):
    """Such as ONNX's `ModelProto`."""

    def SerializeToString(self) -> bytes: ...


ModelLike: TypeAlias = str | os.PathLike[str] | bytes | Graph | _Message

DEFAULT_TARGET = "aarch64-linux-gnu"
_MAX_THREADS = 4096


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
    external_data: Sequence[tuple[Path, bytes | None]] = ()
    """The files that the compiler reads by itself, each with the digest that it had at first."""

    def get_paths(self) -> list[Path]:
        paths = [self.path, *(path for path, _ in [*self.later_models, *self.external_data])]
        return [path for path in paths if path]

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
        artifact = _native.compile(*first, encoded, later, self.functions)
        for path, digest in self.external_data:
            if digest_file(path) != digest:
                raise Error(f"{path} has changed since the model was read; compile the model again")
        return artifact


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
    if not isinstance(model, str | os.PathLike):
        raise TypeError(
            "a model is a path, a file's bytes, MLIR text, a ModelProto or a Graph, "
            f"not {type(model).__name__}"
        )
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


def _format_shape(name: str, shape: Iterable[int | range | None]) -> str:
    if isinstance(shape, str) or not isinstance(shape, Iterable):
        raise TypeError(f"the shape of {name!r} must be a tuple such as (1, None), not {shape!r}")
    return f"{name}={'x'.join(map(_format_size, shape))}"


def _format_constant(name: str, values: ArrayLike) -> str:
    flat = np.ravel(values)
    if flat.dtype.kind in "SU":
        raise TypeError(f"the constant {name!r} must be numbers, not {values!r}")
    # Unary plus makes a number of a boolean.
    return f"{name}={','.join(repr(+value) for value in flat.tolist())}"


def count_threads(threads: int | bool) -> int:
    """0 stands for one on each core."""
    if not isinstance(threads, SupportsIndex):
        raise TypeError(f"threads must be an integer or a bool, not {threads!r}")
    count = int(not threads) if isinstance(threads, bool) else int(threads)
    if not 0 <= count <= _MAX_THREADS:
        raise ValueError(f"threads must be from 0 to {_MAX_THREADS}, not {count}")
    return count


def _make_options(given: Mapping[str, Any]) -> list[tuple[str, str]]:
    def items(keyword: str) -> Iterable[tuple[str, Any]]:
        if not isinstance(entries := given[keyword] or {}, Mapping):
            raise TypeError(f"{keyword} must be a dictionary whose keys are the names of inputs")
        return entries.items()

    options = [("entry", given["entry"] or "")]
    options += [(name, given[name]) for name in ("match", "numerics", "precision")]
    options += [("no-fusion", switch(not given["fusion"]))]
    options += [("threads", switch(count_threads(given["threads"]) != 1))]
    options += [("profile", switch(given["profile"])), ("in-place", switch(given["in_place"]))]
    if isinstance(given["strided"], Mapping):
        options += [("strided-axes", f"{name}={count}") for name, count in items("strided")]
    else:
        options += [("strided", switch(given["strided"]))]
    options += [(end, name) for end in ("inputs", "outputs") for name in _list(given[end])]
    options += [("shape", _format_shape(name, shape)) for name, shape in items("shapes")]
    options += [("state", f"{name}={kept}") for name, kept in items("states")]
    options += [("constant", _format_constant(name, values)) for name, values in items("constants")]
    options += [("image", f"{name}={frame}") for name, frame in items("images")]
    for name, value in options:
        if not isinstance(value, str):
            raise TypeError(f"{name} takes text, not {value!r}")
    return options


def make_source(arguments: Mapping[str, Any]) -> Source:
    """Takes every argument of `compile` by its name. That function has their types and defaults."""
    options, model = _make_options(arguments), arguments["model"]
    chain = [*(model if isinstance(model, list | tuple) else [model]), *arguments["later_models"]]
    if not chain:
        raise ValueError("there is no model to compile")
    graphs = [link for link in chain if isinstance(link, Graph)]
    functions = {name: text.encode() for graph in graphs for name, text in graph._functions.items()}
    first, *later = map(_read, chain)
    files = [path for link in (first, *later) for path in find_external_data(*link)]
    external_data = [(path, digest_file(path)) for path in files]
    return Source(*first, options, later, list(functions.items()), external_data)
