"""Compiles tensor graphs, to call from Python or to save as AArch64 objects."""

from . import _native
from ._checks import Node as Node
from ._checks import Report as Report
from ._checks import check as check
from ._checks import verify as verify
from ._errors import CallError as CallError
from ._errors import CompileError as CompileError
from ._errors import Diagnostic as Diagnostic
from ._errors import Error as Error
from ._errors import VerifyError as VerifyError
from ._graph import Graph as Graph
from ._model import Model as Model
from ._model import Port as Port
from ._model import compile as compile
from ._model import load as load
from ._tensor import Tensor as Tensor
from ._tensor import constant as constant
from ._tensor import input as input
from ._types import Quantized as Quantized
from .ops import *  # noqa: F403

__version__: str = _native.version()
