"""Replaces several files together."""

import os
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path


def write_files(files: Mapping[Path, bytes]) -> None:
    """Writes all beside their places before it replaces any, so a full disk damages none."""
    with ExitStack() as folders:
        staged = {}
        for path, contents in files.items():
            place = Path(os.path.realpath(path))
            if place.exists() and not place.is_file():
                raise OSError(f"{path} is not a regular file")
            if not place.parent.is_dir():
                raise FileNotFoundError(f"the folder of {path} does not exist")
            folder = tempfile.TemporaryDirectory(prefix=".lanewise-", dir=place.parent)
            staged[place] = Path(folders.enter_context(folder), place.name)
            with staged[place].open("wb") as file:
                file.write(contents)
                file.flush()
                os.fsync(file.fileno())
        for place, temporary in staged.items():
            temporary.replace(place)
