"""Figures as files. matplotlib loads only when one is drawn, and never its pyplot."""

import io
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from chipsim.errors import SpecError
from chipsim.files import check_output, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Without their dates, so that the same figure gives the same bytes.
_METADATA: dict[str, dict[str, None]] = {
    ".png": {},
    ".svg": {"Date": None},
    ".pdf": {"CreationDate": None},
}
_DOTS_AN_INCH = 120


def new_figure(width_inches: float, height_inches: float) -> "Figure":
    """Return an empty figure that makes room for its own labels."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width_inches, height_inches), layout="constrained")


def literal(text: object) -> str:
    """Return a user's text in the form that matplotlib draws as it is, not as mathematics."""
    return "".join(c if c.isprintable() else " " for c in str(text)).replace("$", r"\$")


def check_figure_path(path: str | Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse, before any work is done, a path that `save_figure` could not or must not write."""
    if Path(path).suffix.lower() not in _METADATA:
        raise SpecError(f"cannot draw to {path}: end the name with .png, .svg or .pdf")
    check_output(path, inputs)


def save_figure(figure: "Figure", path: str | Path) -> None:
    """Write a figure in the format that the path's suffix names."""
    import matplotlib

    check_figure_path(path)
    suffix = Path(path).suffix.lower()
    drawn = io.BytesIO()  # on a full disk, matplotlib's PDF writer raises an AttributeError
    with matplotlib.rc_context({"svg.hashsalt": "chipsim"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # it is drawn as a box
        figure.savefig(drawn, format=suffix[1:], dpi=_DOTS_AN_INCH, metadata=_METADATA[suffix])
    with replacing(path) as draft:
        draft.write_bytes(drawn.getbuffer())
