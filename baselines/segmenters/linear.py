"""Logistic regression that scikit-learn fits and numpy applies, so that stored weights outlive its versions."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, vstack

from qads.baselines.model import Arrays
from qads.dataset.arrays import Floats

_NEVER = -10.0


class Linear(NamedTuple):
    """Weights of dense features, of hashed n-grams (none, for some models), and the bias."""

    weights: Floats
    ngram_weights: Floats
    bias: float

    @classmethod
    def fit(
        cls, rows: Floats, labels: Sequence[bool] | NDArray[Any], *, C: float, ngrams: csr_array | None = None
    ) -> Self:
        """`C` is the inverse of the L2 penalty, as in scikit-learn."""
        from sklearn.linear_model import LogisticRegression
        from threadpoolctl import threadpool_limits

        ngrams = csr_array((len(rows), 0)) if ngrams is None else ngrams
        ngram_weights = np.zeros(ngrams.shape[1])
        if not len(rows):
            return cls(np.zeros(rows.shape[1]), ngram_weights, _NEVER)
        seen = np.unique(ngrams.indices)
        table = hstack([csr_array(rows), ngrams[:, seen]], format="csr")
        # An empty row of each class lets a few posts be learned from even if, say, none of them has a duplicate.
        table = vstack([table, csr_array((2, table.shape[1]))], format="csr")
        with threadpool_limits(1):
            fitted = LogisticRegression(C=C, max_iter=1_000).fit(
                table, [*labels, False, True], sample_weight=[1.0] * len(rows) + [0.1, 0.1]
            )
        weights, ngram_weights[seen] = np.split(fitted.coef_[0], [rows.shape[1]])
        return cls(weights, ngram_weights.astype(np.float16).astype(float), float(fitted.intercept_[0]))

    def logits(self, rows: Floats, ngrams: csr_array | None = None) -> Floats:
        return rows @ self.weights + self.bias + (0 if ngrams is None else ngrams @ self.ngram_weights)

    def arrays(self, name: str) -> Arrays:
        ngram_weights = self.ngram_weights.astype(np.float16)
        return {name: np.append(self.weights, self.bias), f"{name}_ngrams": ngram_weights}

    @classmethod
    def of_arrays(cls, arrays: Arrays, name: str) -> Self:
        return cls(arrays[name][:-1], arrays[f"{name}_ngrams"].astype(float), float(arrays[name][-1]))


def fit_scaler(rows: Floats) -> Floats:
    """The mean and the standard deviation of each column, for `standardise`."""
    if not len(rows):
        return np.stack([np.zeros(rows.shape[1]), np.ones(rows.shape[1])])
    return np.stack([rows.mean(axis=0), np.maximum(rows.std(axis=0), 0.05)])


def standardise(rows: Floats, scaler: Floats) -> Floats:
    return (rows - scaler[0]) / scaler[1]


def sigmoid(logits: Floats) -> Floats:
    """Rounded, so that the last bit of a sum, which differs between machines, decides nothing."""
    return np.round(1 / (1 + np.exp(-logits.clip(-30, 30))), 6)
