"""Finds the files in which an ONNX model keeps its weights, to notice when they change."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

# Protocol Buffers' encoding of the key "location", and then the tag and the length of its value.
# Other bytes of a model may look the same, which at worst adds a file that does not matter.
_LOCATION = re.compile(rb"\n\x08location\x12([\x80-\xff]?[\x00-\x7f])")
_CHUNK_BYTES = 1 << 20


def find_external_data(model: Path | None, contents: bytes) -> list[Path]:
    """A model that has no path keeps them in the current folder."""
    if model and model.suffix.lower() != ".onnx":
        return []
    names = set()
    for match in _LOCATION.finditer(contents):
        length = sum((byte & 0x7F) << 7 * index for index, byte in enumerate(match[1]))
        names.add(os.path.normpath(os.fsdecode(contents[match.end() : match.end() + length])))
    folder = model.parent if model else Path.cwd()
    # The compiler refuses a name that leads out of the folder.
    return [folder / name for name in sorted(names) if not name.startswith(("/", "../"))]


def digest_file(path: Path) -> bytes | None:
    """Gives None if the file cannot be read. The compiler says why, if it needs the file."""
    with suppress(OSError):
        if path.is_file():
            digest = hashlib.sha256()
            with path.open("rb") as file:
                while chunk := file.read(_CHUNK_BYTES):
                    digest.update(chunk)
            return digest.digest()
    return None
