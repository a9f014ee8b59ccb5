"""Find anchors that are not where the list says: propose a mend, then keep it only if the log fits far better."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np

from engine.arrays import Floats, Ints
from engine.assumptions import Assumptions, Channel
from engine.logs.bayes_solver import BayesSolver
from engine.logs.learning import learn_site
from engine.logs.site import Site
from engine.logs.site_model import SHARED
from engine.logs.solution import Pulse
from engine.posterior.cells import NO_PRIOR, WEIGHT, integrate
from engine.posterior.link import link_posterior
from engine.posterior.modes import moments
from engine.ranges import Ranges

LEAST_FIXES = 10
_FIXES = 50  # that judge each anchor
_MOST_TRIES, _SWAP_CANDIDATES = 5, 6
_LEAST_SHIFT = 3.0  # in clear spreads
_PROMISING, _CONVINCING = 0.15, 0.5  # nats a fix, before and after the site is learned afresh
_LEAST_SIGNIFICANCE = 4.0  # standard errors
_TIE = 0.8  # a rival with this much of the gain explains the log as well
_WALLED = 0.45  # an anchor with a larger blocked share may be behind walls

Proof = Literal["none", "clear", "or an offset", "or walls"]


@dataclass(frozen=True, eq=False)
class Mend:
    """One anchor moved, or two swapped."""

    anchors: tuple[int, ...]
    places: Floats  # (1 or 2, 3) in the scaled frame
    rivals: tuple["Mend", ...] = ()
    proof: Proof = "none"


def find_faults(site: Site, progress: Pulse) -> tuple[list[Mend], Site, Floats]:
    """The mends, the site after the clear ones, and (M,) how closely the other anchors place each one, in metres."""
    tried: list[Mend] = []
    proposals, doubts = _propose(site, progress)
    while len(tried) < _MOST_TRIES:
        explained = {anchor for mend in tried for anchor in mend.anchors}
        mend = next((m for m in proposals if explained.isdisjoint(m.anchors)), None)
        if mend is None:
            break
        mended = learn_site(_apply(site, mend).log, site.height, progress=lambda _: progress(), rough=True)
        tried.append(replace(mend, proof=_proof(mend, site, mended, progress)))
        if tried[-1].proof in ("none", "or an offset"):  # lesser proposals only echo this one
            break
        if tried[-1].proof == "clear":
            site = mended
            proposals, doubts = _propose(site, progress)
    found = {mend.anchors: mend for mend in tried if mend.proof != "none"}
    # A rival that was proved afterwards is a second fault.
    mends = [replace(m, rivals=tuple(r for r in m.rivals if r.anchors not in found)) for m in found.values()]
    return mends, site, doubts * site.log.unit


def blocked_shares(site: Site, fixes: Ints, progress: Pulse) -> Floats:
    """(M,) over these fixes; NaN for an anchor that none of them heard."""
    links, solver = site.log.links, BayesSolver(site)
    blocked, heard = np.zeros((2, len(site.log.anchors)))
    for fix in fixes.tolist():
        progress()
        index = links.anchor_index[links.of_fix(fix)]
        blocked[index] += np.asarray(solver.solve(fix).link_nlos)
        heard[index] += 1
    return blocked / np.where(heard, heard, np.nan)


def _witnesses(site: Site, anchors: Sequence[int], least_links: int = 3) -> Ints:
    """A sample of the fixes that heard any of these anchors."""
    log, links = site.log, site.log.links
    heard = np.zeros(len(links.starts) - 1, np.bool_)
    heard[links.fix_index[np.isin(links.anchor_index, anchors)]] = True
    return log.sample(_FIXES, log.solvable[(heard & (np.diff(links.starts) >= least_links))[log.solvable]])


def _survey(site: Site, anchor: int, progress: Pulse) -> tuple[Floats, float]:
    """Locate the fixes without the anchor, then the anchor from the fixes. Gives its place and its RMS doubt."""
    log, listed, fixes = site.log, site.log.anchors[anchor], _witnesses(site, [anchor], least_links=4)
    if len(fixes) < LEAST_FIXES:
        return listed, np.inf
    positions, variances, values = [], [], []
    for fix in fixes.tolist():
        progress()
        own = np.arange(log.links.starts[fix], log.links.starts[fix + 1])
        others = log.links.anchor_index[own] != anchor
        circles, tables, _ = site.tabulate(own[others])
        cells = integrate(circles, tables, NO_PRIOR, 20)
        position, covariance, _ = moments(cells, cells[WEIGHT])
        positions.append(position)
        variances.append(covariance.trace() / 2)
        values.append(site.distances(log.values[own[~others]] * log.unit, site.offset) / log.unit)
    lift = listed[2] - (site.height - log.origin[2]) / log.unit
    std, excess = (max(length / log.unit, 1e-4) for length in (site.clear_std, site.excess_mean))
    channel = Channel(nlos_per="link", los_std=std, nlos_mean=excess, nlos_ratio=min(site.blocked_share, 0.9))
    found = link_posterior(Ranges.of(positions, values, variances, lift), Assumptions(channel))
    if found.covariance is None:
        return listed, np.inf
    # Fixes that differ only by their noise seem to surround the anchor, and do not.
    spread = np.median(np.hypot(*(positions - np.median(positions, axis=0)).T))
    is_static = spread < 1.5 * np.sqrt(np.median(variances))
    return np.append(found.position, listed[2]), np.inf if is_static else float(np.sqrt(found.covariance.trace()))


def _propose(site: Site, progress: Pulse) -> tuple[list[Mend], Floats]:
    """Promising mends, the best first, and each anchor's doubt."""
    # An anchor's own offset and blocked share have soaked up some of its fault.
    site = replace(site, parameters=np.where(np.arange(len(site.parameters)) < SHARED, site.parameters, 0))
    listed = site.log.anchors
    surveys = [_survey(site, anchor, progress) for anchor in range(len(listed))]
    places, doubts = map(np.array, zip(*surveys, strict=True))
    shifts = np.linalg.norm(places - listed, axis=1)
    mends = [Mend((a,), places[[a]]) for a in np.flatnonzero(shifts > 2 * doubts).tolist()]
    pool = [a for a in np.argsort(-shifts).tolist() if len(_witnesses(site, [a])) >= LEAST_FIXES][:_SWAP_CANDIDATES]
    mends += [Mend((a, b), listed[[b, a]]) for a, b in combinations(sorted(pool), 2)]
    gains = {mend: _gains(site, _apply(site, mend), _witnesses(site, mend.anchors), progress).mean() for mend in mends}
    ranked = sorted((mend for mend in mends if gains[mend] > _PROMISING), key=lambda mend: -gains[mend])

    def rivals(mend: Mend, others: list[Mend]) -> tuple[Mend, ...]:
        alike = (other for other in others if len(other.anchors) == len(mend.anchors))
        return tuple(other for other in alike if gains[other] > _TIE * gains[mend])

    return [replace(mend, rivals=rivals(mend, ranked[i + 1 :])) for i, mend in enumerate(ranked)], doubts


def _proof(mend: Mend, site: Site, mended: Site, progress: Pulse) -> Proof:
    """Weigh the site learned afresh after the mend against the one that explained the log by offsets and walls."""
    anchor, fixes = mend.anchors[0], _witnesses(site, mend.anchors)
    listed, std = site.log.anchors[anchor], mended.clear_std / site.log.unit
    gains = _gains(site, mended, fixes, progress)
    error = gains.std() / np.sqrt(len(gains))
    if gains.mean() < 1.5 * error or np.linalg.norm(mend.places[0] - listed) < _LEAST_SHIFT * std:
        return "none"
    is_clear = gains.mean() > max(_CONVINCING, _LEAST_SIGNIFICANCE * error)
    if len(mend.anchors) == 2:
        is_clear &= mended.clear_std < 1.2 * site.clear_std
        return "clear" if is_clear else "none"
    # Walls only lengthen ranges. If the move does little else, and leaves many links blocked, they explain the log too.
    # That story is judged by its own fixes: the move may have pulled them after it.
    positions = np.array([moments(cells, cells[WEIGHT])[0] for *_, cells in (site.posterior(f, 20) for f in fixes)])
    longer = np.hypot(*(positions - mend.places[0, :2]).T) - np.hypot(*(positions - listed[:2]).T)
    walls_suffice = np.mean(longer < -2 * std) < 0.25 or not is_clear
    if walls_suffice and blocked_shares(mended, fixes, progress)[anchor] > _WALLED:
        return "or walls"
    return "clear" if is_clear else "or an offset"


def _apply(site: Site, mend: Mend) -> Site:
    anchors = site.log.anchors.copy()
    anchors[list(mend.anchors)] = mend.places
    return replace(site, log=replace(site.log, anchors=anchors))


def _gains(before: Site, after: Site, fixes: Ints, progress: Pulse) -> Floats:
    progress()
    return after.log_likelihoods(fixes) - before.log_likelihoods(fixes)
