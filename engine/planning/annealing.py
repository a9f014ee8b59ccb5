"""Simulated annealing of the anchors' positions, one anchor at a time, on the bound's 90th percentile.

The bound knows where the walls are, and is content with two clear links. A real fix does not, and needs spare ones to
tell which are blocked. So the percentile is multiplied by the floor's mean of 1 / (1 + clear links), raised to a power
that is 0 with no walls or no anchor to spare, and 1 from three spare anchors on.
"""

import math

import numpy as np

from engine.arrays import Floats, Ints, kernel
from engine.planning.floor import Floor
from engine.planning.information import (
    CLEAR,
    FEWEST_ANCHORS,
    HEARD,
    Links,
    add_terms,
    anchor_terms,
    squared_bounds,
    total_sums,
)
from engine.planning.mounting import Rules, crowded, mount

_UNCOVERED = 100.0  # above the logarithm of any finite bound


@kernel
def anneal(
    floor: Floor, links: Links, rules: Rules, positions: Floats, movers: Ints, steps: Floats, slack: Floats
) -> float:
    """Move `positions`, and return their energy: the logarithm of that product.

    In turn t, anchor `movers[t]` tries each of `steps[t]`, (tries, 2), and takes one unless the energy would rise by
    more than `slack[t]`, (tries,). Exponential slack is Metropolis's rule; none is plain descent.
    """
    sums = total_sums(floor, links, positions)
    terms, squares = np.empty_like(sums), np.empty(len(floor.x))
    energy = np.inf
    power = min((len(positions) - FEWEST_ANCHORS) / 3, 1.0) if len(links.walls) else 0.0
    for turn in range(len(movers)):
        anchor = movers[turn]
        anchor_terms(floor, links, anchor, positions[anchor, 0], positions[anchor, 1], terms)
        add_terms(sums, terms, -1.0)
        if turn == 0:
            energy = _energy(links, sums, terms, squares, power, np.inf)
        for attempt in range(steps.shape[1]):
            x, y = positions[anchor, 0] + steps[turn, attempt, 0], positions[anchor, 1] + steps[turn, attempt, 1]
            x, y = mount(rules, x, y)
            if math.isnan(x) or crowded(rules, positions, anchor, x, y):
                continue
            anchor_terms(floor, links, anchor, x, y, terms)
            ceiling = energy + slack[turn, attempt]
            tried = _energy(links, sums, terms, squares, power, ceiling)
            if tried < ceiling:
                energy, positions[anchor, 0], positions[anchor, 1] = tried, x, y
        anchor_terms(floor, links, anchor, positions[anchor, 0], positions[anchor, 1], terms)
        add_terms(sums, terms, 1.0)
    return energy


@kernel
def _energy(links: Links, sums: Floats, terms: Floats, squares: Floats, power: float, ceiling: float) -> float:
    """Exact if it is under the ceiling. Most tries are not, and one count shows that."""
    squared_bounds(links, sums, terms, 1.0, squares)
    spare = len(squares) // 10  # the places that lie above the percentile
    scarcity = 0.0
    for p in range(len(squares)):
        scarcity += 1 / (1 + sums[CLEAR, p] + terms[CLEAR, p])
    scarcity = (scarcity / len(squares)) ** power
    limit, above = (math.exp(min(ceiling, _UNCOVERED)) / scarcity) ** 2, 0
    for p in range(len(squares)):
        above += squares[p] > limit
    if above <= spare:
        return math.log(scarcity * math.sqrt(_select(squares, len(squares) - 1 - spare)))
    if ceiling < _UNCOVERED:
        return np.inf
    # An infinite percentile has no slope, so shrink the part with no fix. Each anchor heard there is a step to one.
    missing = 0.0
    for p in range(len(squares)):
        if squares[p] > limit:
            missing += 1 - 0.2 * min(sums[HEARD, p] + terms[HEARD, p], 2.0)
    return _UNCOVERED + 3 * missing / len(squares)


@kernel
def _select(values: Floats, rank: int) -> float:
    """Hoare's selection, which reorders the values. NumPy's takes seconds to compile."""
    low, high = 0, len(values) - 1
    while low < high:
        pivot, i, j = values[rank], low, high
        while i <= j:
            while values[i] < pivot:
                i += 1
            while values[j] > pivot:
                j -= 1
            if i <= j:
                values[i], values[j] = values[j], values[i]
                i, j = i + 1, j - 1
        low, high = (i if j < rank else low), (j if rank < i else high)
    return values[rank]
