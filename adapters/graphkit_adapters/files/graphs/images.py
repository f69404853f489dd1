"""A picture as a grid of pixels, and labels as a picture."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from graphkit.adapter import NodeTable, Request
from graphkit.model.edges import Edges
from graphkit.model.errors import InvalidInput, StoreError
from graphkit.model.palette import COLOURS
from graphkit_adapters.files.columns import single_column

MAX_PIXELS = 16_000_000

_FLOOR = 1e-6  # keeps a speck from being a component of its own


@dataclass(frozen=True)
class _Canvas:
    height: int
    width: int


def read_image(path: Path, request: Request) -> Edges:
    """Pixels are numbered row by row. Those side by side are joined, the more strongly the more alike in colour."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise InvalidInput(f"{image.width}x{image.height} is past the limit of {MAX_PIXELS:,} pixels.")
            upright = ImageOps.exif_transpose(image)
            pixels = np.atleast_3d(
                np.asarray(upright if image.mode[0] in "IF" else upright.convert("RGBA"), np.float32)
            )
    except (UnidentifiedImageError, Image.DecompressionBombError) as error:
        raise InvalidInput(f"it cannot be read as a picture: {error}") from None
    request.pick_node_attributes([])
    numbers = np.arange(pixels.shape[0] * pixels.shape[1]).reshape(pixels.shape[:2])
    contrasts = np.concatenate([(np.diff(pixels, axis=axis) ** 2).sum(axis=2).ravel() for axis in (0, 1)])
    scale = 3 * float(contrasts.sum()) / max(len(contrasts), 1) or 1
    return Edges(
        ids=range(numbers.size),
        sources=np.concatenate([numbers[:-1].ravel(), numbers[:, :-1].ravel()]),
        targets=np.concatenate([numbers[1:].ravel(), numbers[:, 1:].ravel()]),
        weights=_FLOOR + np.exp(-np.minimum(contrasts / scale, 50)) if request.pick_weight(["weight"]) else None,
        oriented=False,
        notes={"weight": request.weight and "likeness of colour"},
        evidence=_Canvas(*pixels.shape[:2]),
    )


def save_label_picture(path: Path, table: NodeTable) -> None:
    """Save a palette picture, whose pixel values are the labels; -1 is 255, in black."""
    from PIL import Image

    labels = np.array(single_column(table.padded(), "community"))
    if not isinstance(table.evidence, _Canvas) or labels.max() > 254:
        raise StoreError("A label picture needs a result computed on a picture, with at most 255 labels.")
    picture = Image.fromarray(labels.astype(np.uint8).reshape(table.evidence.height, table.evidence.width))
    picture.putpalette(bytes.fromhex("".join((COLOURS * 29)[:255]).replace("#", "") + "000000"))
    picture.save(path, "PNG")
