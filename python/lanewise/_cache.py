"""Keeps compiled code on disk, for the next process."""

import hashlib
import os
import platform
import warnings
from contextlib import suppress
from pathlib import Path

from . import _native
from ._files import write_files
from ._source import Source

_DIGEST_BYTES = hashlib.sha256().digest_size


def _make_key(source: Source) -> str:
    """Stands for all that decides the code."""
    # Builds of one version differ too.
    library = Path(_native.__file__).with_name("lib").joinpath("liblanewise-bundle.so").stat()
    compiler = (_native.version(), library.st_size, library.st_mtime_ns)
    models = [(source.path, source.contents), *source.later_models]
    facts: list[object] = [compiler, platform.machine(), _native.get_cpu_features()]
    facts += [source.options, source.functions]
    facts += [(path and path.suffix, hashlib.sha256(data).digest()) for path, data in models]
    # ONNX names the files of its external data under this key, and the graph holds their values.
    if any(b"\n\x08location" in data for _, data in models):
        graph = source.compile(target="host", emit="lw").text
        facts.append(hashlib.sha256(graph.encode(errors="surrogateescape")).digest())
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def compile_cached(source: Source, cache: bool | str | os.PathLike[str]) -> _native.Artifact:
    """An entry is the digest of an object, and then the object. A damaged one is made again."""
    if isinstance(cache, bool):
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "lanewise")
    entry = Path(cache, _make_key(source))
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
        warnings.warn(f"the compiled model cannot be cached: {error}", stacklevel=3)
    return artifact
