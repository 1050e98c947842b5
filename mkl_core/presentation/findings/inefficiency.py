"""How the price of a promise is told: as the share referred, or as the mean width."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mkl_core.phrases import figure, percent


@dataclass(frozen=True)
class Cost:
    heading: str
    subject: str
    lead_in: str
    written: Callable[[float], str]


def _width(width: float) -> str:
    return figure(width, 3) if np.isfinite(width) else "infinite"


REFERRALS = Cost("referred", "the share referred", "It referred", percent)
WIDTH = Cost("mean width", "the mean width", "Its mean width was", _width)


def cost_of(classifying: bool) -> Cost:
    return REFERRALS if classifying else WIDTH
