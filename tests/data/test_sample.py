import numpy as np
import pandas as pd

from mkl_core.data.sample import Sample
from mkl_core.outcomes import Quantity


class Recorder:
    def fit(self, X, y, groups, **options):
        return X, y, groups, options


def test_a_subset_keeps_each_row_with_its_label_group_and_weight():
    rows = np.arange(10)
    whole = Sample(pd.DataFrame({"a": rows, "b": -rows}), Quantity(2.0 * rows), rows // 3, weights=rows + 0.5)
    X, y, groups, options = whole.on(np.array([9, 4, 3]), ["a"]).fit(Recorder())
    assert X.to_dict("list") == {"a": [9, 4, 3]}
    assert (y.tolist(), groups.tolist()) == ([18, 8, 6], [3, 1, 1])
    assert options["sample_weight"].tolist() == [9.5, 4.5, 3.5]
    assert whole.on(rows >= 5).units.tolist() == [0, 1, 1, 1, 2]


def test_without_groups_or_weights_every_row_stands_alone():
    part = Sample(pd.DataFrame({"a": range(5)}), Quantity(np.arange(5.0))).on(np.array([4, 2]))
    assert part.units.tolist() == [0, 1]
    assert part.fit(Recorder())[2:] == (None, {})
