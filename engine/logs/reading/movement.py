"""Whether what was read as one fix is really several places."""

from dataclasses import replace

import numpy as np
import pandas as pd

from engine.logs.log import Log
from engine.logs.reading.rough_fit import least_residual, sample_fixes, sampled, span

_MOVEMENT = 0.08  # of the site's size


def moves_within_fixes(log: Log, suspected: bool) -> bool:
    """Blocked paths only lengthen ranges, so the spread of a link's shorter half shows movement.

    Heavy noise spreads them too. So unless movement is `suspected` already, the ranges must also drift rather than
    jump, or each round of the anchors must fit some position closely.
    """
    log = sampled(log)
    by_link = pd.Series(log.values).groupby([log.fix_index, log.anchor_index])
    spread = (by_link.median() - by_link.quantile(0.1)).median()
    if suspected:
        return bool(spread > _MOVEMENT * span(log))
    if not spread > _MOVEMENT * max(span(log), float(np.median(log.values))):
        return False
    rounds = sample_fixes(replace(log, fix_index=log.fix_index * len(log.values) + by_link.cumcount().to_numpy()))
    residuals = [least_residual(*each, spared=0) for each in rounds if len(each.places) >= 3]
    fit_closely = len(residuals) >= 4 and np.mean(residuals) < spread / 12
    return bool(fit_closely or by_link.diff().abs().mean() < spread / 4)
