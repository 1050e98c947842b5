"""Shares as whole cases in a hundred or, where that would make a rare mistake look common, in a thousand."""

from dataclasses import dataclass

SMALL = 0.0095
"""A smaller share is told in a thousand, and drawn as part of a figure."""


@dataclass(frozen=True)
class Base:
    """One for all the shares that are compared on a slide."""

    cases: int

    @classmethod
    def of(cls, *shares: float) -> "Base":
        return cls(1_000 if any(0 < share < SMALL for share in shares) else 100)

    def count(self, share: float) -> int:
        """Nothing short of all is rounded up to all."""
        return min(round(self.cases * share), self.cases - (share < 1))

    def number(self, share: float) -> str:
        return "under 1" if share and not self.count(share) else f"{self.count(share):,}"

    def rate(self, share: float) -> str:
        return f"{self.number(share)} in {self}"

    def allowance(self, share: float) -> str:
        return f"{self.cases * share:.3g}"

    def __str__(self) -> str:
        return f"{self.cases:,}"


HUNDRED = Base(100)


def rate(share: float) -> str:
    """Such as "19 in 100" or "4 in 1,000"."""
    return Base.of(share).rate(share)


def how_often(share: float) -> str:
    if share in (0, 1):
        return "every time" if share else "not once"
    number = "over 99" if share > 1 - SMALL else HUNDRED.number(share)
    return f"{number} {'time' if number.split()[-1] == '1' else 'times'} in 100"
