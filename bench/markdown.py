"""Markdown tables, and their places in a page."""

import re
from collections.abc import Iterable, Sequence

from .tools import Fault

Row = Sequence[str]


def format_table(headings: Row, rows: Iterable[Row]) -> str:
    lines = [headings, ["---", *["---:"] * (len(headings) - 1)], *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def format_ratio(ratio: float) -> str:
    """A loss is bold."""
    return f"**{ratio:.2f}x**" if is_loss(ratio) else f"{ratio:.2f}x"


def is_loss(ratio: float) -> bool:
    return round(ratio, 2) < 1


def replace_table(page: str, name: str, table: str) -> str:
    """Puts `table` between `<!-- table NAME -->` and `<!-- end -->`."""
    begin, end = f"<!-- table {name} -->", "<!-- end -->"
    place = re.compile(f"{re.escape(begin)}.*?{end}", re.DOTALL)
    page, count = place.subn(lambda _: f"{begin}\n\n{table}\n{end}", page)
    if count != 1:
        raise Fault(f"the page must have one place for the table '{name}'")
    return page
