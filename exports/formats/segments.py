"""One row for each segment of a post, beside the post that it was cut from."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import orjson

from qads.dataset.io.output import PathLike, extension, output_file
from qads.dataset.labels.choice import LabelSources
from qads.dataset.labels.segments import segments_of
from qads.exports.formats.csv_file import write_csv_rows
from qads.exports.formats.registry import Tally
from qads.schemas.errors import DataError, UsageError
from qads.schemas.records import Post, Record


class SegmentRow(NamedTuple):
    post: str
    segment: int
    text: str
    question: str
    context: str
    title: str
    description: str
    source: str
    score: float | None


def write_segments(records: Iterable[Record], path: PathLike | None) -> Tally:
    tally = Tally()
    posts = _rows_by_post(records, tally)
    match extension(path or ""):
        case "" | ".jsonl":
            with output_file(path) as file:
                file.writelines(orjson.dumps(row._asdict()) + b"\n" for rows in posts for row in rows)
        case ".csv":
            write_csv_rows(SegmentRow._fields, (row for rows in posts for row in rows), path)
        case ".xlsx":
            from qads.exports.formats.xlsx import workbook

            with workbook(path) as book:
                wide = {"text", "question", "context", "title", "description"}
                book.add("segments", SegmentRow._fields, posts, wide=wide, numbers={"segment", "score"})
        case _:
            raise UsageError(f"cannot write segments to {path}; end its name in .csv, .xlsx or .jsonl")
    return tally


def _rows_by_post(records: Iterable[Record], tally: Tally) -> Iterator[list[SegmentRow]]:
    sources = LabelSources()
    for post in records:
        if not isinstance(post, Post):
            raise DataError(f"record {post.id} is a session, and --to segments takes posts; run `qads segment` first")
        if not (labelling := sources.choose(post)):
            continue
        predicted = labelling is post.prediction
        segments = post.segments if predicted and post.segments is not None else segments_of(post, labelling)
        tally.written["segments"] += len(segments)
        tally.dropped["posts without a question"] += not segments
        yield [
            SegmentRow(
                post=post.id,
                segment=number,
                text=segment.text,
                question=post.texts[segment.question],
                context="\n".join(post.texts[clause] for clause in segment.context),
                title=post.title,
                description=post.description,
                source="prediction" if predicted else "gold",
                score=labelling.scores[segment.question] if predicted and labelling.scores else None,
            )
            for number, segment in enumerate(segments, 1)
        ]
    sources.require_some("segments")
