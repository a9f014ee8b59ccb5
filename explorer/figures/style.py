"""One colour and one marker for each thing, everywhere. The hues are Okabe and Ito's and Paul Tol's, safe for the
colour-blind, and mid-toned so that they read on light and dark backgrounds."""

import zlib
from typing import NamedTuple


class Style(NamedTuple):
    colour: str
    marker: str


INK = "#7a8594"  # the bound, walls, outlines
ANCHOR = "#4a6fa5"
TRUTH = "#f0b400"
CLEAR, BLOCKED = "#9db4c8", "#e03131"

_STYLES = {
    "bayes": Style("#009e73", "circle"),
    "vbl": Style("#0a7fd1", "diamond"),
    "em": Style("#e69f00", "square"),
    "jmap-ml": Style("#a9713a", "inverted_triangle"),
    "pso-perfect": Style("#56b4e9", "triangle"),
    "pso-imperfect": Style("#8f86d8", "triangle_pin"),
    "mm": Style("#d55e00", "hex"),
    "tau": Style("#aa4499", "square_pin"),
    "ls": Style("#cc79a7", "plus"),
    "mcmc": Style("#117733", "circle_cross"),
    "prior": Style("#999999", "circle_dot"),
    "rspb": Style("#d55e00", "hex"),
    "classical": Style("#999999", "circle"),
    "stratified": Style("#56b4e9", "triangle"),
    "stratified-improved": Style("#0a7fd1", "inverted_triangle"),
    "ifb": Style("#cc79a7", "square"),
    "ifb-improved": Style("#aa4499", "diamond"),
    "frb": Style("#009e73", "plus"),
}
_SPARE = [Style("#999933", "square_x"), Style("#ee3377", "diamond_cross"), Style("#44aa99", "circle_x")]


def style_of(name: str) -> Style:
    """For a method, a bootstrap or a plug-in."""
    return _STYLES.get(name) or _SPARE[zlib.crc32(name.encode()) % len(_SPARE)]
