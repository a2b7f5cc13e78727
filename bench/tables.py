"""The tables of docs/performance.md, as Markdown."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import geometric_mean

from .bandwidth import describe_host, measure_bandwidth
from .measure import ARMV82_CORES, Measurement
from .rivals import Rivals, split_groups
from .suites import Suites
from .threads import measure_threads
from .tools import Fault

Row = Sequence[str]


def label(core: str) -> str:
    return core.split("-")[1].upper()


HEADINGS = [label(core) for core in ARMV82_CORES]


def format_table(headings: Row, rows: Iterable[Row]) -> str:
    lines = [headings, ["---", *["---:"] * (len(headings) - 1)], *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def format_ratio(ratio: float) -> str:
    """A loss is bold."""
    return f"**{ratio:.2f}x**" if round(ratio, 2) < 1 else f"{ratio:.2f}x"


def compare(result: Measurement, rivals: Rivals, cores: Sequence[str] = ARMV82_CORES) -> list[str]:
    cells = []
    for core in cores:
        cells.append(f"{result.cycles[core]:,}")
        if rivals.has(result.name):
            cells[-1] += f" ({format_ratio(rivals.ratio(result, core))})"
    return cells


def means(
    results: Sequence[Measurement], rivals: Rivals, cores: Sequence[str] = ARMV82_CORES
) -> list[str]:
    known = [result for result in results if rivals.has(result.name)]
    if not known:
        return ["" for _ in cores]
    return [format_ratio(geometric_mean(rivals.ratio(r, core) for r in known)) for core in cores]


def tabulate_summary(suites: Suites) -> str:
    contests = {"the best peer": Rivals.load(), "XNNPACK": Rivals.load("xnnpack")}
    contests |= {"Compute Library": Rivals.load("acl"), "`clang -O3`": Rivals.load("clang-O3")}
    rows = [
        [f"{group}, over {name}", *means(results, rivals)]
        for name, rivals in contests.items()
        for group, results in split_groups(suites.exact).items()
    ]
    return format_table(["Geometric mean", *HEADINGS], rows)


def tabulate_exact(suites: Suites) -> str:
    rivals = Rivals.load()
    rows = [
        [
            f"`{result.name}`",
            *compare(result, rivals),
            rivals.name_best(result.name, ARMV82_CORES),
            f"{result.code_bytes + result.constant_bytes:,}",
            f"{result.compile_seconds:.2f} s",
        ]
        for result in suites.exact
    ]
    return format_table(["Workload", *HEADINGS, "Best peers", "Bytes", "Compile"], rows)


def tabulate_against(
    results: Sequence[Measurement], rivals: Rivals, cores: Sequence[str] = ARMV82_CORES
) -> str:
    rows = [[f"`{result.name}`", *compare(result, rivals, cores)] for result in results]
    rows.append(["Geometric mean", *means(results, rivals, cores)])
    return format_table(["Workload", *map(label, cores)], rows)


def tabulate_fast(suites: Suites) -> str:
    return tabulate_against(suites.fast, Rivals.load())


def tabulate_armv80(suites: Suites) -> str:
    return tabulate_against(suites.exact, Rivals.load("clang-O3"), ["cortex-a53"])


def tabulate_variants(suites: Suites) -> str:
    def growth(variant: Measurement, core: str) -> float:
        original = originals[Path(variant.name).stem]
        return variant.cycles[core] / variant.elements * original.elements / original.cycles[core]

    originals = {result.name: result for result in suites.exact}
    rows = []
    for name in originals:
        variants = [variant for variant in suites.variants if Path(variant.name).stem == name]
        cells = [" ".join(f"{growth(v, core):.2f}" for v in variants) for core in ARMV82_CORES]
        rows.append([f"`{name}`", *cells])
    by_core = [[growth(variant, core) for variant in suites.variants] for core in ARMV82_CORES]
    rows.append(["Geometric mean", *(f"{geometric_mean(growths):.2f}" for growths in by_core)])
    rows.append(["Worst", *(f"{max(growths):.2f}" for growths in by_core)])
    return format_table(["Workload", *HEADINGS], rows)


def tabulate_kernels(suites: Suites) -> str:
    strict, relaxed = Rivals.load("clang-O3"), Rivals.load("clang-fast-math")
    rows = [
        [f"`{result.name}`", *compare(result, strict), " ".join(means([result], relaxed))]
        for result in suites.kernels
    ]
    return format_table(["Kernel", *HEADINGS, "Over `-ffast-math`"], rows)


def tabulate_models(suites: Suites) -> str:
    rivals = Rivals.load()
    rows = [
        [
            f"`{model.name}`",
            *compare(model, rivals),
            *(f"{n:,}" for n in (model.workspace_bytes, model.code_bytes, model.constant_bytes)),
            f"{model.compile_seconds:.1f} s",
        ]
        for model in suites.models
    ]
    rows.append(["Geometric mean", *means(suites.models, rivals), "", "", "", ""])
    return format_table(["Model", *HEADINGS, "Workspace", "Code", "Constants", "Compile"], rows)


def tabulate_bandwidth(_: Suites) -> str:
    rows = [
        [
            result.name,
            f"{result.seconds * 1e3:.1f} ms",
            f"{result.bytes_moved / result.seconds / 1e9:.1f}",
            f"{result.seconds / result.memcpy_seconds:.2f}",
        ]
        for result in measure_bandwidth()
    ]
    headings = ["Op", "Time", "GB/s", "Time over `memcpy`'s"]
    return f"The host is: {describe_host()}.\n\n" + format_table(headings, rows)


def tabulate_strided(suites: Suites) -> str:
    growths = {
        dense.name: [strided.cycles[core] / dense.cycles[core] for core in ARMV82_CORES]
        for dense, strided in zip(suites.exact, suites.strided, strict=True)
    }
    shown = {f"`{name}`": row for name, row in growths.items() if max(row) > 1.1}
    others = [row for row in growths.values() if max(row) <= 1.1]
    if others:
        shown[f"The worst of the other {len(others)}"] = list(map(max, zip(*others, strict=True)))
    shown["Geometric mean"] = list(map(geometric_mean, zip(*growths.values(), strict=True)))
    rows = [[name, *(f"{growth:.2f}" for growth in row)] for name, row in shown.items()]
    return format_table(["Workload", *HEADINGS], rows)


def tabulate_threads(_: Suites) -> str:
    rows = [
        [
            name,
            *(f"{s * 1e3:.2f} ms" for s in (plain, one, two)),
            format_ratio(min(plain, one) / two),
        ]
        for name, (plain, one, two) in measure_threads().items()
    ]
    headings = ["Kernel", "Without `--threads`", "One thread", "Two threads", "Gain"]
    return format_table(headings, rows)


TABLES: dict[str, Callable[[Suites], str]] = {
    "summary": tabulate_summary,
    "exact": tabulate_exact,
    "fast": tabulate_fast,
    "armv8.0": tabulate_armv80,
    "variants": tabulate_variants,
    "kernels": tabulate_kernels,
    "models": tabulate_models,
    "bandwidth": tabulate_bandwidth,
    "strided": tabulate_strided,
    "threads": tabulate_threads,
}


def replace_table(page: str, name: str, table: str) -> str:
    """Puts `table` between `<!-- table NAME -->` and `<!-- end -->`."""
    begin, end = f"<!-- table {name} -->", "<!-- end -->"
    place = re.compile(f"{re.escape(begin)}.*?{end}", re.DOTALL)
    page, count = place.subn(lambda _: f"{begin}\n\n{table}\n{end}", page)
    if count != 1:
        raise Fault(f"the page must have one place for the table '{name}'")
    return page
