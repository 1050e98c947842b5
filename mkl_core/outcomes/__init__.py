"""What differs between predicting classes and predicting a quantity."""

from mkl_core.outcomes.base import Outcome
from mkl_core.outcomes.classes import Classes
from mkl_core.outcomes.quantity import Quantity

__all__ = ["Classes", "Outcome", "Quantity"]
