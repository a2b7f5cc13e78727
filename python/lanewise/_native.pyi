"""The extension module, which wraps compiler.h and runtime.h."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias, type_check_only

import numpy as np
from numpy.typing import NDArray

@type_check_only
class SupportsDLPack(Protocol):
    def __dlpack__(self) -> object: ...

# The name, shape, type, scales, zero points and quantized axis.
PortFields: TypeAlias = tuple[str, list[int], np.dtype[Any], list[float], list[int], int | None]
Array: TypeAlias = SupportsDLPack | np.generic | memoryview

class Artifact:
    @property
    def object(self) -> bytes: ...
    @property
    def header(self) -> bytes: ...
    @property
    def text(self) -> str: ...
    def find_count(self, output: int, axis: int) -> int: ...

class Executable:
    _graph_tensor_type: type
    _has_counts: bool
    @property
    def state(self) -> NDArray[np.uint8]:
        """What the model keeps from one call to the next, as bytes that may be copied."""

    @state.setter
    def state(self, state: Array) -> None: ...
    def __init__(self, artifact: Artifact, threads: int) -> None: ...
    def __call__(
        self,
        /,
        *inputs: Array | dict[str, Any],
        out: Array | Sequence[Array] | None = None,
        state: Array | None = None,
        **named: Array,
    ) -> Any:
        """Runs the model. Gives an array, or a tuple of them unless there is one output.

        The inputs may also be one dictionary of names.

        An output whose length depends on the data is cut to it, and the count is left out. Given
        tensors, the model becomes a part of their graph instead.
        """

    def make_state(self) -> NDArray[np.uint8]:
        """A state as it is before the first call."""

    def _get_ports(self) -> tuple[list[PortFields], list[PortFields]]: ...
    def _open_trace(self, path: bytes) -> None: ...
    def _close_trace(self) -> None: ...

def compile(
    file_name: bytes | None,
    contents: bytes,
    options: Sequence[tuple[str, bytes]],
    later_models: Sequence[tuple[bytes | None, bytes]] = (),
    functions: Sequence[tuple[str, bytes]] = (),
) -> Artifact: ...
def load_object(object: bytes) -> Artifact: ...
def list_nodes(
    file_name: bytes | None, contents: bytes, options: Sequence[tuple[str, bytes]]
) -> list[tuple[str, str, int, str]]: ...
def get_cpu_features() -> int: ...
def infer_shape(operands: str, op: str) -> list[int]: ...
def version() -> str: ...
