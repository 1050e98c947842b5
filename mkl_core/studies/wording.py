"""How a result gets its sentence, though studies hold no words: presentation/findings registers them here."""

from functools import singledispatch

from mkl_core.display import Displayed


@singledispatch
def finding_of(result: object) -> str:
    raise NotImplementedError(f"No finding is written for a {type(result).__name__}.")


class Worded(Displayed):
    @property
    def finding(self) -> str:
        """The result in a sentence or two."""
        return finding_of(self)
