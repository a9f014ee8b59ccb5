"""The one list of methods, which feeds the page, the commands and the sweeps."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pkgutil import resolve_name
from typing import get_args

import numpy as np

from engine.assumptions import Assumptions, Bootstrap, Options
from engine.errors import InputError
from engine.estimate import Estimate
from engine.noise import estimator_rng
from engine.ranges import Ranges
from engine.simulation import Labels


@dataclass(frozen=True)
class Plugin:
    """A user's file. Its text travels to workers, which may not share this machine's disk."""

    path: str
    code: str


@dataclass(frozen=True)
class Method:
    name: str
    label: str
    summary: str
    source: str | Callable[..., Estimate]  # the function, or "file:function" in this folder, imported on first use
    uses_prior: bool = False
    knows_labels: bool = False  # it takes the true `labels` as a fifth argument
    live: bool = True  # quick enough to follow a drag
    plugin: Plugin | None = None

    @cached_property
    def estimator(self) -> Callable[..., Estimate]:
        return resolve_name(f"engine.estimators.{self.source}") if isinstance(self.source, str) else self.source

    @property
    def advantage(self) -> str:
        """What it is told beyond the ranges, to be shown wherever methods are compared."""
        return "knows the labels" if self.knows_labels else "uses the prior" if self.uses_prior else ""


METHODS = {
    method.name: method
    for method in [
        Method("bayes", "Bayes", "Our estimator: the posterior, labels summed out.", "bayes:bayes", uses_prior=True),
        Method("vbl", "VBL", "Variational Bayesian localization, as in its paper.", "vbl:vbl", uses_prior=True),
        Method("em", "EM", "Maximum likelihood with soft NLOS labels.", "mixture:em"),
        Method("jmap-ml", "JMAP-ML", "Maximum likelihood with hard NLOS labels.", "mixture:jmap_ml"),
        Method("pso-perfect", "PSO perfect", "A particle swarm, told every label.", "pso:perfect", knows_labels=True),
        Method(
            "pso-imperfect", "PSO imperfect", "The same, with 5% of labels wrong.", "pso:imperfect", knows_labels=True
        ),
        Method("mm", "MM", "Robust MM regression on squared ranges, with bootstrap contours.", "regression:mm"),
        Method("tau", "τ", "Robust τ regression on squared ranges, with bootstrap contours.", "regression:tau"),
        Method("ls", "Least squares", "Nonlinear least squares, which trusts every range.", "least_squares:ls"),
        Method("mcmc", "MCMC", "The exact posterior, by sampling. Slow.", "mcmc:mcmc", uses_prior=True, live=False),
        Method("prior", "Prior only", "The prior's centre, ignoring the ranges.", "prior:prior", uses_prior=True),
    ]
}


def find_method(name: str) -> Method:
    if name in METHODS:
        return METHODS[name]
    if name in get_args(Bootstrap):
        raise InputError(f"{name} is a bootstrap: choose the method mm or tau, and set bootstrap={name}.")
    raise InputError(f"Unknown method {name!r}. Choose from: {', '.join(METHODS)}.")


def locate(
    ranges: Ranges,
    assumptions: Assumptions,
    method: str = "bayes",
    options: Options | None = None,
    rng: np.random.Generator | int | None = None,
    labels: Labels | None = None,
) -> Estimate:
    """Locate one fix. `rng` may be a seed. Only a method that declares `knows_labels` is handed `labels`."""
    chosen = find_method(method)
    if not isinstance(ranges, Ranges):
        raise InputError("ranges: pass Ranges.of(anchors, ranges), or the first of the pair that simulate returns.")
    if not isinstance(assumptions, Assumptions):
        raise InputError("assumptions: pass scene.assumptions, or Assumptions(channel, prior).")
    if options is not None and not isinstance(options, Options):
        raise InputError("options: pass an Options, such as Options(particles=200).")
    rng = estimator_rng() if rng is None else np.random.default_rng(rng)
    arguments = (ranges, assumptions, options or assumptions.default_options, rng)
    if not chosen.knows_labels:
        return chosen.estimator(*arguments)
    if labels is None:
        raise InputError(f"{method} is told which ranges are blocked: pass labels=truth.labels from a simulation.")
    return chosen.estimator(*arguments, labels)
