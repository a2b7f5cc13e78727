"""Measures Lanewise and its peers. docs/performance.md has the method."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from . import suites
from .baseline import find_regressions
from .cliffs import search, tabulate_findings
from .comparison import Comparison
from .draws import draw
from .markdown import replace_table
from .peers import PEER_NAMES, measure_peers
from .records import BASELINE, PEERS, PeerResult, Result, read_records, write_records
from .scaling import FORMS, tabulate_scaling
from .tables import render_docs, tabulate
from .threads import tabulate_threads
from .tools import ROOT, Fault


def compare(results: Sequence[Result]) -> Comparison:
    return Comparison(results, read_records(PEERS, PeerResult))


def rewrite_docs() -> None:
    for path, text in render_docs(compare(read_records(BASELINE, Result))).items():
        path.write_text(text)


def record(results: Sequence[Result]) -> None:
    """A suite that was not measured keeps its figures."""
    measured = {result.suite for result in results}
    kept = [old for old in read_records(BASELINE, Result) if old.suite not in measured]
    write_records(BASELINE, Result, [*kept, *results])
    rewrite_docs()
    for suite in sorted({old.suite for old in kept}):
        print(f"the suite '{suite}' was not measured, and keeps its figures")


def show(arguments: argparse.Namespace) -> None:
    results = suites.measure_suites(arguments.suites, arguments.models, arguments.only)
    print(tabulate(compare(results), arguments.suites, ["Stalled", "Of the limit", "Workspace"]))


def update(arguments: argparse.Namespace) -> None:
    record(suites.measure_suites(suites.ALL, arguments.models))


def check(arguments: argparse.Namespace) -> None:
    results = suites.measure_suites(suites.CHECKED)
    if arguments.rewrite:
        record(results)
        return
    print(tabulate(compare(results), ["kernels", "frames", "contractions"], ["Of the limit"]))
    if regressions := find_regressions(read_records(BASELINE, Result), results):
        advice = "If that is meant, run ./dev bench update."
        raise Fault("\n".join(["modelled cycles grew:", *regressions, advice]))
    print(f"none of {len(results)} figures has grown")


def peers(arguments: argparse.Namespace) -> None:
    table = {(p.workload, p.peer, p.core): p for p in read_records(PEERS, PeerResult)}
    for new in measure_peers(arguments.peers, suites.find_models(arguments.models), arguments.only):
        old = table.get((new.workload, new.peer, new.core))
        before = f", and were {old.cycles:,}" if old else ""
        print(f"{new.workload}, {new.peer}, {new.core}: {new.cycles:,} cycles{before}", flush=True)
        table[new.workload, new.peer, new.core] = new
    write_records(PEERS, PeerResult, table.values())
    rewrite_docs()


def cliffs(arguments: argparse.Namespace) -> None:
    if arguments.print:
        print(draw(arguments.first).to_text(), end="")
        return
    if arguments.count < 10:
        raise Fault("--count must be at least 10")
    findings = search(range(arguments.first, arguments.first + arguments.count))
    tables = tabulate_findings(findings, arguments.worst)
    print(tables, end="")
    if arguments.rewrite:
        page = ROOT / "docs" / "performance.md"
        page.write_text(replace_table(page.read_text(), "cliffs", tables))


def scaling(arguments: argparse.Namespace) -> None:
    print(tabulate_scaling(arguments.forms, arguments.ops), end="")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    models = argparse.ArgumentParser(add_help=False)
    models.add_argument(
        "--models",
        nargs="+",
        default=[],
        type=Path,
        metavar="FOLDER",
        help="whole models: each folder has model.*, input*.npy and output*.npy, or such folders",
    )
    choice = argparse.ArgumentParser(add_help=False, parents=[models])
    choice.add_argument(
        "--only", default="", metavar="TEXT", help="workloads with this in their names"
    )

    command = commands.add_parser("show", parents=[choice], help="measure and print suites")
    command.add_argument("suites", nargs="+", choices=[s for s in suites.ALL if s != "armv8.0"])
    command.set_defaults(run=show)

    command = commands.add_parser(
        "update", parents=[models], help="rewrite the baseline, the tables and the chart"
    )
    command.set_defaults(run=update)

    command = commands.add_parser("check", help="fail if modelled cycles grew by more than 3%%")
    command.add_argument("--rewrite", action="store_true", help="make them the baseline instead")
    command.set_defaults(run=check)

    command = commands.add_parser("peers", parents=[choice], help="install and measure the peers")
    command.add_argument("--peers", nargs="+", choices=PEER_NAMES, default=PEER_NAMES)
    command.set_defaults(run=peers)

    command = commands.add_parser("cliffs", help="rank random ops by cycles over their limit")
    command.add_argument("--first", type=int, default=0, metavar="SEED")
    command.add_argument("--count", type=int, default=1000, help="how many seeds")
    command.add_argument("--worst", type=int, default=10, help="how many draws to list")
    command.add_argument("--print", action="store_true", help="print the first seed's model")
    command.add_argument("--rewrite", action="store_true", help="put the tables in the docs")
    command.set_defaults(run=cliffs)

    command = commands.add_parser("threads", help="time one thread and two on this machine")
    command.set_defaults(run=lambda _: print(tabulate_threads(), end=""))

    command = commands.add_parser("scaling", help="time compiles of ever larger graphs")
    command.add_argument("--forms", nargs="+", choices=FORMS, default=list(FORMS))
    command.add_argument("--ops", nargs="+", type=int, default=[100, 1000, 10000], metavar="N")
    command.set_defaults(run=scaling)

    arguments = parser.parse_args()
    try:
        arguments.run(arguments)
    except (Fault, OSError) as fault:
        sys.exit(f"bench: {fault}")


if __name__ == "__main__":
    main()
