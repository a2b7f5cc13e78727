"""The chart of each workload's speed over its best peer's."""

import math
from collections.abc import Iterator

from .comparison import Comparison
from .tools import CORES

COLOURS = dict(zip(CORES, ["#d97706", "#2563eb", "#059669"], strict=True))
WIDTH, LEFT, RIGHT, TOP, ROW, BAR = 820, 220, 110, 84, 20, 5
INK, FAINT = "#1f2937", "#6b7280"


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{words}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


class Chart:
    """Bars grow from 1x, on an axis of doublings, so that a loss shows as plainly as a gain."""

    def __init__(self, comparison: Comparison) -> None:
        self.groups = comparison.group_workloads()
        names = [name for names in self.groups.values() for name in names]
        self.ratios = {name: [comparison.ratio(name, core) for core in COLOURS] for name in names}
        doublings = [math.log2(ratio) for ratios in self.ratios.values() for ratio in ratios]
        self.low, self.high = math.floor(min(*doublings, -1)), math.ceil(max(*doublings, 1))
        self.bottom = TOP + ROW * (len(names) + len(self.groups))

    def place(self, ratio: float) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * (math.log2(ratio) - self.low) / (
            self.high - self.low
        )

    def draw_frame(self) -> Iterator[str]:
        yield text(16, 26, "Speed over the best peer", 'font-size="16" font-weight="bold"')
        peers = "the fastest of LiteRT, Arm NN, ONNX Runtime and clang -O3"
        yield text(16, 45, f"In modelled cycles, against {peers}", f'fill="{FAINT}"')
        for i, (core, colour) in enumerate(COLOURS.items()):
            yield box(16 + 120 * i, 58, 10, 10, colour)
            yield text(32 + 120 * i, 67, core.title())
        for doubling in range(self.low, self.high + 1):
            x = self.place(2**doubling)
            yield box(x - 0.5, TOP, 1, self.bottom - TOP, "#e5e7eb" if doubling else FAINT)
            yield text(x, self.bottom + 16, f"{2**doubling:g}x", 'text-anchor="middle"')

    def draw_rows(self) -> Iterator[str]:
        y = TOP
        for group, names in self.groups.items():
            yield text(16, y + 14, group, 'font-weight="bold"')
            y += ROW
            for name in sorted(names, key=lambda n: -math.prod(self.ratios[n])):
                yield text(LEFT - 10, y + 13, name, 'text-anchor="end"')
                for i, colour in enumerate(COLOURS.values()):
                    ratio = self.ratios[name][i]
                    start, end = sorted([self.place(1), self.place(ratio)])
                    yield box(start, y + 2 + BAR * i, max(end - start, 1), BAR, colour)
                    style = f'text-anchor="end" font-size="11" fill="{colour}"'
                    yield text(
                        WIDTH - 80 + 34 * i, y + 13, f"{ratio:.{2 if ratio < 10 else 1}f}", style
                    )
                y += ROW

    def to_svg(self) -> str:
        height = self.bottom + 28
        lines = [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
            f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12" fill="{INK}">',
            box(0, 0, WIDTH, height, "white"),
            *self.draw_frame(),
            *self.draw_rows(),
            "</svg>\n",
        ]
        return "\n".join(lines)
