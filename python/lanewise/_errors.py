"""Diagnostics, and the exceptions that carry them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

_SEVERITIES: Sequence[Literal["error", "warning", "note"]] = ("error", "warning", "note")
_OUT_OF_MEMORY = 3


@dataclass(frozen=True)
class Diagnostic:
    """A message of the compiler. `line` and `column` are 0 where the place is a whole file."""

    severity: Literal["error", "warning", "note"]
    line: int
    column: int
    file: str
    name: str
    """The model's name of the op or tensor; may be empty."""
    message: str
    text: str
    """All of the above, as the commands print it."""

    def __str__(self) -> str:
        return self.text


class Error(Exception):
    """The base of this package's exceptions."""


class CompileError(Error):
    """A model, an op of the builder or an option was refused."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__(tuple(diagnostics))
        self.diagnostics = tuple(diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class CallError(Error, ValueError):
    """The tensors of a call do not fit the model. `status` is the runtime's `lanewise_status`."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message, status)
        self.status = status

    def __str__(self) -> str:
        return str(self.args[0])


class VerifyError(Error):
    """The compiled model gave other results than expected, or could not be compared."""


def report(status: int, heard: Sequence[tuple[int, int, int, str, str, str, str]]) -> None:
    """Turns what a function of the C API gave into an exception, or warnings."""
    diagnostics = [Diagnostic(_SEVERITIES[fields[0]], *fields[1:]) for fields in heard]
    if status == _OUT_OF_MEMORY:
        raise MemoryError(*diagnostics[-1:])
    if status:
        raise CompileError(diagnostics)
    for diagnostic in diagnostics:
        warnings.warn(diagnostic.text, stacklevel=3)
