"""Images drawn from coefficients."""

from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from morphology.errors import InvalidInputError
from morphology.images import MAX_SIDE_PIX
from morphology.shapelets import basis
from morphology.shapelets.coefficients import order_of
from morphology.shapelets.flags import ShapeletFlag
from morphology.shapelets.result import Shapelets
from morphology.shapelets.settings import MAX_ORDER

_PLACEMENT = ("normalisation", "x_pix", "y_pix", "axis1_x_pix", "axis2_x_pix", "axis1_y_pix", "axis2_y_pix")


def reconstruct(
    shapelets: Shapelets | Mapping[str, Any] | ArrayLike,
    shape: tuple[int, int] | None = None,
    *,
    side_pix: int = 129,
    extent: float = 5.0,
) -> NDArray[np.float64]:
    """Draw one band's galaxy, at the resolution that it was decomposed at.

    Parameters
    ----------
    shapelets
        A result of ``decompose``, a row of ``current_shapelets`` as a mapping from column names, or a
        bare coefficient vector such as a principal component.
    shape
        The (height, width) of the band's cutout. With it, the galaxy is drawn where it lies on the cutout, in the unit
        of the cutout's pixels and without the sky. Without it, the image is in the basis's own frame: centred, with
        the first axis along x, both scales equal, and pixels that sum to the vector's flux.
    side_pix
        The side of the image in the basis's own frame.
    extent
        The distance, in scales, from its centre to each edge.
    """
    row = _as_row(shapelets)
    vector = _vector(row)
    if shape is None:
        _check_sides("side_pix", (side_pix, side_pix))
        if not 0 < extent < np.inf:
            raise InvalidInputError(f"extent is {extent!r}; give a positive number of scales, such as 5.")
        centre, axes = np.full(2, (side_pix - 1) / 2), np.eye(2) * side_pix / (2 * extent)
        return basis.draw(vector, centre, axes, (side_pix, side_pix))
    _check_sides("shape", shape)
    missing = [name for name in _PLACEMENT if row.get(name) is None or not np.isfinite(row[name])]
    if missing:
        raise InvalidInputError(
            f"Drawing on the cutout needs {', '.join(missing)}. Select those columns too, or leave out shape to draw "
            "in the basis's own frame."
        )
    normalisation, x, y, *steps = (float(row[name]) for name in _PLACEMENT)
    return basis.draw(vector * normalisation, np.array([x, y]), np.reshape(steps, (2, 2)), shape)


def _as_row(shapelets: Any) -> Mapping[str, Any]:
    if is_dataclass(shapelets) and not isinstance(shapelets, type):
        return asdict(shapelets)
    row = getattr(shapelets, "_mapping", shapelets)  # a SQLAlchemy row
    return dict(row) if hasattr(row, "keys") else {"coefficients": row}


def _vector(row: Mapping[str, Any]) -> NDArray[np.float64]:
    if "coefficients" not in row:
        raise InvalidInputError(f"No coefficients are among {', '.join(map(str, row))}. Give one band's row or result.")
    if row["coefficients"] is None:
        reasons = " ".join(flag.meaning for flag in ShapeletFlag if flag & (row.get("flags") or 0))
        raise InvalidInputError(f"This band has no coefficients to draw. {reasons}".strip())
    try:
        vector = np.array(row["coefficients"], dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InvalidInputError(f"The coefficients must be one band's list of numbers: {error}.") from error
    if vector.ndim != 1 or not np.isfinite(vector).all() or order_of(vector.size) > MAX_ORDER:
        raise InvalidInputError(
            f"The coefficients must be one flat list of finite numbers, of order {MAX_ORDER} at most; these have "
            f"shape {vector.shape}."
        )
    return vector


def _check_sides(name: str, sides: Any) -> None:
    if np.shape(sides) != (2,) or not all(
        isinstance(side, int | np.integer) and 0 < side <= MAX_SIDE_PIX for side in sides
    ):
        raise InvalidInputError(f"{name} gives the sides {sides!r}; an image has two, of 1 to {MAX_SIDE_PIX} pixels.")
