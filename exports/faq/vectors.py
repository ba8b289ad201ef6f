"""Texts as unit vectors, so that a dot product is their cosine similarity."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction import FeatureHasher
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms

from qads.dataset.arrays import Floats32
from qads.dataset.io.progress import tracked
from qads.exports.faq.words import terms
from qads.schemas.errors import UsageError, require_extra

_HASHER = FeatureHasher(2**20, alternate_sign=False, dtype=np.float32)
_BIGRAM_WEIGHT = 0.4
_SMOOTHING = 1.5
_READ_CHARACTERS = 300
# An answer is evidence only by terms that most answers lack, and only if it has a few of them.
_COMMON_SHARE, _COMMON_COUNT = 0.15, 20
_MIN_ANSWER_TERMS = 4
_ENCODER_BATCH, _ENCODER_TOKENS = 64, 128
_TERMS_SHARE, _DENSE_TERMS = 0.35, 640


def _term_weights(texts: Iterable[str]) -> csr_matrix:
    """Without IDF: the rare words of a question are mostly what sets it apart from its own paraphrases."""
    weights = (
        {term: _BIGRAM_WEIGHT if " " in term else 1 for term in terms(text[:_READ_CHARACTERS])} for text in texts
    )
    return _HASHER.transform(weights)


def term_vectors(texts: Iterable[str]) -> csr_matrix:
    """The norm is smoothed, so that one word in common is not enough to merge two very short texts."""
    vectors = _term_weights(texts)
    vectors.data /= np.repeat(np.sqrt(row_norms(vectors, squared=True) + _SMOOTHING), np.diff(vectors.indptr))
    return vectors


def answer_vectors(answers: Iterable[str]) -> csr_matrix:
    """A row of zeros for an answer that says nothing of its question, such as "yes" or one that everybody gets."""
    vectors = _term_weights(answers)
    frequency = np.bincount(vectors.indices, minlength=vectors.shape[1])
    vectors.data[frequency[vectors.indices] > max(_COMMON_COUNT, _COMMON_SHARE * vectors.shape[0])] = 0
    vectors.eliminate_zeros()
    sizes = np.diff(vectors.indptr)
    vectors.data[np.repeat(sizes < _MIN_ANSWER_TERMS, sizes)] = 0
    vectors.eliminate_zeros()
    return normalize(vectors, copy=False)


def with_terms(embeddings: Floats32, texts: Iterable[str]) -> Floats32:
    """An encoder alone merges questions that differ in one telling word, so shared terms are part of the similarity."""
    sparse = term_vectors(texts)
    sign = np.where(sparse.indices // _DENSE_TERMS % 2, np.float32(-1), np.float32(1))  # So that collisions cancel out.
    shape = len(embeddings), _DENSE_TERMS
    dense = csr_matrix((sparse.data * sign, sparse.indices % _DENSE_TERMS, sparse.indptr), shape).toarray()
    return np.hstack([(1 - _TERMS_SHARE) ** 0.5 * embeddings, _TERMS_SHARE**0.5 * dense])


class SentenceEncoder:
    """A sentence-transformers model, by name or folder: the mean of its tokens' last hidden states."""

    def __init__(self, name: str) -> None:
        require_extra("neural", "transformers")
        from transformers import AutoModel, AutoTokenizer

        try:
            self._tokenizer = AutoTokenizer.from_pretrained(name)
            self._model = AutoModel.from_pretrained(name, use_safetensors=True).eval()
        except (OSError, ValueError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise UsageError(f"cannot load the encoder {name} ({reason}); give a model's name or folder") from None

    def __call__(self, texts: Sequence[str]) -> Floats32:
        import torch

        vectors = np.zeros((len(texts), self._model.config.hidden_size), np.float32)
        by_length = np.argsort([len(text) for text in texts], kind="stable")  # So that batches need little padding.
        starts = range(0, len(texts), _ENCODER_BATCH)
        for start in tracked(starts, "Encoding", len(starts)):
            rows = by_length[start : start + _ENCODER_BATCH]
            batch = self._tokenizer(
                [texts[row] for row in rows],
                padding=True,
                truncation=True,
                max_length=_ENCODER_TOKENS,
                return_tensors="pt",
            )
            with torch.inference_mode():
                states = self._model(**batch).last_hidden_state
                vectors[rows] = (states * batch["attention_mask"].unsqueeze(-1)).sum(1).numpy()
        return with_terms(normalize(vectors, copy=False), texts)
