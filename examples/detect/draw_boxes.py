"""Draws what an SSD detector finds in a picture."""

import argparse
import sys

import lanewise as lw
import numpy as np
from PIL import Image, ImageDraw, ImageFont

LEAST_SCORE = 0.4


def draw(path: str, name: str, settings: str, picture: Image.Image) -> None:
    # The picture lies in the middle of a square, which the model sees whole.
    side, height = max(picture.size), picture.height
    x, y = (picture.width - side) // 2, (height - side) // 2
    model = lw.compile(path, images={name: f"rgb:{side}x{side},{settings}".rstrip(",")})
    boxes, classes, scores, count = model(np.asarray(picture.crop((x, y, x + side, y + side))))

    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(max(height // 30, 10))
    found = zip(boxes.reshape(-1, 4), classes.ravel(), scores.ravel(), strict=True)
    for (top, left, bottom, right), label, score in list(found)[: int(count.item())]:
        if score < LEAST_SCORE:
            continue
        box = (x + left * side, y + top * side, x + right * side, y + bottom * side)
        pen.rectangle(box, outline="yellow", width=3)
        pen.text((box[0] + 6, box[1] + 4), f"{label:.0f}: {score:.2f}", "yellow", font)
        print(f"class {label:.0f}, score {score:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("input", help="the name of the model's input")
    parser.add_argument("picture")
    parser.add_argument("output")
    parser.add_argument("--settings", default="", help="further ones of --image, such as std=255")
    arguments = parser.parse_args()
    try:
        canvas = Image.open(arguments.picture).convert("RGB")
        draw(arguments.model, arguments.input, arguments.settings, canvas)
        canvas.save(arguments.output)
    except (lw.Error, OSError) as error:
        sys.exit(str(error))
