"""Shows that the search for miscompiles can fail.

Each fault is planted in a copy of one source file, which is linked ahead of the real one. The
search must catch it, and the shrunk case must fail again with the fault and pass without it.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LANEWISE_BUILD", ROOT / "build"))
TOOL = "lanewise-random-graphs"
SEEDS = 2000


@dataclass
class Fault:
    summary: str
    source: str
    right: str
    wrong: str

    def plant(self) -> str:
        text = (ROOT / self.source).read_text()
        if text.count(self.right) != 1:
            sys.exit(f"{self.source} must hold this exactly once: {self.right}")
        return text.replace(self.right, self.wrong)


FAULTS = {
    "rounding": Fault(
        "a rescaling rounds negative ties up",
        "lib/Codegen/Arithmetic/ScalarExpansions.cpp",
        "if (!negativeTiesMatter)",
        "if (true)",
    ),
    "tail": Fault(
        "the tail of a row is loaded as a whole vector",
        "lib/Codegen/Vectorizer/Loader.cpp",
        "*stride == 1 && first.stream->spans(first.element, lanes)",
        "*stride == 1",
    ),
    "workspace": Fault(
        "a buffer's place is given away during its last use",
        "lib/Codegen/Schedule/PlanWorkspace.cpp",
        "step <= tenant.last; ++step) {",
        "step < tenant.last; ++step) {",
    ),
    "fusion": Fault(
        "a producer merges into a reader, past another that needs it sooner",
        "lib/Codegen/Kernels/FusionMoves.cpp",
        "if (!canCross(earlier, earlier, later))",
        "if (false)",
    ),
    "border": Fault(
        "a border of one element loses its guard",
        "lib/Codegen/Kernels/Access.cpp",
        "if (range.low < 0)",
        "if (range.low < -1)",
    ),
    "strip": Fault(
        "the last element at a strip's border is not carried to the next",
        "lib/Codegen/Schedule/StripLoop.cpp",
        "copier.getIndexAttr(link.carry)",
        "copier.getIndexAttr(std::max<int64_t>(link.carry - 1, 1))",
    ),
}


def with_output(command: list[str], output: Path) -> list[str]:
    at = command.index("-o")
    return [*command[: at + 1], str(output), *command[at + 2 :]]


def build_with(fault: Fault, folder: Path) -> Path:
    """Builds the tool with the build's own commands, and returns it."""
    source = ROOT / fault.source
    copy, code, tool = folder / source.name, folder / "fault.o", folder / TOOL
    copy.write_text(fault.plant())
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    words = next(shlex.split(e["command"]) for e in entries if Path(e["file"]) == source)
    words[words.index(str(source))] = str(copy)
    subprocess.run([*with_output(words, code), "-w", f"-I{source.parent}"], cwd=BUILD, check=True)

    steps = subprocess.check_output(
        ["ninja", "-t", "commands", "-s", f"bin/{TOOL}"], cwd=BUILD, text=True
    )
    linker, *words = [word for word in shlex.split(steps) if word not in (":", "&&")]
    subprocess.run(with_output([linker, str(code), *words], tool), cwd=BUILD, check=True)
    return tool


def is_caught(fault: Fault, folder: Path) -> bool:
    faulty = build_with(fault, folder)
    subprocess.run([faulty, f"--count={SEEDS}", "--stop", f"--save={folder}"], check=False)

    def passes(tool: Path, case: Path) -> bool:
        flags = re.findall(r"--\S+", case.read_text().splitlines()[0])
        return subprocess.run([tool, *flags, case], check=False).returncode == 0

    return any(
        not passes(faulty, case) and passes(BUILD / "bin" / TOOL, case)
        for case in folder.glob("seed-*.mlir")
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(FAULTS)} (default: all)")
    parser.add_argument("--dry-run", action="store_true", help="only check that each still applies")
    args = parser.parse_args()
    if unknown := set(args.names) - set(FAULTS):
        parser.error(f"there is no fault {unknown.pop()!r}")

    missed = 0
    for name in args.names or FAULTS:
        print(f"{name}: {FAULTS[name].summary}", flush=True)
        if args.dry_run:
            FAULTS[name].plant()
            continue
        with tempfile.TemporaryDirectory() as folder:
            caught = is_caught(FAULTS[name], Path(folder))
        print(f"{name}: {'caught' if caught else 'MISSED'}\n", flush=True)
        missed += not caught
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
