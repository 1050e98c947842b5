"""The kernel for free text."""

from dataclasses import dataclass
from typing import ClassVar

from mkl_core.kernels.families.linear import Linear


@dataclass(frozen=True)
class Text(Linear):
    """The linear kernel on a free-text column's TF-IDF vectors. The vocabulary is learned inside each fit.

    It has no parameters. With no columns named, it reads every column that does not hold numbers.

    Examples
    --------
    >>> import pandas as pd
    >>> import mkl_core as mkl
    >>> notes = pd.DataFrame({"note": ["dry cough", "wet cough", "sore knee", "stiff knee"] * 5})
    >>> clinic = ["chest", "chest", "joints", "joints"] * 5
    >>> model = mkl.SparseMKLClassifier(mkl.on_each(mkl.Text(), columns=["note"]), epsilon=0.01).fit(notes, clinic)
    >>> model.predict(pd.DataFrame({"note": ["a bad cough"]})).tolist()
    ['chest']
    """

    reads: ClassVar[str] = "text"
