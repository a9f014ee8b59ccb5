"""Unlocated nodes that serve each other as uncertain anchors (VBL paper, section III-F)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.assumptions import Assumptions, Channel, Prior
from engine.estimate import Estimate
from engine.estimators.bayes import bayes
from engine.noise import estimator_rng
from engine.ranges import Ranges


def exchange(heard: Sequence[Ranges], priors: Sequence[Prior], channel: Channel) -> list[Estimate]:
    """What each node tells its neighbours about itself. `heard` holds its ranges to the anchors, then to the nodes.

    A node fits itself to the anchors, then once more with its neighbours at their first fits. A third round would
    hand it back its own ranges as if they were news.
    """
    first = [
        _fit(_without_nodes(ranges, len(priors)), prior, channel) for ranges, prior in zip(heard, priors, strict=True)
    ]
    return [_fit(with_nodes_at(ranges, first), prior, channel) for ranges, prior in zip(heard, priors, strict=True)]


def with_nodes_at(ranges: Ranges, beliefs: Sequence[Estimate]) -> Ranges:
    """The same ranges, with their last ends, the nodes, where those say they are."""
    anchors, covariances = ranges.anchors.copy(), ranges.covariances.copy()
    anchors[-len(beliefs) :] = [belief.position for belief in beliefs]
    covariances[-len(beliefs) :] = [belief.covariance for belief in beliefs]
    return replace(ranges, anchors=anchors, covariances=covariances)


def _without_nodes(ranges: Ranges, count: int) -> Ranges:
    starts = np.minimum(ranges.starts, ranges.starts[-count - 1])
    return replace(ranges, starts=starts, values=ranges.values[: starts[-1]])


def _fit(ranges: Ranges, prior: Prior, channel: Channel) -> Estimate:
    """The posterior's moments, which allow for all that is unknown about the channel, and for a second mode."""
    assumptions = Assumptions(channel, prior)
    fit = bayes(ranges, assumptions, assumptions.default_options, estimator_rng())
    return Estimate(prior.mean, covariance=prior.covariance) if fit.covariance is None else fit
