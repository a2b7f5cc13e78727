"""Camera frames, and the contract's formula for --image in real numbers."""

from dataclasses import dataclass, field

import numpy as np

FORMATS = ["nv12", "nv21", "i420", "yuyv", "rgb", "bgr", "rgba", "bgra", "grey"]
YUV = FORMATS[:4]


@dataclass
class Frame:
    """`components` are Y, U and V or else R, G and B, each for every pixel."""

    format: str
    components: np.ndarray
    planes: list[np.ndarray] = field(default_factory=list)


def draw_frame(rng, format, width, height):
    """Half of the frames hold only extremes, where every rounding counts most."""
    components = rng.integers(0, 256, (height, width, 3), np.uint8)
    if rng.random() < 0.5:
        components = np.array([0, 16, 128, 235, 240, 255], np.uint8)[components % 6]
    return make_frame(format, components)


def make_frame(format, components):
    components = components.copy()
    y, chroma = components[..., 0], components[..., 1:]
    if format in YUV:
        rows = 1 if format == "yuyv" else 2
        shared = chroma[::rows, ::2].copy()
        chroma[:] = shared.repeat(rows, 0).repeat(2, 1)
        planes = {
            "nv12": [y, shared],
            "nv21": [y, shared[..., ::-1]],
            "i420": [y, shared[..., 0], shared[..., 1]],
        }.get(format) or [np.stack([y, shared.reshape(y.shape)], -1)]
    elif format == "grey":
        chroma[:] = y[..., None]
        planes = [y]
    else:
        ordered = components[..., ::-1] if format.startswith("bgr") else components
        planes = [np.dstack([ordered, ~y]) if len(format) == 4 else ordered]
    return Frame(format, components, [np.ascontiguousarray(plane) for plane in planes])


def pad_rows(frame, stride):
    """The planes as rows of bytes, with noise after each."""
    strides = [stride] + [stride // 2 if frame.format == "i420" else stride] * 2
    rows = [plane.reshape(len(plane), -1) for plane in frame.planes]
    return [
        np.pad(own, [(0, 0), (0, length - own.shape[1])], constant_values=77)
        for own, length in zip(rows, strides, strict=False)
    ]


def to_levels(frame, channels, settings):
    x = frame.components.astype(np.float64)
    red, blue = (0.2126, 0.0722) if settings.get("matrix") == "bt709" else (0.299, 0.114)
    green = 1 - red - blue
    if frame.format not in YUV:
        return x if channels == 3 else (x @ [red, green, blue])[..., None]
    y, u, v = np.moveaxis(x - [0, 128, 128], -1, 0)
    if settings.get("range") != "full":
        y, u, v = (y - 16) * 255 / 219, u * 255 / 224, v * 255 / 224
    r, b = y + 2 * (1 - red) * v, y + 2 * (1 - blue) * u
    g = (y - red * r - blue * b) / green
    return np.clip(np.stack([r, g, b] if channels == 3 else [y], -1), 0, 255)


def interpolation(positions, size):
    """A matrix that samples an axis at the positions, and repeats its ends."""
    return np.maximum(1 - abs(np.clip(positions, 0, size - 1)[:, None] - np.arange(size)), 0)


def resampling(start, length, count, size, filter):
    edges = start + np.arange(count + 1) * length / count
    if filter != "area":
        return interpolation((edges[1:] + edges[:-1]) / 2 - 0.5, size)
    cells = np.arange(size)
    covered = np.minimum(edges[1:, None], cells + 1) - np.maximum(edges[:-1, None], cells)
    return np.maximum(covered, 0) * count / length


def turn(picture, settings):
    picture = np.rot90(picture, -settings.get("rotate", 0) // 90)
    return picture[:, ::-1] if settings.get("mirror") else picture


def round_ratio(numerator, denominator):
    return int((2 * numerator + denominator) // (2 * denominator))


def sample_affinely(levels, matrix, height, width):
    rows, columns = np.mgrid[:height, :width].reshape(2, -1)
    x, y = matrix.astype(np.float64) @ [columns, rows, np.ones_like(rows)]
    down, across = interpolation(y, levels.shape[0]), interpolation(x, levels.shape[1])
    return np.einsum("ph,pw,hwc->pc", down, across, levels, optimize=True).reshape(
        height, width, -1
    )


def fit_picture(levels, height, width, settings, box=None):
    """Turns the frame, or its box, and fits it into a picture of that size."""
    starts, lengths = [0, 0], list(levels.shape[:2])
    if box is not None:
        # The corners are carried through the same turns as the pixels.
        corners, sides = box.astype(np.float64).reshape(2, 2)[:, ::-1], levels.shape[:2]
        for _ in range(settings.get("rotate", 0) // 90):
            corners, sides = np.stack([corners[:, 1], sides[0] - corners[:, 0]], 1), sides[::-1]
        if settings.get("mirror"):
            corners[:, 1] = sides[1] - corners[:, 1]
        starts, lengths = list(corners.min(0)), list(np.ptp(corners, axis=0))
    levels = turn(levels, settings)
    if box is None:
        lengths = list(levels.shape[:2])

    totals, fit, before = (height, width), settings.get("fit"), []
    for axis, (start, length, total) in enumerate(zip(starts, lengths, totals, strict=True)):
        count, other, others = total, lengths[1 - axis], totals[1 - axis]
        if fit == "letterbox":
            count = min(total, max(round_ratio(length * others, other), 1))
        if fit == "crop" and box is None:
            length = min(length, max(round_ratio(other * total, others), 1))
            levels = levels.take(np.arange(length) + (lengths[axis] - length) // 2, axis)
        elif fit == "crop":
            length = min(length, other * total / others)
            start += (lengths[axis] - length) / 2
        matrix = resampling(start, length, count, levels.shape[axis], settings.get("filter"))
        levels = np.moveaxis(np.tensordot(matrix, levels, (1, axis)), 0, axis)
        before.append(((total - count) // 2, (total - count + 1) // 2))
    return np.pad(levels, [*before, (0, 0)], constant_values=settings.get("pad", 0))


def expect_levels(frame, height, width, channels, settings, region=None):
    """The picture that the model sees, before its mean and deviation."""
    levels = to_levels(frame, channels, settings)
    if settings.get("order") == "bgr":
        levels = levels[..., ::-1]
    if settings.get("region") == "affine":
        return sample_affinely(levels, region, height, width)
    return fit_picture(levels, height, width, settings, region)


def format_flag(format, size, settings, name="x"):
    words = [f"{name}={format}:{size}"]
    for key, value in settings.items():
        value = "/".join(map(str, value)) if isinstance(value, list) else value
        words.append(key if value is True else f"{key}={value}")
    return ",".join(words)


def write_identity(path, shape, element):
    """A model that gives its input back."""
    type = f"tensor<{'x'.join(map(str, shape))}x{element}>"
    path.write_text(f"func.func @main(%x: {type}) -> {type} {{\n  return %x : {type}\n}}\n")
    return path
