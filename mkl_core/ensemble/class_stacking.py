"""The weights of the exact blend's machines, on the training rows and with a new row under each candidate label."""

from dataclasses import dataclass

import numpy as np

from mkl_core.arrays import Array
from mkl_core.ensemble.stacking import class_weights, stack_weights
from mkl_core.lazy import cached_property
from mkl_core.models.inputs import signs

Moments = tuple[Array, Array, Array]  # of Z = [F; y]: Σ w·ZZᵀ, Σ w·Z for each output, and Σ w


@dataclass(frozen=True)
class ClassStacking:
    """Least squares of the labels' signs y on the machines' left-out outputs F.

    If ``balanced``, a rare class counts nearly as much as a common one. The machines lean to the common class, so
    each output then gets a free intercept, which the scores do without.
    """

    codes: Array
    n_classes: int
    row_weights: Array
    shrinkage: float
    balanced: bool

    def weights(self, left_out: Array) -> Array:
        """From ``left_out`` (machines, outputs, rows)."""
        return self._solved(_moments(np.concatenate([left_out, self._targets[None]]), self._worth), self._sizes.sum())

    def with_row(self, base: Array, slope: Array, labels: Array) -> Array:
        """The weights (labels, machines) for one new row, whose outputs are ``base + slope·y*`` under each label's y*.

        ``base`` is (machines, outputs, n + 1) and ``slope`` (machines, n + 1). The moments are polynomials in y*.
        Their terms are formed once and serve every label, since each y* is ±1.
        """
        candidates, last = signs(labels, self.n_classes).T, len(self.codes)
        base = np.concatenate([base, np.pad(self._targets, ((0, 0), (0, 1)))[None]])
        slope = np.vstack([slope, np.arange(last + 1) == last])
        worth = np.append(self._worth, 0.0 if self.balanced else 1.0)
        second, first, total = _moments(base, worth)
        mixed = np.einsum("lo,mok->lmk", candidates, base @ (slope * worth).T)
        second = second + candidates.shape[1] * ((slope * worth) @ slope.T) + mixed + mixed.swapaxes(1, 2)
        first, total = first + (slope @ worth)[:, None] * candidates[:, None], np.full(len(labels), total)
        if self.balanced:
            # The new row makes its class larger, so that the class's rows count a little less. No other row changes.
            for place, label in enumerate(labels):
                rows, own = np.append(self._rows_of[label], last), class_weights(self._sizes[label] + 1)
                values = base[..., rows] + slope[:, None, rows] * candidates[place, :, None]
                change = _moments(values, np.append(self.row_weights[rows[:-1]], 1) * own - worth[rows])
                for held, added in zip((second, first, total), change, strict=True):
                    held[place] += added
        return self._solved((second, first, total), self._sizes.sum() + 1)

    def outputs_for_two(self, base: Array, slope: Array, label: int) -> Array:
        """For two classes and one label, the outputs (new rows, n + 1) under each new row's weights by `with_row`.

        With one output it is quicker to form the machines' outputs under the label than to share terms between labels.
        """
        codes, count = np.append(self.codes, label), base.shape[1]
        worth = np.append(self.row_weights, 1.0)
        if self.balanced:
            worth *= class_weights(np.bincount(codes, worth, 2))[codes]
        roots, values = np.sqrt(worth), np.empty((count + 2, len(codes)))
        values[-2], values[-1] = signs(codes, 2)[0] * roots, roots  # the last row gives the sums
        products, join = np.empty((len(base), count + 2, count + 2)), np.add if label else np.subtract
        for row, product in enumerate(products):  # one row's values fit in the processor's cache
            np.multiply(join(base[row, :, 0], slope[row], out=values[:count]), roots, out=values[:count])
            np.matmul(values, values.T, out=product)
        moments = products[:, :-1, :-1], products[:, :-1, -1:], products[:, -1, -1]
        weights = self._solved(moments, self._sizes.sum() + 1)[:, None]
        return join(weights @ base[:, :, 0], weights @ slope)[:, 0]

    def _solved(self, moments: Moments, count: float) -> Array:
        second, first, total = moments
        if self.balanced:
            total = np.asarray(total)[..., None, None]
            second = (second - first @ first.swapaxes(-1, -2) / total) * (count / total)
        return stack_weights(second[..., :-1, :-1], second[..., :-1, -1], self.shrinkage)

    @cached_property
    def _targets(self) -> Array:
        return signs(self.codes, self.n_classes)

    @cached_property
    def _sizes(self) -> Array:
        return np.bincount(self.codes, self.row_weights, self.n_classes)

    @cached_property
    def _worth(self) -> Array:
        return self.row_weights * (class_weights(self._sizes)[self.codes] if self.balanced else 1)

    @cached_property
    def _rows_of(self) -> list[Array]:
        return [np.flatnonzero(self.codes == code) for code in range(self.n_classes)]


def _moments(values: Array, weights: Array) -> Moments:
    """``values`` is (machines + 1, outputs, rows). The ``weights`` may be negative."""
    weighted = values * weights
    return weighted.reshape(len(values), -1) @ values.reshape(len(values), -1).T, weighted.sum(axis=2), weights.sum()
