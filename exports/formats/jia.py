"""The session file of Jia et al. (2020), and beside it the pair file that their trainer reads."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from qads.dataset.io.output import PathLike, output_file, written_together
from qads.dataset.io.spool import second_pass
from qads.dataset.labels.choice import LabelSources
from qads.dataset.labels.numbered_tags import numbered_tags
from qads.dataset.language import HAN, chinese_tokenizer
from qads.dataset.pairs.candidates import PairShape, PairTurns, pair_turns
from qads.dataset.readers.corpus import only_sessions, refuse_to_replace
from qads.exports.formats.registry import Tally
from qads.schemas.errors import UsageError
from qads.schemas.records import Record, Session
from qads.schemas.rules import candidate_pairs

_JOINED = re.compile(f"{HAN.pattern}(?={HAN.pattern})")
_SPACED = re.compile(f"{HAN.pattern} +(?={HAN.pattern})")
# Half the gaps between characters hold a space in text that is split into words, and a tenth at most in typed text.
_SPACED_SHARE = 0.25


def write_jia(
    records: Iterable[Record], path: PathLike | None, *, history: bool = True, max_distance: int | None = None
) -> Tally:
    """For `train.json`, the pairs go to `train-pairs.json`."""
    if path is None or path == "-":
        raise UsageError("--to jia writes two files; name the first with -o, as in -o train.json")
    target, shape, tally, sources = Path(path), PairShape(history, max_distance), Tally(), LabelSources()
    pair_file = re.sub(r"(\.\w+)?(\.gz)?$", r"-pairs\g<0>", target.name, count=1)
    refuse_to_replace(records, target.with_name(pair_file), "the pairs")
    with (
        second_pass(only_sessions(records, "--to jia"), _split_already) as (split, sessions),
        written_together(),
        _json_list(target, b'{"data":[', b"]}") as add_session,
        _json_list(target.with_name(pair_file), b"[", b"]") as add_pair,
    ):
        for number, session in enumerate(sessions, 1):
            texts = session.texts if split else list(map(_words, session.texts))
            item: dict[str, Any] = {"id": session.id, "sent": texts, "role": session.roles}
            tally.written["sessions"] += 1
            if labelling := sources.choose(session):
                # The paper's code reads one label a turn.
                item["label"] = numbered_tags(labelling.model_copy(update={"also_answers": []}))
                item |= {"also_answers": labelling.also_answers} if labelling.also_answers else {}
                for pair in _pairs(number, pair_turns(session, labelling, shape)._replace(texts=texts), shape):
                    add_pair(pair)
                    tally.written[f"pairs in {pair_file}"] += 1
            add_session(item)
    tally.dropped["unlabelled sessions from the pair file"] = sources.unlabelled
    sources.warn_of_predictions()
    return tally


def _split_already(sessions: Iterable[Session]) -> bool:
    """Judged on the whole corpus, since a short turn or session looks the same either way."""
    joined = spaced = 0
    for session in sessions:
        text = "\n".join(session.texts)
        joined += len(_JOINED.findall(text))
        spaced += len(_SPACED.findall(text))
    return spaced >= _SPACED_SHARE * (joined + spaced)


def _words(text: str) -> str:
    if not HAN.search(text):
        return text
    return " ".join(word for word in chinese_tokenizer().cut(text) if not word.isspace())


def _pairs(number: int, session: PairTurns, shape: PairShape) -> Iterator[dict[str, Any]]:
    """In the authors' order: by candidate, then by question."""
    roles, texts, links = session.roles, session.texts, set(session.links)
    reach = shape.reach
    for candidate, question in candidate_pairs(roles, [tag == "Q" for tag in session.tags]):
        if candidate - question > reach or session.tags[candidate] == "-":
            continue
        between = range(question + 1, candidate) if shape.history else ()
        yield {
            "sessionID": number,
            "sentence1ID": question,
            "sentence2ID": candidate,
            "sentence1": texts[question],
            "sentence2": texts[candidate],
            "distance": candidate - question,
            "gold_label": str((candidate, question) in links),
            "historyQ": [texts[turn] for turn in between if roles[turn] == roles[question]],
            "historyA": [texts[turn] for turn in between if roles[turn] != roles[question]],
        }


@contextmanager
def _json_list(path: Path, opening: bytes, closing: bytes) -> Iterator[Callable[[Any], None]]:
    """Escaped to ASCII, as the authors' session files are, so that it opens under any default encoding."""
    separator = b"\n"

    def add(item: Any) -> None:
        nonlocal separator
        file.write(separator + json.dumps(item).encode())
        separator = b",\n"

    with output_file(path) as file:
        file.write(opening)
        yield add
        file.write(b"\n" + closing + b"\n")
