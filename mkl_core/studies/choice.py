"""One choice, declared once. The settings file, the URL, the options and the cache keys all follow from this."""

from dataclasses import dataclass
from typing import Any

from mkl_core.studies.kinds import ValueType

DATA = "Data"
KERNELS = "Kernels"
SOURCES = "Sources"
SPARSE = "Sparse MKL"
SPARSITY = "Sparsity"
MARGIN = "Margin MKL"
PREDICTOR = "Predictor"
COSTS = "Costs"
RESAMPLING = "Resampling"


@dataclass(frozen=True)
class Choice:
    """A value's default, kind and range, and where it belongs.

    Attributes
    ----------
    default
        None makes the choice optional.
    topic : str
        A study may depend on a whole topic, and then on any choice that is added to it.
    flags : tuple of str
        Its command-line option, if that is not simply its name.
    follows : tuple of str
        Choices or topics whose change makes its value meaningless, so that the dashboard resets it.
    """

    default: Any
    kind: ValueType
    topic: str = ""
    help: str = ""
    flags: tuple[str, ...] = ()
    follows: tuple[str, ...] = ()

    def check(self, name: str, value: Any) -> Any:
        return None if self._unset(value) else self.kind.check(name, value)

    def to_json(self, value: Any) -> Any:
        return None if self._unset(value) else self.kind.to_json(value)

    def from_json(self, value: Any) -> Any:
        return None if self._unset(value) else self.kind.from_json(value)

    def to_text(self, value: Any) -> str:
        return "" if self._unset(value) else self.kind.to_text(value)

    def from_text(self, name: str, text: str) -> Any:
        return None if self._unset(text or None) else self.check(name, self.kind.from_text(text))

    def _unset(self, value: Any) -> bool:
        return value is None and self.default is None
