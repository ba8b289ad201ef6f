from __future__ import annotations

import signal
import sys
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

from qads.cli import options
from qads.cli.inputs import reading_options, reads_records
from qads.cli.terminal import note, plain, print_report, several
from qads.schemas.errors import require_extra

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from qads.annotate.campaign.push import Predict, PushResult
    from qads.dataset import Corpus, ReadOptions
    from qads.dataset.language import Language
    from qads.schemas import Record

_project = click.option("--project", metavar="NAME", help='The project. [default: qads, or "qads posts" for posts]')
_overlap = click.option("--overlap", type=click.IntRange(1), default=1, metavar="N", help="Annotators for each task.")
_language = click.option(
    "--language", type=click.Choice(["zh", "en"]), help="Of the guidelines. [default: that of the text]"
)


@click.group("annotate")
def command() -> None:
    """Label sessions or posts in Label Studio.

    Commands talk to the server that `serve` runs, or to the one in LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY.

    \b
    Example:
      qads annotate serve chats.jsonl
      qads annotate pull --into chats.jsonl
    """


@command.command()
@_project
@_overlap
@_language
@click.option("--host", default="127.0.0.1", show_default=True, help="Address to listen on; 0.0.0.0 for a network.")
@click.option("--port", type=click.IntRange(1, 65535), default=8089, metavar="N", show_default=True, help="Port.")
@click.option("--public-url", metavar="URL", help="The address that annotators use, if there is a proxy in front.")
@reads_records(required=False)
def serve(
    records: Corpus | None,
    project: str | None,
    overlap: int,
    language: Language | None,
    host: str,
    port: int,
    public_url: str | None,
) -> None:
    """Run a local Label Studio, and load IN into it.

    Its accounts and work are kept between runs, in QADS_STUDIO_DIR if that is set. Ctrl-C stops it.

    \b
    Example:
      qads annotate serve chats.jsonl --overlap 3
    """
    from qads.annotate.campaign import push as pushing
    from qads.annotate.studio import server

    require_extra("studio", "label_studio")
    loaded = None if records is None else list(records)  # A fault in the file is better told before the long start.
    note("Starting Label Studio. The first start takes about a minute.")
    with _until_stopped(), server.serve(host=host, port=port, public_url=public_url) as running:
        account, link = running.credentials, None
        if loaded is not None:
            result = pushing.push(loaded, project=project, overlap=overlap, language=language, studio=running.studio)
            _tell(result)
            link = f"{result.link}?labeling=1"
        password = f", password {account.password}" if sys.stderr.isatty() else ""  # Never into a log.
        note(f"Log in as {account.email}{password}. The password is kept in {running.credentials_file}")
        note('Annotators sign up by `qads annotate invite`, open the project and press "Label All Tasks".')
        note("Ctrl-C stops the server. To start labelling yourself, open:")
        click.echo(link or account.public_url)
        running.wait()
    note("Stopped Label Studio. The work is kept for its next start.")


@command.command()
def invite() -> None:
    """Print a link with which annotators sign up.

    \b
    Example:
      qads annotate invite
    """
    from qads.annotate.studio.client import Studio

    link = Studio().invite()
    click.echo(plain(link))
    if "//127.0.0.1:" in link:
        note("This link works on this machine only. For a team, run `qads annotate serve --host 0.0.0.0`.")


@command.command()
@_project
@_overlap
@click.option("--overlap-share", type=float, default=1.0, metavar="SHARE", help="Overlap only this share, as in 0.2.")
@click.option("--sample", type=click.IntRange(1), metavar="N", help="Push N of the records not yet pushed.")
@click.option(
    "--select", type=click.Choice(["random", "uncertain"]), default="random", help="How to sample. [default: random]"
)
@click.option("--model", metavar="NAME|DIR", help="Whose uncertainty to select by. [default: as in --suggest, or IN]")
@click.option("--suggest", metavar="NAME|DIR", help="Pre-fill with this model, and refresh the unlabelled tasks.")
@click.option("--suggest-overlapping", is_flag=True, help="Pre-fill tasks that overlap too, which inflates agreement.")
@click.option("--review", is_flag=True, help="Send only disputed or audited records, to a project for a reviewer.")
@_language
@options.seed
@reads_records()
def push(records: Corpus, model: str | None, suggest: str | None, **settings: Any) -> None:
    """Send sessions or posts to be labelled.

    What the project has already is not sent again, so a push that was interrupted is finished by repeating it.

    \b
    Example:
      qads annotate push chats.jsonl --sample 200 --overlap 3 --overlap-share 0.2 --suggest fast
    """
    from qads.annotate.campaign import push as pushing

    if model and (settings["select"] != "uncertain" or suggest not in (None, model)):
        raise click.UsageError("--model goes with --select uncertain, and names the same model as --suggest if both")
    result = pushing.push(records, suggest=bool(suggest), predict=_predictor(model or suggest), **settings)
    if result.link is None:
        note("Nothing to review: no record is disputed or marked." if settings["review"] else "Nothing to push.")
    else:
        _tell(result)
        note('To label them, open this page and press "Label All Tasks":')
        click.echo(plain(result.link))


@command.command()
@_project
@options.as_json
@options.html
def status(project: str | None, as_json: bool, html: str | None) -> None:
    """Show progress, pace and flags for each annotator.

    \b
    Example:
      qads annotate status --json
    """
    from qads.annotate.campaign import status as workload

    report = workload.status(project=project)
    if html:
        from qads.exports.html.pages import write_report_page

        write_report_page(report, "Annotation progress", html)
    print_report(report, as_json)


@command.command()
@_project
@options.output
@click.option("--into", metavar="CORPUS", help="Merge into this corpus, which is rewritten unless -o is given.")
@reading_options
def pull(project: str | None, output: str | None, into: str | None, reading: ReadOptions) -> None:
    """Fetch the labellings, and reviews as gold.

    Labellings that OUT or CORPUS holds from an earlier pull are kept, even if the server has lost them.

    \b
    Example:
      qads annotate pull --into chats.jsonl
    """
    from qads.annotate.campaign import pull as pulling

    got = pulling.pull(output, project=project, into=into, options=reading)
    source = " and ".join(got.projects)
    records, labellings = several(got.records, "records"), several(got.labellings, "labellings")
    note(f"Pulled {records} from {source}: {labellings} of {got.labelled:,} of them.")
    if got.reviewed:
        note(f"{got.reviewed:,} are reviewed, and have that as gold.")
    if got.skipped or got.empty:
        note(f"Left out {got.skipped:,} skipped and {got.empty:,} empty annotations.")


@contextmanager
def _until_stopped() -> Iterator[None]:
    """Ctrl-C ends the block quietly. So do `kill` and a closed terminal, which would leave the server running."""
    signals = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
        signals.append(signal.SIGHUP)
    before = {each: signal.signal(each, signal.default_int_handler) for each in signals}
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


def _predictor(name: str | None) -> Predict:
    """With no name: the predictions that the records have, or else those of the bundled model for their kind."""
    from qads.baselines.predictions import predict
    from qads.baselines.registry import load_model
    from qads.schemas import Session

    load = cache(load_model)
    if name:
        load(name)  # A wrong name is told before anything is made on the server.

    def predicted(records: Iterable[Record]) -> Iterable[Record]:
        rest = iter(records)
        if (first := next(rest, None)) is None:
            return []
        if not name and first.prediction:
            return chain([first], rest)
        model = load(name or ("fast" if isinstance(first, Session) else "segmenter"))
        if isinstance(first, Session) and model.takes != "sessions":
            raise click.UsageError(f"{model.name} is a segmenter, and these are sessions; name a matcher, such as fast")
        return predict(chain([first], rest), model)

    return predicted


def _tell(result: PushResult) -> None:
    details = {
        f"{result.already_there:,} were there already": result.already_there,
        f"{result.overlapping:,} go to several annotators": result.overlapping,
        f"{result.suggested:,} are pre-filled": result.suggested,
        f"{result.refreshed:,} earlier tasks have new suggestions": result.refreshed,
        f"{result.raised:,} earlier tasks now go to more annotators": result.raised,
    }
    told = "".join(f"; {detail}" for detail, count in details.items() if count)
    added, tasks = several(result.added, result.kind), several(result.tasks, "tasks")
    note(f"Pushed {added} as {tasks} to project {result.project}{told}.")
