"""Builds a motion detector, tries it on this machine, and saves it for a Cortex-A55."""

import lanewise as lw
import numpy as np

HEIGHT, WIDTH, BLOCK = 48, 64, 8


def build() -> lw.Graph:
    """Marks the blocks in which two grey frames differ, for any number of pairs."""
    pixel = lw.Quantized("uint8", scale=1 / 255)
    before = lw.input("before", (None, HEIGHT, WIDTH, 1), pixel)
    after = lw.input("after", (None, HEIGHT, WIDTH, 1), pixel)
    change = lw.max(before, after) - lw.min(before, after)
    mean = lw.pool("average", change, window=BLOCK, strides=BLOCK)[..., 0]
    return lw.Graph([before, after], {"moved": mean > 0.25})


def main() -> None:
    model = lw.compile(build())

    before = np.zeros((1, HEIGHT, WIDTH, 1), np.uint8)
    after = before.copy()
    after[0, 16:24, 32:48] = 200
    for _, row, column in np.argwhere(model(before, after)):
        print(f"motion in row {row}, column {column}")

    print("wrote", *model.save("motion.o", cpu="cortex-a55"))


if __name__ == "__main__":
    main()
