"""What a panel costs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from mkl_core.data.dataset import Dataset
from mkl_core.lazy import cached_property
from mkl_core.studies.dataset import plain_columns
from mkl_core.studies.named_sources import sources_in
from mkl_core.studies.settings import Settings

USUAL_PRICE = 1.0


@dataclass(frozen=True)
class Prices:
    """``each`` has every measurement. One of the ``fees`` is paid once, for any of that source's ``columns``."""

    each: Mapping[str, float]
    fees: Mapping[str, float] = field(default_factory=dict)
    columns: Mapping[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, dataset: Dataset, settings: Settings) -> "Prices":
        """A name that is both a column's and a source's is the column's."""
        named = sources_in(dataset, settings).items()
        columns = {name: own for name, own in named if name in settings.prices and name not in dataset.roles}
        free = {*settings.adjust_for}.union(*columns.values())
        usable = plain_columns(dataset, settings)
        each = {name: settings.prices.get(name, 0.0 if name in free else USUAL_PRICE) for name in usable}
        return cls(each, {name: settings.prices[name] for name in columns}, columns)

    def sources_of(self, names: Iterable[str]) -> set[str]:
        """Those with a fee."""
        return {source for name in names for source in self._sources.get(name, ())}

    def total(self, names: Iterable[str], paid: Iterable[str] = ()) -> float:
        """Without the fees of the sources in ``paid``."""
        owed = self.sources_of(names := list(names)).difference(paid)
        return float(sum(self.each[name] for name in names) + sum(self.fees[source] for source in sorted(owed)))

    @cached_property
    def _sources(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for source, own in self.columns.items():
            for name in own:
                found.setdefault(name, []).append(source)
        return found
