"""Writes the ops between some inputs and outputs as `lw` text."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence

from ._tensor import Call, Op, Result, Tensor
from ._types import format_string


def _collect(outputs: Sequence[Tensor]) -> list[Tensor]:
    """All that `outputs` depend on, oldest first."""
    found: dict[int, Tensor] = {}
    pending = list(outputs)
    while pending:
        tensor = pending.pop()
        if tensor._serial not in found and not isinstance(tensor._source, str):
            pending += tensor._source.operands
        found[tensor._serial] = tensor
    return [found[serial] for serial in sorted(found)]


def _format_port(tensor: Tensor, name: str) -> str:
    return f"{tensor._type} {{lw.name = {format_string(name)}}}"


def _format_signature(call: Call) -> str:
    operands = ", ".join(operand._type for operand in call.operands)
    return f"({operands}) -> ({', '.join(call.result_types)})"


class Graph:
    """A model that the builder made, for `compile`. `str` gives its `lw` text.

    `inputs` sets their order in a call. A mapping of `outputs` names them. The text only declares
    the models that the graph calls.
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
            if not isinstance(tensor._source, str):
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
        calls: dict[Call, str] = {}
        declarations: dict[str, str] = {}
        self._functions: dict[str, str] = {}
        for tensor in _collect(results):
            if isinstance(op := tensor._source, Op):
                value = values[tensor._serial] = f"%{len(lines) - 1}"
                text = op.format([values[operand._serial] for operand in op.operands], tensor._type)
                lines.append(f"  {value} = {text} loc({tensor._location})")
            elif isinstance(op, Result):
                if (call := op.call) not in calls:
                    # The name follows from the text, so that graphs in a chain agree on it.
                    name = "model_" + hashlib.sha256(call.text.encode()).hexdigest()[:16]
                    calls[call], self._functions[name] = f"%call{len(calls)}", call.text
                    given = ", ".join(values[operand._serial] for operand in call.operands)
                    declarations[name] = f"func.func private @{name}{_format_signature(call)}"
                    lines.append(
                        f"  {calls[call]}:{len(call.result_types)} = func.call @{name}({given})"
                        f" : {_format_signature(call)} loc({tensor._location})"
                    )
                values[tensor._serial] = f"{calls[call]}#{op.index}"
            elif tensor._serial not in values:
                raise ValueError(f"the outputs need {op!r}, which is not among the inputs")
        returned = ", ".join(values[tensor._serial] for tensor in results)
        types = ", ".join(tensor._type for tensor in results)
        lines.append(f"  return {returned} : {types}" if results else "  return")
        self._text = "\n".join([*declarations.values(), *lines, "}\n"])

    def __str__(self) -> str:
        return self._text
