"""The other methods on a log, through the registry."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.assumptions import Assumptions, Channel, Options
from engine.estimate import Estimate
from engine.estimators.registry import locate
from engine.logs.scaled_log import ScaledLog
from engine.logs.site import Site
from engine.logs.solution import Solver
from engine.ranges import Ranges

_OPTIONS = Options(particles=100, replicates=100)


@dataclass(frozen=True, eq=False)
class MethodSolver(Solver):
    """With a site, the method gets ranges less the learned offsets, and the site's channel as its nominal one."""

    method: str
    log: ScaledLog
    height: float
    site: Site | None

    def solve(self, fix: int) -> Estimate:
        log, links = self.log, self.log.links
        index, counts = links.anchor_index[links.of_fix(fix)], links.counts[links.of_fix(fix)]
        values = links.repeats[links.repeat_starts[fix] : links.repeat_starts[fix + 1]]
        if self.site:
            values = self.site.distances(values, np.repeat(self.site.anchor_offsets[index], counts))
        anchors = log.anchors[index] * log.unit + log.origin
        ranges = Ranges(
            anchors=np.ascontiguousarray(anchors[:, :2]),
            covariances=np.tile(self._settings.get("u", 0.0) * np.eye(2), (len(index), 1, 1)),
            heights=anchors[:, 2] - self.height,
            starts=np.append(0, counts.cumsum()),
            values=values,
        )
        estimate = locate(ranges, self._assumptions, self.method, _OPTIONS)
        return estimate._replace(anchors=None, anchor_samples=None, anchor_weights=None)

    @cached_property
    def _settings(self) -> dict:
        return self.site.scenario_settings() if self.site else {}

    @cached_property
    def _assumptions(self) -> Assumptions:
        return Assumptions(
            Channel(**{key: self._settings[key] for key in self._settings.keys() & Channel.model_fields})
        )
