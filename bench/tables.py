"""The tables of docs/performance.md and of the README."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import geometric_mean

from .chart import Chart
from .comparison import Comparison
from .markdown import format_ratio, format_table, is_loss, replace_table
from .records import Result
from .tools import CORES, OLDEST_CORE, ROOT

HEADINGS = [core.split("-")[1].upper() for core in CORES]


def tabulate_headline(comparison: Comparison) -> str:
    rows = []
    for title, names in comparison.group_workloads().items():
        by_core = [[comparison.ratio(name, core) for name in names] for core in CORES]
        behind = sum(any(map(is_loss, ratios)) for ratios in zip(*by_core, strict=True))
        means = [format_ratio(geometric_mean(ratios)) for ratios in by_core]
        worst = format_ratio(min(map(min, by_core)))
        rows.append([title, *means, f"{behind} of {len(names)}", worst])
    return format_table(["Over the best peer", *HEADINGS, "Behind on", "Worst"], rows)


def format_cycles(comparison: Comparison, result: Result) -> str:
    if (result.workload, result.core) not in comparison.best:
        return f"{result.cycles:,}"
    ratio = comparison.ratio(result.workload, result.core, result.suite)
    return f"{result.cycles:,} ({format_ratio(ratio)})"


def format_limits(results: Sequence[Result]) -> str:
    shares = " ".join(f"{result.limit / result.cycles:.0%}" for result in results)
    return f"{shares} ({', '.join(dict.fromkeys(result.limited_by for result in results))})"


def tabulate(comparison: Comparison, suites: Iterable[str], columns: Sequence[str]) -> str:
    """A row for each workload, with its cycles on each core and then `columns`."""
    formats: dict[str, Callable[[Sequence[Result]], str]] = {
        "Best peer": lambda row: comparison.name_best(row[0].workload),
        "Stalled": lambda row: " ".join(f"{r.stalled_cycles / r.cycles:.0%}" for r in row),
        "Of the limit": format_limits,
        "Code": lambda row: f"{max(r.code_bytes for r in row):,}",
        "Workspace": lambda row: f"{max(r.workspace_bytes for r in row):,}",
    }
    rows = []
    for suite in suites:
        for name, by_core in comparison.get_suite(suite).items():
            results = [by_core[core] for core in CORES]
            cycles = [format_cycles(comparison, result) for result in results]
            rows.append([f"`{name}`", *cycles, *(formats[column](results) for column in columns)])
    return format_table(["Workload", *HEADINGS, *columns], rows)


def tabulate_changes(comparison: Comparison) -> str:
    def grow(result: Result) -> float:
        original = comparison.plain[result.workload.split(".")[0]][result.core]
        return result.cycles / result.input_elements * original.input_elements / original.cycles

    rows = []
    titles = {"fast": "`--numerics fast`", "strided": "`--strided`", "variants": "Other shapes"}
    titles["everyday-variants"] = "Everyday ops, other shapes"
    for suite, title in titles.items():
        results = comparison.get_suite(suite).values()
        means = [f"{geometric_mean(grow(row[core]) for row in results):.2f}" for core in CORES]
        worst = max((result for row in results for result in row.values()), key=grow)
        rows.append([title, *means, f"{grow(worst):.2f}, `{worst.workload}`"])
    return format_table(["Cycles for each element", *HEADINGS, "Worst"], rows)


def tabulate_default_build(comparison: Comparison) -> str:
    names = comparison.get_suite("armv8.0")
    ratios = {name: comparison.ratio(name, OLDEST_CORE, "armv8.0") for name in names}
    worst = min(ratios, key=ratios.__getitem__)
    row = [
        "Without `--cpu`",
        format_ratio(geometric_mean(ratios.values())),
        f"{sum(map(is_loss, ratios.values()))} of {len(ratios)}",
        f"{format_ratio(ratios[worst])}, `{worst}`",
    ]
    return format_table(["Over `clang -O3`", "A53", "Behind on", "Worst"], [row])


def render_docs(comparison: Comparison) -> dict[Path, str]:
    """What each file that holds figures should contain."""
    tables = {
        "workloads": tabulate(comparison, ["workloads"], ["Best peer", "Code"]),
        "frames": tabulate(comparison, ["frames"], ["Best peer", "Stalled", "Of the limit"]),
        "models": tabulate(comparison, ["models", "seeded"], ["Best peer", "Stalled", "Workspace"]),
        "models-fast": tabulate(comparison, ["models-fast", "seeded-fast"], ["Workspace"]),
        "models-f16": tabulate(comparison, ["models-f16"], ["Workspace"]),
        "contractions": tabulate(comparison, ["contractions"], ["Stalled", "Of the limit"]),
        "kernels": tabulate(comparison, ["kernels"], ["Of the limit"]),
        "everyday": tabulate(comparison, ["everyday"], ["Of the limit", "Code"]),
        "streams": tabulate(comparison, ["streams"], ["Of the limit", "Code"]),
        "vision": tabulate(comparison, ["vision"], ["Of the limit", "Code", "Workspace"]),
        "changes": tabulate_changes(comparison),
        "armv8.0": tabulate_default_build(comparison),
    }
    readme, page = ROOT / "README.md", ROOT / "docs" / "performance.md"
    text = page.read_text()
    for name, table in tables.items():
        text = replace_table(text, name, table)
    return {
        readme: replace_table(readme.read_text(), "headline", tabulate_headline(comparison)),
        page: text,
        ROOT / "docs" / "speed.svg": Chart(comparison).to_svg(),
    }
