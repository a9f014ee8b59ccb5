"""Robust regression and its bootstraps (Vlaski, Muma and Zoubir: the RSPB paper)."""

from engine.robust.bootstraps import BOOTSTRAPS, Replicates, bootstrap
from engine.robust.regression import Fit, mm_regression, s_regression, tau_regression

__all__ = ["BOOTSTRAPS", "Fit", "Replicates", "bootstrap", "mm_regression", "s_regression", "tau_regression"]
