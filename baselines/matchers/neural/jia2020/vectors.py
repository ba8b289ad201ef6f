"""Skip-gram word vectors, which the paper's matchers read turns through. They are stored as word2vec text."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qads.baselines.matchers.neural.inputs import words_of
from qads.dataset.io.output import PathLike, output_folder
from qads.dataset.io.progress import progress
from qads.schemas.errors import DataError, require_extra
from qads.schemas.records import Record, Session

FILE = "vectors.txt"
MAX_WORDS = 200_000

_DIMENSIONS = 100
_TRAINING_WORDS = 10_000_000  # A small corpus is read many times, a large one five.
_SMALL_CORPUS = 10_000


class Vectors(NamedTuple):
    words: list[str]
    values: NDArray[np.float32]


def train_vectors(records: Iterable[Record], folder: PathLike, *, seed: int = 0) -> int:
    """Learn vectors from the text of any records, write `vectors.txt` in `folder`, and return how many there are."""
    words, values = learn_vectors(records, seed)
    with output_folder(folder) as draft, (draft / FILE).open("w", encoding="utf-8", newline="\n") as file:
        file.write(f"{len(words)} {values.shape[1]}\n")
        for word, row in zip(words, values.tolist()):
            file.write(f"{word} {' '.join(f'{value:.5f}' for value in row)}\n")
    return len(words)


def learn_vectors(records: Iterable[Record], seed: int) -> Vectors:
    require_extra("neural", "gensim")
    from gensim.models import Word2Vec
    from gensim.models.callbacks import CallbackAny2Vec
    from gensim.models.word2vec import LineSentence

    # The words wait on disk, so that a corpus of any size is read and cut only once.
    with TemporaryDirectory() as scratch:
        path, total = Path(scratch) / "words.txt", 0
        with path.open("w", encoding="utf-8") as file, progress("Cutting into words") as advance:
            for record in records:
                words = [word for text in _texts(record) for word in words_of(text)]
                file.write(" ".join(words) + "\n")
                total += len(words)
                advance(1)
        if not total:
            raise DataError("the records hold no words to learn vectors from")
        epochs = min(max(_TRAINING_WORDS // total, 5), 20)
        with progress("Learning word vectors", epochs) as advance:
            counter = CallbackAny2Vec()
            counter.on_epoch_end = lambda model: advance(1)
            model = Word2Vec(
                LineSentence(str(path)),
                vector_size=_DIMENSIONS,
                sg=1,
                min_count=2 if total > _SMALL_CORPUS else 1,
                max_final_vocab=MAX_WORDS,
                epochs=epochs,
                seed=seed,
                workers=1,  # With more, the same seed gives other vectors.
                callbacks=[counter],
            )
    return Vectors(model.wv.index_to_key, model.wv.vectors)


def read_vectors(source: PathLike) -> Vectors:
    """From a folder that `train_vectors` wrote or a word2vec text file, whose first `MAX_WORDS` words are kept."""
    path = Path(source) / FILE if Path(source).is_dir() else Path(source)
    advice = "give a folder from `qads train vectors`, or a word2vec text file in UTF-8"
    try:
        with path.open(encoding="utf-8-sig") as file:
            rows = dict(islice(_rows(file), MAX_WORDS))
    except OSError as error:
        raise DataError(f"cannot read the vectors in {path}: {error.strerror}; {advice}") from None
    except ValueError as error:
        raise DataError(f"{path}: {error}; {advice}") from None
    if not rows:
        raise DataError(f"{path} holds no vectors; {advice}")
    return Vectors(list(rows), np.stack(list(rows.values())))


def _rows(lines: Iterable[str]) -> Iterator[tuple[str, NDArray[np.float32]]]:
    size = 0
    for number, line in enumerate(lines, 1):
        word, *values = line.rstrip().split(" ")
        if not line.strip() or (number == 1 and len(values) == 1):  # The header, which GloVe's files leave out.
            continue
        size = size or len(values)
        try:
            row = np.array(values, np.float32)
        except ValueError:
            row = np.zeros(0, np.float32)
        if not size or len(row) != size or not np.isfinite(row).all():
            raise ValueError(f"line {number} is not a word and {size or 'its'} numbers")
        yield word, row


def _texts(record: Record) -> list[str]:
    return record.texts if isinstance(record, Session) or record.clauses else [record.title, record.description]
