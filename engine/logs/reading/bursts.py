"""Finding fixes in a stream of timed ranges. Only ratios of pauses are used, so the clock's unit does not matter."""

import math

import numpy as np

from engine.arrays import Bools, Floats, Ints

MOST_REPEATS = 50  # rounds of the anchors in one burst; a longer stretch is a moving tag's


def find_bursts(times: Floats, anchors: Ints) -> tuple[Bools, str]:
    """For ranges in time order: which of them start a fix, and the rule that was found.

    Radios poll their anchors in rounds. If about one pause per round stands out, those pauses part the fixes. If not,
    a fix ends when an anchor comes round again, unless the rounds come in short bursts between longer pauses.
    """
    gaps = np.diff(times)
    if (anchors == anchors[0]).all():
        return np.r_[True, gaps > 0], "each time is a fix"
    expected = int(_rounds(anchors, np.zeros(len(anchors), bool)).sum()) - 1
    if expected == 0:
        return np.arange(len(times)) == 0, "the anchors are polled once"
    longest = np.sort(gaps)[::-1]
    window = longest[math.ceil(0.7 * expected) - 1 : math.ceil(1.5 * expected) + 1]
    if window[0] > 2.5 * window[-1]:
        padded = window + window[0] / 100  # or the step from one clock tick to none would always win
        step = int((padded[:-1] / padded[1:]).argmax())
        pause = (window[step] + window[step + 1]) / 2
        return _rounds(anchors, np.r_[True, gaps > pause]), f"a pause of over {pause:.3g} starts a fix"

    pause = 3 * window[0]
    bursts = np.r_[True, gaps > pause]
    rounds = _rounds(anchors, bursts)
    first = np.flatnonzero(bursts)
    lasts = times[np.r_[first[1:], len(times)] - 1] - times[first]
    brief = lasts <= (np.median(gaps[gaps > pause]) if len(first) > 1 else 0)
    whole = brief & (np.add.reduceat(rounds, first) <= MOST_REPEATS)
    if whole.mean() > 0.5:
        return bursts | (rounds & ~whole[bursts.cumsum() - 1]), f"a pause of over {pause:.3g} starts a fix"
    return rounds, "a fix ends when an anchor comes round again"


def _rounds(anchors: Ints, forced: Bools) -> Bools:
    """Start anew where `forced`, and where an anchor returns after another has been heard."""
    starts = forced.copy()
    starts[0] = True
    heard: set[int] = set()
    previous = -1
    for i, (anchor, start) in enumerate(zip(anchors.tolist(), starts.tolist(), strict=True)):
        if start or (anchor != previous and anchor in heard):
            starts[i] = True
            heard.clear()
        heard.add(anchor)
        previous = anchor
    return starts
