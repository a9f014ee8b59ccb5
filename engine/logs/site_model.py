"""A site's link model: tables of each link's likelihood, and their derivatives by the site's parameters."""

import math

import numpy as np

from engine.arrays import Floats, Ints, kernel
from engine.fast_math import exponential, logarithm
from engine.posterior.cells import AREA, WEIGHT, X, Y
from engine.posterior.circles import (
    ANCHOR_X,
    ANCHOR_Y,
    CIRCLE_COLUMNS,
    HEIGHT,
    KNOTS,
    RADIUS,
    WIDTH,
    fraction_past,
    place_circle,
    place_points,
)
from engine.posterior.link_density import clear_and_blocked, wild_density

# A site's parameters, in a ScaledLog's units: the SHARED ones, then each anchor's OWN additions to the first three.
# Shares are logits and spreads are logarithms; a growth is the slope of either against the remoteness. STRETCH is the
# offset's slope against the distance.
OFFSET, SHARE, EXCESS, STD, WILD_SHARE, WILD_WIDTH, STRETCH, SHARE_GROWTH, EXCESS_GROWTH, TAG_HEIGHT = range(10)
SCATTER = 10  # and this, against the link's scatter. It is applied and scored outside the kernels
OWN, SHARED = 3, 11
# Each knot's terms: the log-likelihood's derivatives by the first six parameters, then these.
_REMOTENESS, SUSPECT = 6, 7  # SUSPECT is the probability of being blocked or wild


@kernel
def tabulate(
    anchors: Floats, index: Ints, values: Floats, variances: Floats, parameters: Floats
) -> tuple[Floats, Floats, Floats]:
    """For one fix's links: their circles, and by knot their log-likelihoods and their terms."""
    circles, tables = np.empty((len(index), CIRCLE_COLUMNS)), np.empty((len(index), len(KNOTS)))
    terms = np.empty((len(index), len(KNOTS), SUSPECT + 1))
    fars, shares, excesses = np.empty(len(KNOTS)), np.empty(len(KNOTS)), np.empty(len(KNOTS))
    wild_share, wild_width = 1 / (1 + math.exp(-parameters[WILD_SHARE])), math.exp(parameters[WILD_WIDTH])
    lasting, stretch = math.exp(2 * parameters[STD]), parameters[STRETCH]
    for i in range(len(index)):
        a, own = index[i], SHARED + OWN * index[i]
        value, variance = values[i] - parameters[OFFSET] - parameters[own + OFFSET], lasting + variances[i]
        width, height = math.sqrt(variance), anchors[a, 2] - parameters[TAG_HEIGHT]
        radius = (value + stretch) / (1 + stretch)
        first = place_circle(circles, i, anchors[a, 0], anchors[a, 1], height, radius, width)
        for knot in range(first):
            tables[i, knot] = -1e300
        radius = circles[i, RADIUS]
        odds, odds_growth = parameters[SHARE] + parameters[own + SHARE], parameters[SHARE_GROWTH]
        typical, growth = math.exp(parameters[EXCESS] + parameters[own + EXCESS]), parameters[EXCESS_GROWTH]
        for knot in range(len(KNOTS)):  # a loop of its own, so that it vectorises
            far = fars[knot] = _remoteness(radius + width * KNOTS[knot])
            shares[knot] = 1 / (1 + exponential(-odds - odds_growth * far))
            excesses[knot] = typical * exponential(growth * far)
        for knot in range(np.uint64(first), np.uint64(len(KNOTS))):
            distance, far, share, excess = radius + width * KNOTS[knot], fars[knot], shares[knot], excesses[knot]
            error = value - distance - stretch * (distance - 1)
            clear, late = clear_and_blocked(error, width, excess)
            wild = wild_share * wild_density(error, wild_width)
            density = (1 - wild_share) * ((1 - share) * clear + share * late) + wild
            tables[i, knot] = math.log(density)

            # The blocked density g obeys g′ = (clear − g) / excess, and the heat equation in its variance.
            of_clear, of_late = (1 - wild_share) * (1 - share) / density, (1 - wild_share) * share / density
            clear_slope, late_slope = -error / variance * clear, (clear - late) / excess
            clear_bend, late_bend = clear * (error**2 / variance - 1) / variance, (clear_slope - late_slope) / excess
            is_wild, wild_fall = wild / density, 2 / (wild_width**2 + error**2)
            terms[i, knot, OFFSET] = is_wild * error * wild_fall - of_clear * clear_slope - of_late * late_slope
            terms[i, knot, SHARE] = of_late * late - share * (1 - is_wild)
            terms[i, knot, EXCESS] = of_late * ((error * late + variance * late_slope) / excess - late)
            terms[i, knot, STD] = lasting * (of_clear * clear_bend + of_late * late_bend)
            terms[i, knot, WILD_SHARE] = is_wild - wild_share
            terms[i, knot, WILD_WIDTH] = is_wild * (1 - wild_width**2 * wild_fall)
            terms[i, knot, _REMOTENESS], terms[i, knot, SUSPECT] = far, of_late * late + is_wild
    return circles, tables, terms


@kernel
def _remoteness(distance: float) -> float:
    """The log of the distance, levelled off near the anchor and far beyond the site; 0 at the typical range."""
    return logarithm((min(max(distance, 0.0), 10.0) + 0.25) / 1.25)


@kernel
def link_scores(circles: Floats, terms: Floats, cells: Floats) -> Floats:
    """(links, SHARED) each link's part of the gradient of the fix's log marginal likelihood, by Fisher's identity.

    Whatever part of an offset a move of the tag could mimic is projected out first. Otherwise offsets that the geometry
    cannot tell would follow the flat prior, which favours larger circles, and the rounding of the integral.
    """
    count, size = len(circles), cells.shape[1]
    scores, pulls, rays = np.zeros((count, SHARED)), np.empty((count, size)), np.empty((count, 4, size))
    offsets, knots, on_knots = np.empty(size), np.empty(size), np.zeros((count, len(KNOTS)))
    for i in range(count):
        place_points(circles, i, cells, offsets, knots)
        lowest, highest = len(KNOTS), 0
        for c in range(size):
            knot = np.uint32(knots[c])
            high = cells[WEIGHT, c] * min(max(fraction_past(knot, offsets[c]), 0.0), 1.0)
            low = cells[WEIGHT, c] - high
            on_knots[i, knot] += low
            on_knots[i, knot + 1] += high
            pulls[i, c] = low * terms[i, knot, OFFSET] + high * terms[i, knot + 1, OFFSET]
            lowest, highest = min(lowest, int(knots[c])), max(highest, int(knots[c]) + 1)
        for k in range(lowest, highest + 1):
            for column in range(SHARE, WILD_WIDTH + 1):
                scores[i, column] += on_knots[i, k] * terms[i, k, column]
            scores[i, SHARE_GROWTH] += on_knots[i, k] * terms[i, k, _REMOTENESS] * terms[i, k, SHARE]
            scores[i, EXCESS_GROWTH] += on_knots[i, k] * terms[i, k, _REMOTENESS] * terms[i, k, EXCESS]
        _cast_rays(circles[i], cells, rays[i])
    moves = _mimicking_moves(pulls, rays)
    for i in range(count):
        offset = stretch = height = 0.0
        for c in range(size):
            pull = pulls[i, c] - rays[i, 0, c] * moves[0, c] - rays[i, 1, c] * moves[1, c]
            offset, stretch, height = offset + pull, stretch + pull * rays[i, 3, c], height - pull * rays[i, 2, c]
        scores[i, OFFSET], scores[i, STRETCH], scores[i, TAG_HEIGHT] = offset, stretch, height
    return scores


@kernel
def _cast_rays(circle: Floats, cells: Floats, rays: Floats) -> None:
    """Fills (4, cells): the unit vector from the anchor, then the distance less the typical range."""
    x, y, dz = circle[ANCHOR_X], circle[ANCHOR_Y], circle[HEIGHT]
    for c in range(cells.shape[1]):
        dx, dy = cells[X, c] - x, cells[Y, c] - y
        distance = math.sqrt(dx * dx + dy * dy + dz * dz) + 1e-300
        rays[0, c], rays[1, c], rays[2, c], rays[3, c] = dx / distance, dy / distance, dz / distance, distance - 1


@kernel
def _mimicking_moves(pulls: Floats, rays: Floats) -> Floats:
    """(2, cells) the least-squares fit of the links' pulls by a move of the tag."""
    moves, normal = np.zeros((2, pulls.shape[1])), np.zeros((3, pulls.shape[1]))
    for i in range(len(pulls)):
        for c in range(pulls.shape[1]):
            moves[0, c] += pulls[i, c] * rays[i, 0, c]
            moves[1, c] += pulls[i, c] * rays[i, 1, c]
        for c in range(pulls.shape[1]):
            dx, dy = rays[i, 0, c], rays[i, 1, c]
            normal[0, c] += dx * dx
            normal[1, c] += dx * dy
            normal[2, c] += dy * dy
    for c in range(pulls.shape[1]):
        xx, xy, yy, x, y = normal[0, c] + 1e-6, normal[1, c], normal[2, c] + 1e-6, moves[0, c], moves[1, c]
        determinant = xx * yy - xy * xy
        moves[0, c], moves[1, c] = (yy * x - xy * y) / determinant, (xx * y - xy * x) / determinant
    return moves


@kernel
def link_effects(circles: Floats, terms: Floats, cells: Floats, mode: Floats) -> tuple[Floats, Floats]:
    """Each link's probability of being blocked, and how the given mode moves with the parameters that bear on the fix.

    The second is (SHARED + OWN · links, 2): twice the covariance of the position with each parameter's score under the
    squared density. That follows the mode's core; its mean also moves when only the weight of a shoulder changes.
    """
    suspect, moves = np.empty(len(circles)), np.zeros((SHARED + OWN * len(circles), 2))
    offsets, knots = np.empty(len(mode)), np.empty(len(mode))
    core, mass, mean_x, mean_y = np.empty(len(mode)), 0.0, 0.0, 0.0
    for c in range(len(mode)):
        core[c] = mode[c] ** 2 / cells[AREA, c]
        mass, mean_x, mean_y = mass + core[c], mean_x + core[c] * cells[X, c], mean_y + core[c] * cells[Y, c]
    mean_x, mean_y, factor = mean_x / mass, mean_y / mass, 2 / mass
    for i in range(len(circles)):
        place_points(circles, i, cells, offsets, knots)
        on_knots = np.zeros((len(KNOTS), 3))  # the weight, and the mode's moments in x and y
        lowest, highest = len(KNOTS), 0
        for c in range(len(mode)):
            knot = np.uint32(knots[c])
            above = min(max(fraction_past(knot, offsets[c]), 0.0), 1.0)
            parts = cells[WEIGHT, c], core[c] * (cells[X, c] - mean_x), core[c] * (cells[Y, c] - mean_y)
            for part in range(3):
                on_knots[knot, part] += (1 - above) * parts[part]
                on_knots[knot + 1, part] += above * parts[part]
            lowest, highest = min(lowest, int(knots[c])), max(highest, int(knots[c]) + 1)
        total = 0.0
        for k in range(lowest, highest + 1):
            total += on_knots[k, 0] * terms[i, k, SUSPECT]
            beyond = circles[i, RADIUS] + circles[i, WIDTH] * KNOTS[k] - 1
            for parameter in range(OWN):
                reach = beyond if parameter == OFFSET else terms[i, k, _REMOTENESS]
                for axis in range(2):
                    move = factor * on_knots[k, 1 + axis] * terms[i, k, parameter]
                    moves[parameter, axis] += move
                    moves[STRETCH + parameter, axis] += move * reach
                    moves[SHARED + OWN * i + parameter, axis] += move
        suspect[i] = min(total, 1.0)
    return suspect, moves


@kernel
def carried_covariance(moves: Floats, index: Ints, covariance: Floats) -> Floats:
    """(2, 2) what the parameters' uncertainty adds to a fix's, to first order."""
    rows = np.empty(len(moves), np.int64)
    for r in range(len(rows)):
        rows[r] = r if r < SHARED else SHARED + OWN * index[(r - SHARED) // OWN] + (r - SHARED) % OWN
    carried = np.zeros((2, 2))
    for r in range(len(rows)):
        x = y = 0.0
        for other in range(len(rows)):
            x += covariance[rows[r], rows[other]] * moves[other, 0]
            y += covariance[rows[r], rows[other]] * moves[other, 1]
        for axis in range(2):
            carried[axis, 0] += moves[r, axis] * x
            carried[axis, 1] += moves[r, axis] * y
    return carried
