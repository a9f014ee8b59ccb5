"""The one list of methods, which feeds the page, the commands and the sweeps."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pkgutil import resolve_name

import numpy as np

from engine.assumptions import Assumptions, Options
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
    if name not in METHODS:
        raise InputError(f"Unknown method {name!r}. Choose from: {', '.join(METHODS)}.")
    return METHODS[name]


def locate(
    ranges: Ranges,
    assumptions: Assumptions,
    method: str = "bayes",
    options: Options | None = None,
    rng: np.random.Generator | None = None,
    labels: Labels | None = None,
) -> Estimate:
    """Locate one fix. Only a method that declares `knows_labels` is handed `labels`."""
    chosen = find_method(method)
    arguments = (ranges, assumptions, options or assumptions.default_options, rng or estimator_rng())
    if not chosen.knows_labels:
        return chosen.estimator(*arguments)
    if labels is None:
        raise InputError(f"{method} is told which ranges are blocked: pass labels=truth.labels from a simulation.")
    return chosen.estimator(*arguments, labels)
