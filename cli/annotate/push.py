from __future__ import annotations

from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

from qads.cli import options
from qads.cli.annotate import shared
from qads.cli.inputs import reads_records
from qads.cli.llm import Llm, is_llm, llm_options
from qads.cli.terminal import note, plain

if TYPE_CHECKING:
    from collections.abc import Iterable

    from qads.annotate.campaign.plan import Predict
    from qads.dataset import Corpus
    from qads.schemas import Record


@click.command("push")
@shared.project
@shared.overlap
@click.option("--overlap-share", type=float, default=1.0, metavar="SHARE", help="Overlap only this share, as in 0.2.")
@click.option("--sample", type=click.IntRange(1), metavar="N", help="Push N of the records not yet pushed.")
@click.option(
    "--select", type=click.Choice(["random", "uncertain"]), default="random", help="How to sample. [default: random]"
)
@click.option("--model", metavar="NAME|DIR", help="Whose uncertainty to select by. [default: as in --suggest, or IN]")
@click.option("--suggest", metavar="NAME|DIR", help="Pre-fill with this model or llm:NAME, and refresh waiting tasks.")
@click.option("--suggest-overlapping", is_flag=True, help="Pre-fill tasks that overlap too, which inflates agreement.")
@click.option("--review", is_flag=True, help="Send only disputed or audited records, to a project for a reviewer.")
@click.option("--again", is_flag=True, help="With --review: send records that have been reviewed before, too.")
@click.option("--practice", is_flag=True, help="Everyone labels these first, and is then shown their gold.")
@click.option("--gold", is_flag=True, help="Mix these unseen into everyone's queue, to measure accuracy on their gold.")
@click.option(
    "--gold-every", type=click.IntRange(1), default=10, metavar="N", help="One for about N other tasks. [default: 10]"
)
@click.option("--compare", metavar="A,B,C", help="Have these segmenters' segments of each post rated blind.")
@shared.language
@options.seed
@reads_records()
@llm_options()
def command(
    records: Corpus, model: str | None, suggest: str | None, compare: str | None, llm: Llm, **settings: Any
) -> None:
    """Send sessions or posts to be labelled, reviewed or rated.

    What the project has already is not sent again, so a push that was interrupted is finished by repeating it.

    \b
    Example:
      qads annotate push chats.jsonl --sample 200 --overlap 3 --overlap-share 0.2 --suggest fast
      qads annotate push checked.jsonl --practice --sample 3
    """
    from qads.annotate.campaign.push import push

    if model and (settings["select"] != "uncertain" or suggest not in (None, model)):
        raise click.UsageError("--model goes with --select uncertain, and names the same model as --suggest if both")
    if settings["select"] == "uncertain" and is_llm(model or suggest):
        raise click.UsageError("a language model gives no confidence to select by; sample at random, or use fast")
    compared = [name.strip() for name in (compare or "").replace("，", ",").split(",") if name.strip()]
    llm.check([suggest, *compared])
    segmenters = None if compare is None else _segmenters(compared, llm)
    predict = _predictor(model or suggest, llm)
    result = push(
        records, suggest=bool(suggest), predict=predict, compare=segmenters, dry_run=llm.is_preview, **settings
    )
    if llm.is_preview:
        return
    if result.link is None:
        note("Nothing to review: no record is disputed or marked." if settings["review"] else "Nothing to push.")
        return
    shared.tell_pushed(result)
    stock_form = result.link.endswith("/data")
    if settings["review"] and not stock_form:
        note("Reviews are for reviewers and leads; `qads annotate accounts EMAIL --role reviewer` makes a reviewer.")
    note('To label them, open this page and press "Label All Tasks":' if stock_form else "To label them, open:")
    click.echo(plain(result.link))


def _segmenters(names: list[str], llm: Llm) -> dict[str, Predict]:
    from qads.baselines.predictions import predict

    return {name: partial(predict, model=model) for name, model in zip(names, llm.load(names, takes="posts"))}


def _predictor(name: str | None, llm: Llm) -> Predict:
    """With no name: the predictions that the records have, or else those of the bundled model for their kind."""
    from qads.baselines.predictions import predict
    from qads.baselines.registry import load_model
    from qads.schemas import Session

    [named] = llm.load([name]) if name else [None]  # A wrong name is told before anything is made on the server.

    def predicted(records: Iterable[Record]) -> Iterable[Record]:
        rest = iter(records)
        if (first := next(rest, None)) is None:
            return []
        if not name and first.prediction:
            return chain([first], rest)
        model = named or load_model("fast" if isinstance(first, Session) else "segmenter")
        if isinstance(first, Session) and model.takes == "posts":
            raise click.UsageError(f"{model.name} is a segmenter, and these are sessions; name a matcher, such as fast")
        return predict(chain([first], rest), model)

    return predicted
