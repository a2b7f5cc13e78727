"""The libraries depend one way only, and use nothing but what they link."""

import re
from collections.abc import Iterator
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from harness import BUILD, LLVM, ROOT, call

SOURCES: dict[str, list[Path]] = {}
LINKS: dict[str, list[str]] = {}
for file in ROOT.glob("lib/**/CMakeLists.txt"):
    for name, words in re.findall(r"add_lanewise_library\((\w+)(.*?)\)", file.read_text(), re.S):
        SOURCES[name] = [file.parent / word for word in re.findall(r"\S+\.cpp", words)]
        LINKS[name] = re.findall(r"\bLanewise\w+", words.partition("LINK")[2])


@cache
def includes(file: Path) -> list[Path]:
    """Leaves out what is generated, or not ours."""
    names = re.findall(r'^#include "(.*)"', file.read_text(), re.M)
    paths = (folder / name for name in names for folder in (file.parent, ROOT / "include"))
    return [path for path in paths if path.exists()]


def reach(start, step) -> set:
    seen, pending = set(), list(start)
    while pending:
        if (item := pending.pop()) not in seen:
            seen.add(item)
            pending += step(item)
    return seen


def unlinked(library: str, used: Iterator[tuple[str, str]]) -> set[str]:
    """`used` holds things and their libraries."""
    linked = reach([library], lambda name: LINKS.get(name, []))
    return {f"{library} uses {thing} of {owner}" for thing, owner in used if owner not in linked}


def test_links_have_no_cycle():
    assert "LanewiseLWDialect" in LINKS["LanewiseReference"]
    TopologicalSorter(LINKS).prepare()


def test_support_and_the_importers_stand_below_the_driver():
    assert LINKS["LanewiseSupport"] == []
    importers = [f"LanewiseImport{name}" for name in ("MLIR", "ONNX", "TFLite")]
    above = {"LanewiseCodegen", "LanewiseDriver", "LanewiseRegistration", "LanewiseTarget"}
    assert not reach(importers, LINKS.__getitem__) & above


def test_no_include_leaves_its_folder():
    files = [f for top in ("include", "lib", "tools") for f in ROOT.glob(f"{top}/**/*.[ch]*")]
    assert [
        f for f in files if f.is_file() and re.search(r'#include "[^"]*\.\./', f.read_text())
    ] == []


def test_headers_come_from_linked_libraries():
    """A header belongs to the source of its name that includes it first."""
    owners = {
        header: library
        for library, sources in SOURCES.items()
        for source in sources
        for header in includes(source)[:1]
        if header.stem == source.stem
    }
    assert owners[ROOT / "include/lanewise/Driver/Pipeline.h"] == "LanewiseRegistration"
    faults = set()
    for library, sources in SOURCES.items():
        headers = reach(sources, includes) & owners.keys()
        faults |= unlinked(library, ((header.name, owners[header]) for header in headers))
    assert not faults, "\n".join(sorted(faults))


def test_symbols_come_from_linked_libraries():
    def symbols(library: str, kinds: str) -> list[str]:
        table = call(LLVM / "llvm-nm", "--extern-only", BUILD / f"lib/lib{library}.a")
        return re.findall(rf" [{kinds}] (\S+)", table)

    owners = {symbol: library for library in SOURCES for symbol in symbols(library, "BDRT")}
    faults = set()
    for library in SOURCES:
        needed = owners.keys() & symbols(library, "U")
        faults |= unlinked(library, ((symbol, owners[symbol]) for symbol in needed))
    assert owners and not faults, "\n".join(sorted(faults))
