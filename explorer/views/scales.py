"""The settings that have controls, and sliders’ ranges that suit the scene's scale."""

import math
from dataclasses import dataclass

import numpy as np

from engine import Scenario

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


def scales(scene: Scenario) -> dict[str, Scale]:
    size = float(np.ptp(np.vstack([scene.layout.anchors, [scene.target.x, scene.target.y]]), axis=0).max())

    def fitted(key: str, label: str, high: float, from_zero: bool = False) -> Scale:
        top = _round_up(high)
        step = _round_up(top / 250, (1, 2, 5, 10))
        return Scale(key, label, 0 if from_zero else step, top, step)

    return {
        scale.key: scale
        for scale in [
            fitted("u", "Anchor uncertainty u (m²)", max(scene.los_std**2 / 2, (size / 200) ** 2, 2 * scene.u), True),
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


def value_of(scene: Scenario, key: str) -> float:
    return float(f"{math.sqrt(scene.target.variance):.6g}") if key == "prior_std" else getattr(scene, key)


def change_for(key: str, value: float) -> dict[str, float]:
    """The scenario keys that a slider sets."""
    return {"target.variance": value * abs(value)} if key == "prior_std" else {key: value}


def _round_up(value: float, leads: tuple[int, ...] = (1, 2, 3, 4, 5, 6, 8, 10)) -> float:
    decade = math.floor(math.log10(value))
    return next(top for lead in leads if (top := float(f"{lead}e{decade}")) >= value * (1 - 1e-9))
