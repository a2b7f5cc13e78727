"""The entry points of the commands, which hand the process over to the native tools."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from . import _native


def find_command(name: str) -> Path:
    return Path(_native.__file__).with_name("bin") / name


def _run(name: str) -> NoReturn:
    # Python ignores this signal, and a new program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(find_command(name), [name, *sys.argv[1:]])


def lanewise() -> NoReturn:
    _run("lanewise")


def lanewise_opt() -> NoReturn:
    _run("lanewise-opt")
