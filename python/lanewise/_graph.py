"""Writes the ops between some inputs and outputs as `lw` text."""

from collections import Counter
from collections.abc import Mapping, Sequence

from ._tensor import Op, Tensor
from ._types import format_string


def _collect(outputs: Sequence[Tensor]) -> list[Tensor]:
    """All that `outputs` depend on, oldest first."""
    found: dict[int, Tensor] = {}
    pending = list(outputs)
    while pending:
        tensor = pending.pop()
        if tensor._serial not in found and isinstance(tensor._source, Op):
            pending += tensor._source.operands
        found[tensor._serial] = tensor
    return [found[serial] for serial in sorted(found)]


def _format_port(tensor: Tensor, name: str) -> str:
    return f"{tensor._type} {{lw.name = {format_string(name)}}}"


class Graph:
    """A model that the builder made, for `compile`. `str` gives its `lw` text.

    `inputs` sets their order in a call. A mapping of `outputs` names them.
    """

    def __init__(
        self,
        inputs: Tensor | Sequence[Tensor],
        outputs: Tensor | Sequence[Tensor] | Mapping[str, Tensor],
    ) -> None:
        inputs = [inputs] if isinstance(inputs, Tensor) else list(inputs)
        if not isinstance(outputs, Mapping):
            listed = [outputs] if isinstance(outputs, Tensor) else outputs
            outputs = {f"output{i}": tensor for i, tensor in enumerate(listed)}
        results = list(outputs.values())
        if not all(isinstance(tensor, Tensor) for tensor in inputs + results):
            raise TypeError("a graph's inputs and outputs are lanewise.Tensor objects")

        values, arguments = {}, []
        for i, tensor in enumerate(inputs):
            if isinstance(tensor._source, Op):
                raise ValueError(f"input {i} is not from lanewise.input")
            values[tensor._serial] = f"%in{i}"
            arguments.append(
                f"%in{i}: {_format_port(tensor, tensor._source)} loc({tensor._location})"
            )
        for name, count in Counter(tensor._source for tensor in inputs).items():
            if count > 1:
                raise ValueError(f"{count} inputs are named {name!r}")

        ports = ", ".join(_format_port(tensor, name) for name, tensor in outputs.items())
        lines = [f"func.func @main({', '.join(arguments)})\n    -> ({ports}) {{"]
        for tensor in _collect(results):
            if isinstance(op := tensor._source, Op):
                value = values[tensor._serial] = f"%{len(lines) - 1}"
                text = op.format([values[operand._serial] for operand in op.operands], tensor._type)
                lines.append(f"  {value} = {text} loc({tensor._location})")
            elif tensor._serial not in values:
                raise ValueError(f"the outputs need {op!r}, which is not among the inputs")
        returned = ", ".join(values[tensor._serial] for tensor in results)
        types = ", ".join(tensor._type for tensor in results)
        lines.append(f"  return {returned} : {types}" if results else "  return")
        self._text = "\n".join([*lines, "}\n"])

    def __str__(self) -> str:
        return self._text
