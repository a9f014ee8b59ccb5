"""The settings that have controls, and sliders’ ranges that suit the scene's scale."""

import math
import re
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from engine import InputError, Scenario
from explorer.views.editing import typed_number

MAIN = ("u", "nlos_ratio", "k", "particles", "prior_std")
CHANNEL = ("nlos_per", "los_std", "nlos_mean", "nlos_std", "channel_draw")
ESTIMATORS = ("particle_layout", "bootstrap", "replicates", "efficiency")
CHOICES = {
    "nlos_per": "Blocked per",
    "channel_draw": "True channel",
    "particle_layout": "VBL’s particles",
    "bootstrap": "Bootstrap",
}
SWITCHES = {"show_truth": "Show the truth", "show_circles": "Show range circles"}
_ROOTS = {  # lengths that the scenario holds as their squares
    "prior_std": ("target.variance", "How far from its handle the target is believed to be."),
    "tolerance": ("u", "How far an anchor may be from its planned spot: one standard deviation per axis, √u."),
}
CONTROLS = (*MAIN, *CHANNEL, *ESTIMATORS, *SWITCHES, "methods")


@dataclass(frozen=True)
class Scale:
    key: str
    label: str
    low: float
    high: float
    step: float

    @property
    def whole(self) -> bool:
        return self.key in ("k", "particles", "replicates")

    @property
    def power(self) -> int:
        """Counts and variances change most at their low end, so it gets more of the track."""
        return 2 if self.whole or self.key == "u" else 1

    def read(self, typed: str) -> float:
        thousands = self.whole and re.fullmatch(r"[1-9]\d?(,\d{3})+", typed.strip())
        try:
            value = float(typed.replace(",", "") if thousands else typed_number(typed) or "")
        except ValueError:
            raise InputError(f"{self.label}: type a number.") from None
        if self.key in _ROOTS and value < 0:
            raise InputError(f"{self.label} cannot be negative.")
        return value


def scales(scene: Scenario) -> dict[str, Scale]:
    size = float(np.ptp(np.vstack([scene.layout.anchors, [scene.target.x, scene.target.y]]), axis=0).max())

    def fitted(key: str, label: str, high: float, from_zero: bool = False) -> Scale:
        top = _round_up(high)
        step = _round_up(top / 250, (1, 2, 5, 10))
        return Scale(key, label, 0 if from_zero else step, top, step)

    most_u = max(scene.los_std**2 / 2, (size / 200) ** 2, 2 * scene.u)
    return {
        scale.key: scale
        for scale in [
            fitted("u", "Anchor uncertainty u (m²)", most_u, from_zero=True),
            fitted("tolerance", "Survey tolerance (m)", math.sqrt(most_u), from_zero=True),
            Scale("nlos_ratio", "NLOS ratio", 0, 0.95, 0.01),
            Scale("k", "Ranges per anchor K", 1, 200, 1),
            Scale("particles", "Particles Nₚ", 5, 1000, 1),
            fitted("prior_std", "Prior’s width σ (m)", max(size / 3, 2 * math.sqrt(scene.target.variance))),
            fitted("los_std", "Clear spread δ₁ (m)", 3 * scene.los_std),
            fitted("nlos_mean", "Blocked excess m̄₂ (m)", 2 * scene.nlos_mean),
            fitted("nlos_std", "Blocked spread δ₂ (m)", 1.5 * scene.nlos_std),
            Scale("efficiency", "MM efficiency", 0.5, 0.99, 0.01),
            Scale("replicates", "Bootstrap replicates", 20, 2000, 10),
        ]
    }


def help_for(key: str) -> str:
    return _ROOTS[key][1] if key in _ROOTS else Scenario.model_fields[key].description or ""


def value_of(scene: Scenario, key: str) -> float:
    return float(f"{math.sqrt(attrgetter(_ROOTS[key][0])(scene)):.6g}") if key in _ROOTS else getattr(scene, key)


def change_for(key: str, value: float) -> dict[str, float]:
    """The scenario keys that a slider sets."""
    return {_ROOTS[key][0]: float(f"{value * value:.12g}")} if key in _ROOTS else {key: value}


def _round_up(value: float, leads: tuple[int, ...] = (1, 2, 3, 4, 5, 6, 8, 10)) -> float:
    decade = math.floor(math.log10(value))
    return next(top for lead in leads if (top := float(f"{lead}e{decade}")) >= value * (1 - 1e-9))
