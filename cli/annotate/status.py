import click

from qads.cli import options
from qads.cli.annotate import shared
from qads.cli.terminal import print_report


@click.command("status")
@shared.project
@options.as_json
@options.html
def command(project: str | None, as_json: bool, html: str | None) -> None:
    """Show progress, and each annotator's pace, accuracy, flags and notes.

    \b
    Example:
      qads annotate status --json
    """
    from qads.annotate.campaign.status import status

    report = status(project=project)
    if html:
        from qads.exports.html.pages import write_report_page

        write_report_page(report, "Annotation progress", html)
    print_report(report, as_json)
