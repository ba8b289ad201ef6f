from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from qads.cli import options
from qads.cli.inputs import reads_records
from qads.cli.llm import Llm, llm_options
from qads.cli.terminal import note, several
from qads.schemas.errors import UsageError

if TYPE_CHECKING:
    from qads.baselines import Model
    from qads.dataset import Corpus, Workers
    from qads.schemas import Record


@click.command("segment")
@options.output
@click.option("--text", metavar="TEXT", help="Segment this text instead of IN.")
@click.option(
    "--model",
    default="segmenter",
    show_default=True,
    metavar="NAME|DIR",
    help="A segmenter's name or folder, or llm:NAME.",
)
@click.option("--gold-tags", is_flag=True, help="Take the tags and duplicates from gold instead of finding them.")
@click.option("--without", multiple=True, metavar="STAGE", help="Switch off a stage of cps or mqs; may be repeated.")
@options.runs_on_workers
@reads_records(required=False)
@llm_options()
def command(
    records: Corpus | None,
    output: str | None,
    text: str | None,
    model: str,
    gold_tags: bool,
    without: tuple[str, ...],
    workers: Workers,
    llm: Llm,
) -> None:
    """Split multi-sentence questions into short ones.

    Writes posts, each with `clauses`, `prediction` and `segments`: one for each thing asked, with the context that it
    needs. Of a session it takes the opening turn. The bundled models are segmenter, cps, mqs and nss.

    \b
    Example:
      qads segment posts.jsonl -o segmented.jsonl
      qads export segmented.jsonl --to segments -o segments.xlsx
      qads segment --text "My son is two. Can he eat nuts? Which vaccines are due?"
    """
    from qads.baselines.predictions import write_predictions

    if (records is None) == (text is None):
        raise UsageError("give either IN or --text")
    [segmenter] = llm.load([model], takes="posts", without=without)
    if llm.is_preview:
        llm.preview(records or [_post_of(text or "")], segmenter, gold_tags)
        return
    if records is None:
        if gold_tags:
            raise UsageError("--text has no gold to take tags from; leave out --gold-tags")
        _segment_text(text or "", segmenter, output)
        return
    counts = write_predictions(records, output, segmenter, use_gold=gold_tags, workers=workers)
    unlabelled = f" Wrote {counts.unlabelled:,} more with no prediction." if counts.unlabelled else ""
    note(f"Segmented {several(counts.written - counts.unlabelled, 'posts')} with {segmenter.name}.{unlabelled}")
    if counts.without_question:
        note(f"{several(counts.without_question, 'posts')} gave no segment, as no question was found.")


def _post_of(text: str) -> Record:
    from qads.schemas.parsing import parse_record

    return parse_record({"id": "text", "description": text}, "--text")


def _segment_text(text: str, model: Model[Any], output: str | None) -> None:
    from qads.baselines import predict
    from qads.dataset import write_records
    from qads.schemas import Post

    [post] = predict([_post_of(text)], model)
    write_records([post], output)
    assert isinstance(post, Post)
    lines = [f"{number}. {segment.text}" for number, segment in enumerate(post.segments or [], 1)]
    if post.prediction:
        note("\n".join(lines) or "Found no question in the text.")
