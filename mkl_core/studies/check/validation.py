"""What a journal asks of an external validation: whether the risks or estimates are right, and worth acting on."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import stats

from mkl_core.arrays import Array
from mkl_core.lazy import cached_property
from mkl_core.stats import calibration_line
from mkl_core.stats.calibration_line import reach
from mkl_core.stats.net_benefit import decision_curve
from mkl_core.studies.calibration.performance import Figures, Scored
from mkl_core.studies.check.truth import Truth

_LARGE_SLOPE = 2
_LEAST_SPREAD = 0.05


@dataclass(frozen=True, eq=False)
class Validation:
    """One class's risks or, where ``name`` is None, a quantity's estimates."""

    name: str | None
    actual: Array = field(repr=False)
    given: Array = field(repr=False)
    units: Array = field(repr=False)
    weights: Array = field(repr=False)
    case_control: bool = False

    @cached_property
    def figures(self) -> Figures:
        rows = self.actual, self.given, self.units, self.weights
        if self.name is None:
            return calibration_line.of_estimates(*rows)
        if not (self.case_control and 0 < self.actual.mean() < 1):
            return calibration_line.of_risks(*rows)
        return calibration_line.of_risks(*rows, self.weights[self.actual].mean() / self.weights[~self.actual].mean())

    @cached_property
    def decision_curve(self) -> pd.DataFrame:
        return decision_curve(self.actual, self.given, self.units, self.weights)

    @property
    def useful(self) -> tuple[float, float] | None:
        """The longest run of thresholds at which the model is shown to beat treating all, and treating none."""
        curve = self.decision_curve
        runs = curve["threshold"][curve["better"]].groupby((~curve["better"]).cumsum())
        longest = max((run for _, run in runs), key=len, default=None)
        return None if longest is None else (float(longest.min()), float(longest.max()))

    def slope_is_off(self, n_training: int, budget: float) -> bool:
        """Beyond the sampling error of these rows and of training, and by a factor of two. Risks that hardly vary
        can have any slope, and do no harm by it.
        """
        slope = self.figures["slope"]
        error = (slope.high - slope.value) / reach(self.units) * np.sqrt(1 + slope.n_units / n_training)
        large = not 1 / _LARGE_SLOPE < slope.value < _LARGE_SLOPE
        spread = self.given.std() * max(slope.value, 1) >= _LEAST_SPREAD
        return bool(large and spread and abs(slope.value - 1) > stats.norm.isf(budget / 2) * error)


def validations(scored: Scored, truth: Truth, units: Array) -> dict[str | None, Validation]:
    """For each class, or under None for a quantity. A classifier that gives no risks has none."""
    weights = np.ones(len(units)) if truth.weights is None else truth.weights
    if not scored.by_class:
        return {None: Validation(None, truth.values, scored.scores, units, weights)}
    return {
        name: Validation(name, truth.values == code, scored.scores[:, code], units, weights, bool(truth.prevalence))
        for code, name in enumerate(scored.by_class if scored.gives_risks else ())
    }
