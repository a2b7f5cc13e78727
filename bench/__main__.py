"""Measures Lanewise and its peers. docs/performance.md has the method."""

import argparse
import sys
from pathlib import Path

from .baseline import find_regressions, make_records
from .chart import Chart
from .peers import measure_peers
from .records import BASELINE, MEASURED_PEERS, read_records, write_records
from .rivals import Rivals
from .scaling import FORMS, tabulate_scaling
from .suites import Suites
from .tables import TABLES, replace_table
from .tools import ROOT, Fault

PAGE = ROOT / "docs" / "performance.md"
CHART = ROOT / "docs" / "speed.svg"


def show(arguments: argparse.Namespace) -> None:
    suites = Suites(arguments.models, arguments.only)
    for name in arguments.tables:
        print(TABLES[name](suites), flush=True)


def update(arguments: argparse.Namespace) -> None:
    if arguments.peers:
        print("measuring the peers", flush=True)
        write_records(MEASURED_PEERS, measure_peers())
    suites = Suites(arguments.models)
    page = PAGE.read_text()
    for name, tabulate in TABLES.items():
        if name != "models" or arguments.models:
            print(f"measuring for the table '{name}'", flush=True)
            page = replace_table(page, name, tabulate(suites))
    PAGE.write_text(page)
    CHART.write_text(Chart(suites.exact, Rivals.load()).to_svg())
    write_records(BASELINE, make_records(suites))


def check(arguments: argparse.Namespace) -> None:
    records = make_records(Suites())
    if arguments.rewrite:
        write_records(BASELINE, records)
    elif regressions := find_regressions(read_records(BASELINE), records):
        advice = "If that is meant, run this again with --rewrite."
        raise Fault("\n".join(["modelled cycles grew:", *regressions, advice]))
    else:
        print(f"none of {len(records)} workloads has become slower")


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
        help="whole models: each folder has model.*, input*.npy and output*.npy",
    )

    command = commands.add_parser("show", parents=[models], help="measure and print tables")
    command.add_argument("tables", nargs="+", choices=TABLES)
    command.add_argument(
        "--only", default="", metavar="TEXT", help="workloads with this in their names"
    )
    command.set_defaults(run=show)

    command = commands.add_parser(
        "update", parents=[models], help="rewrite the tables, the chart and the baseline"
    )
    command.add_argument("--peers", action="store_true", help="measure the peers again too")
    command.set_defaults(run=update)

    command = commands.add_parser("check", help="fail if modelled cycles grew by more than 3%%")
    command.add_argument("--rewrite", action="store_true", help="make them the baseline instead")
    command.set_defaults(run=check)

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
