"""The binary classifier of each step: the mean logit of a logistic regression and a multi-layer perceptron.

scikit-learn fits both and numpy applies them, so that stored weights outlive its versions.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from qads.baselines.model import Arrays
from qads.baselines.segmenters.linear import Linear, fit_scaler, sigmoid, standardise
from qads.dataset.arrays import Bools, Floats, Ints

_ROWS_FOR_MLP = 1_000
_HIDDEN_UNITS = 128
_SNAPSHOTS_PER_EPOCH = 3


class Ngrams(NamedTuple):
    """Hashed n-gram counts. Example i has row `rows[i]` of them, times `scale[i]`."""

    counts: csr_array
    rows: Ints
    scale: Floats


class Examples(NamedTuple):
    """The regression has a set of weights for each column of `groups`, such as English, and one for each `Ngrams`."""

    features: Floats
    groups: Floats
    ngrams: Sequence[Ngrams]


class Mlp(NamedTuple):
    """One hidden layer of ReLUs. The last row of each matrix is its bias."""

    hidden: Floats
    output: Floats

    @classmethod
    def fit(cls, rows: Floats, labels: Bools, epochs: int, seed: int) -> Self:
        """With stochastic weight averaging: the weights are the mean of snapshots from the second half of training."""
        from sklearn.neural_network import MLPClassifier
        from threadpoolctl import threadpool_limits

        random, rows, snapshots = np.random.RandomState(seed % 2**32), rows.astype(np.float32), []
        mlp = MLPClassifier((_HIDDEN_UNITS,), alpha=0.35, batch_size=128, learning_rate_init=0.003, random_state=random)
        with threadpool_limits(1):
            for _ in range(epochs):
                for part in np.array_split(random.permutation(len(rows)), _SNAPSHOTS_PER_EPOCH):
                    mlp.partial_fit(rows[part], labels[part], classes=[False, True])
                    snapshots.append([np.vstack(layer) for layer in zip(mlp.coefs_, mlp.intercepts_)])
        means = (np.mean(layer, axis=0) for layer in zip(*snapshots[len(snapshots) // 2 :]))
        return cls(*(layer.astype(np.float16).astype(float) for layer in means))

    def logits(self, rows: Floats) -> Floats:
        hidden = np.maximum(rows @ self.hidden[:-1] + self.hidden[-1], 0)
        return hidden @ self.output[:-1, 0] + self.output[-1, 0]


class Classifier(NamedTuple):
    scaler: Floats
    linear: Linear
    mlp: Mlp | None  # None where there were too few examples.

    @classmethod
    def fit(cls, posts: Sequence[Examples], labels: Bools, *, C: float, epochs: int, seed: int) -> Self:
        features, groups = np.vstack([post.features for post in posts]), np.vstack([post.groups for post in posts])
        scaler = fit_scaler(features)
        rows = standardise(features, scaler)
        blocks = zip(*(post.ngrams for post in posts))
        ngrams = hstack([_counts_of_examples(block) for block in blocks], format="csr")
        grouped = np.hstack([rows * group[:, None] for group in groups.T])
        enough = len(rows) >= _ROWS_FOR_MLP and 0 < labels.mean() < 1
        mlp = Mlp.fit(rows, labels, epochs, seed) if enough else None
        return cls(scaler, Linear.fit(grouped, labels, C=C, ngrams=ngrams), mlp)

    def probabilities(self, examples: Examples) -> Floats:
        rows = standardise(examples.features, self.scaler)
        by_group = rows @ self.linear.weights.reshape(-1, rows.shape[1]).T
        logits = (by_group * examples.groups).sum(axis=1) + self.linear.bias
        for ngrams, weights in zip(examples.ngrams, self.linear.ngram_weights.reshape(len(examples.ngrams), -1)):
            logits += (ngrams.counts @ weights)[ngrams.rows] * ngrams.scale
        return sigmoid((logits + self.mlp.logits(rows)) / 2 if self.mlp else logits)

    def arrays(self, name: str) -> Arrays:
        layers = self.mlp._asdict() if self.mlp else {}
        return {
            f"{name}_scaler": self.scaler,
            **self.linear.arrays(name),
            **{f"{name}_{layer}": weights.astype(np.float16) for layer, weights in layers.items()},
        }

    @classmethod
    def of_arrays(cls, arrays: Arrays, name: str) -> Self:
        has_mlp = f"{name}_hidden" in arrays
        mlp = Mlp(*(arrays[f"{name}_{layer}"].astype(float) for layer in Mlp._fields)) if has_mlp else None
        return cls(arrays[f"{name}_scaler"], Linear.of_arrays(arrays, name), mlp)


def _counts_of_examples(posts: Sequence[Ngrams]) -> csr_array:
    starts = np.cumsum([0, *(post.counts.shape[0] for post in posts)])
    rows = np.concatenate([post.rows + start for post, start in zip(posts, starts)])
    counts = vstack([post.counts for post in posts], format="csr")[rows]
    counts.data = counts.data * np.repeat(np.concatenate([post.scale for post in posts]), np.diff(counts.indptr))
    counts.eliminate_zeros()
    return counts
