import numpy as np
import pytest
from sklearn.isotonic import IsotonicRegression

from mkl_core.conformal.venn_abers import venn_abers


@pytest.mark.parametrize("seed", range(12))
def test_the_range_is_that_of_an_isotonic_refit_with_the_new_row(seed):
    generator = np.random.default_rng(seed)
    scores = generator.normal(size=[1, 5, 40, 90][seed % 4]).round(seed % 3)
    hits = generator.normal(size=len(scores)) < scores * (seed % 5 - 1) - 9 * (seed == 7)
    new = np.concatenate([scores[:8], generator.normal(size=8), [-9, 9]])
    refits = [
        [IsotonicRegression().fit_transform(np.append(scores, score), np.append(hits, hit))[-1] for hit in (0.0, 1.0)]
        for score in new
    ]
    np.testing.assert_allclose(venn_abers(scores, hits, new), refits, atol=1e-12)
