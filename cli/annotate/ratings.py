import click

from qads.cli import options
from qads.cli.terminal import print_report


@click.command("ratings")
@click.option("--project", metavar="NAME", help='The blind rating. [default: the only one, or "qads ratings"]')
@options.as_json
@options.html
def command(project: str | None, as_json: bool, html: str | None) -> None:
    """Report on a blind rating: each model's scores, and the raters' agreement.

    \b
    Example:
      qads annotate push posts.jsonl --compare segmenter,cps,nss --sample 50 --overlap 2
      qads annotate ratings
    """
    from qads.annotate.campaign.blind_rating import blind_ratings

    report = blind_ratings(project=project)
    if html:
        from qads.exports.html.pages import write_report_page

        write_report_page(report, "Blind rating", html)
    print_report(report, as_json)
