"""Proposals for the position, shared by both chains."""

import math

from engine.arrays import Floats, kernel
from engine.posterior.mcmc_draws import Stream, pick, uniform
from engine.posterior.range_model import HEIGHT_SQUARED, Pair, X, Y


@kernel
def propose_position(
    stream: Stream, links: Floats, history: Floats, known: int, scale: float, x: float, y: float
) -> Pair:
    """A symmetric move. Differences of the `known` earlier positions have the posterior's shape (ter Braak, Vrugt)."""
    kind = uniform(stream)
    if kind < 0.6 and known > 20:
        first, second = pick(stream, known), pick(stream, known)
        length = 1.0 if kind < 0.2 else 4 * (kind - 0.2)  # a whole difference carries one mode onto another
        return x + length * (history[first, 0] - history[second, 0]), y + length * (
            history[first, 1] - history[second, 1]
        )
    reach = scale * math.exp(5 * uniform(stream) - 1)
    if kind < 0.75:
        return x + reach * (2 * uniform(stream) - 1), y + reach * (2 * uniform(stream) - 1)
    if kind > 0.9:
        return mirror(stream, links, x, y)
    i = pick(stream, len(links))  # round an anchor, along its ring
    dx, dy = x - links[i, X], y - links[i, Y]
    angle = 3 * reach * (2 * uniform(stream) - 1) / (math.sqrt(dx * dx + dy * dy) + scale)
    cosine, sine = math.cos(angle), math.sin(angle)
    return links[i, X] + cosine * dx - sine * dy, links[i, Y] + sine * dx + cosine * dy


@kernel
def pick_two(stream: Stream, count: int) -> tuple[int, int]:
    """Different, if there is more than one."""
    first = pick(stream, count)
    return first, (first + 1 + pick(stream, count - 1)) % count


@kernel
def mirror(stream: Stream, links: Floats, x: float, y: float) -> Pair:
    """In the line through two anchors picked at random; through the point, if they coincide."""
    i, j = pick_two(stream, len(links))
    dx, dy, lx, ly = x - links[i, X], y - links[i, Y], links[j, X] - links[i, X], links[j, Y] - links[i, Y]
    along = 2 * (dx * lx + dy * ly) / (lx * lx + ly * ly + 1e-100)
    return links[i, X] + along * lx - dx, links[i, Y] + along * ly - dy


@kernel
def crossing(links: Floats, i: int, first: float, j: int, second: float) -> Pair:
    """The place at these distances from anchors i and j, left of the way from i to j. NaN if there is none."""
    if min(first, second) < 0:
        return math.nan, math.nan
    dx, dy = links[j, X] - links[i, X], links[j, Y] - links[i, Y]
    own = (first * first - links[i, HEIGHT_SQUARED]) / (dx * dx + dy * dy)
    along = 0.5 * (1 + own - (second * second - links[j, HEIGHT_SQUARED]) / (dx * dx + dy * dy))
    across = math.sqrt(own - along * along)
    return links[i, X] + along * dx - across * dy, links[i, Y] + along * dy + across * dx


@kernel
def nominal_distance(links: Floats, i: int, x: float, y: float) -> float:
    dx, dy = x - links[i, X], y - links[i, Y]
    return math.sqrt(dx * dx + dy * dy + links[i, HEIGHT_SQUARED])


@kernel
def log_crossing_density(links: Floats, rings: Floats, x: float, y: float) -> float:
    """Of a crossing of two random links, up to a constant. `rings` is each one's distance's density ÷ that distance."""
    total = 0.0
    for i in range(len(links)):
        for j in range(i):
            jacobian = (x - links[i, X]) * (y - links[j, Y]) - (y - links[i, Y]) * (x - links[j, X])
            total += rings[i] * rings[j] * abs(jacobian)
    return math.log(total)
