"""Keeps compiled code on disk, for the next process."""

import hashlib
import os
import platform
import re
import warnings
from contextlib import suppress
from pathlib import Path

from . import _native
from ._files import write_files
from ._source import Source

_DIGEST_BYTES = hashlib.sha256().digest_size
# An ELF note of the type NT_GNU_BUILD_ID, and the first bytes of the ID.
_BUILD_ID = re.compile(rb"\x03\0\0\0GNU\0.{8}", re.DOTALL)


def _identify_compiler() -> object:
    """Builds of one version differ too. Unlike a file's time, the build ID survives a copy."""
    library = Path(_native.__file__).with_name("lib") / "liblanewise-bundle.so"
    with library.open("rb") as file:
        note = _BUILD_ID.search(file.read(4096))
    status = library.stat()
    return _native.version(), status.st_size, note[0] if note else status.st_mtime_ns


def _make_key(source: Source) -> str:
    """Stands for all that decides the code."""
    models = [(source.path, source.contents), *source.later_models]
    facts: list[object] = [_identify_compiler(), platform.machine(), _native.get_cpu_features()]
    facts += [source.options, source.functions, [digest for _, digest in source.external_data]]
    facts += [(path and path.suffix, hashlib.sha256(data).digest()) for path, data in models]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def _find_folder(cache: bool | str | os.PathLike[str]) -> Path:
    """Raises RuntimeError if that takes a home folder, and the user has none."""
    if isinstance(cache, str | os.PathLike):
        return Path(cache).expanduser()
    if cache is not True:
        raise TypeError(f"cache must be a bool or the path of a folder, not {cache!r}")
    chosen = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (chosen if chosen.is_absolute() else Path.home() / ".cache") / "lanewise"


def _warn(error: Exception) -> None:
    warnings.warn(f"the compiled model cannot be cached: {error}", stacklevel=4)


def compile_cached(source: Source, cache: bool | str | os.PathLike[str]) -> _native.Artifact:
    """An entry is the digest of an object, and then the object. A damaged one is made again."""
    try:
        entry = _find_folder(cache) / _make_key(source)
    except RuntimeError as error:
        _warn(error)
        return source.compile(target="host")
    with suppress(OSError):
        stored = entry.read_bytes()
        digest, code = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        if hashlib.sha256(code).digest() == digest:
            return _native.load_object(code)
    artifact = source.compile(target="host")
    code = artifact.object
    try:
        entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_files({entry: hashlib.sha256(code).digest() + code})
    except OSError as error:
        _warn(error)
    return artifact
