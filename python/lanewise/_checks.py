"""Whether a model is supported, and whether its code is right."""

import inspect
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ._commands import find_command
from ._errors import CompileError, Diagnostic, VerifyError
from ._model import Model, Port, compile
from ._source import DEFAULT_TARGET, ModelLike, Source, join_cpus, make_source

_Support = Literal["supported", "unsupported", "undecided"]
_SUPPORTS: Sequence[_Support] = ("supported", "unsupported", "undecided")
# The others have had their effect once the graph is read.
_CODE_OPTIONS = ["numerics", "precision", "no-fusion", "threads"]
_CODE_OPTIONS += ["profile", "in-place", "strided", "strided-axes"]


@dataclass(frozen=True)
class Node:
    """A node of a TFLite or ONNX model. It is undecided if the type of an input is unknown."""

    name: str
    op: str
    support: _Support
    reason: str


@dataclass(frozen=True)
class Report:
    """What `check` found. It is true if the model compiles."""

    nodes: tuple[Node, ...]
    """Empty unless the model is one of TFLite or ONNX that can be read."""
    diagnostics: tuple[Diagnostic, ...]
    """Why it does not compile."""

    @property
    def unsupported(self) -> tuple[Node, ...]:
        return tuple(node for node in self.nodes if node.support == "unsupported")

    def __bool__(self) -> bool:
        return not self.diagnostics

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics)) or "every op is supported"


def _list_nodes(source: Source) -> tuple[Node, ...]:
    try:
        listed = [] if source.later_models else source.list_nodes()
    except CompileError:
        return ()
    return tuple(Node(name, op, _SUPPORTS[support], reason) for name, op, support, reason in listed)


def check(
    model: ModelLike | Sequence[ModelLike],
    *later_models: ModelLike,
    target: str = DEFAULT_TARGET,
    cpu: str | Sequence[str] | None = None,
    **options: Any,
) -> Report:
    """Says which nodes are supported, and tries to compile. `options` are as for `compile`."""
    arguments = inspect.signature(compile).bind(model, *later_models, **options)
    arguments.apply_defaults()
    source = make_source(arguments.arguments)
    try:
        source.compile(target=target, cpu=join_cpus(cpu))
    except CompileError as error:
        return Report(_list_nodes(source), error.diagnostics)
    return Report(_list_nodes(source), ())


def _save_arrays(
    flag: str,
    arrays: Any,
    ports: Sequence[Port],
    folder: Path,
) -> list[str]:
    """Saves one array, a list or a dictionary of them. Gives the flags that name the files."""
    names = [port.name for port in ports]
    if not isinstance(arrays, Mapping):
        listed = list(arrays) if isinstance(arrays, list | tuple) else [arrays]
        if len(listed) > len(ports):
            raise TypeError(f"there are {len(listed)} arrays for {len(ports)} tensors")
        named = list(zip(names, listed, strict=False))
    elif unknown := [name for name in arrays if name not in names]:
        raise TypeError(f"there is no tensor {unknown[0]!r} among {names}")
    else:
        named = [(name, arrays[name]) for name in names if name in arrays]
    flags = []
    for index, (name, array) in enumerate(named):
        file = f"{flag.strip('-')}{index}.npy"
        np.save(folder / file, array)
        # A command line cannot tell all names apart, so they are given only where they must be.
        flags.append(f"{flag}={file}" if len(named) == len(ports) else f"{flag}={name}={file}")
    return flags


def verify(
    model: Model,
    inputs: Sequence[ArrayLike] | Mapping[str, ArrayLike] = (),
    expected: Sequence[ArrayLike] | Mapping[str, ArrayLike] = (),
    *,
    target: str = "host",
    cpu: str | Sequence[str] | None = None,
    tolerance: float | None = None,
    steps: int | None = None,
) -> str:
    """Runs `lanewise verify` on a model from `compile`, and gives its report.

    Without `inputs` they are seeded random ones, and without `expected` the reference interpreter
    gives the outputs. A difference raises `VerifyError`.
    """
    if not isinstance(model, Model):
        raise TypeError("verify takes a Model, as `compile` gives")
    if tolerance is not None and not tolerance >= 0:
        raise ValueError(f"the tolerance must be 0 or more, not {tolerance}")
    source = model._source
    chosen = {"target": target, "cpu": join_cpus(cpu), "tolerance": tolerance, "steps": steps}
    flags = [f"--{name}={value}" for name, value in chosen.items() if value is not None]
    flags += [f"--{name}={value}" for name, value in source.options if name in _CODE_OPTIONS]
    with tempfile.TemporaryDirectory(prefix="lanewise-") as temporary:
        folder = Path(temporary)
        graph = source.compile(target="host", emit="lw").text
        (folder / "model.mlir").write_text(graph, "utf-8", "surrogateescape")
        flags += _save_arrays("-i", inputs, model.inputs, folder)
        flags += _save_arrays("--expect", expected, model.outputs, folder)
        done = subprocess.run(
            [find_command("lanewise"), "verify", "model.mlir", *flags],
            cwd=folder,
            capture_output=True,
            errors="replace",
        )
    if done.returncode:
        raise VerifyError((done.stdout + done.stderr).strip())
    return done.stdout.strip()
