import os
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import click

from qads.cli.terminal import plain, print_report


@click.command("demo")
@click.argument("folder", metavar="[DIR]", default="qads-demo")
def command(folder: str) -> None:
    """Build a dataset and a FAQ from the bundled sample.

    The sample is 30 invented dialogues in Chinese and English, each with three labellings that a model made.
    DIR is qads-demo unless given.

    \b
    Example:
      qads demo
    """
    from qads.exports.release.demo import SAMPLE, build_demo

    print_report(build_demo(folder), as_json=False)
    report, faq = Path(folder, "report.html"), Path(folder, "faq.html")
    click.echo(plain(f"Built the sample in {folder}. Open {report} to see the report, and {faq} to see its FAQ.\n"))
    install = "" if find_spec("label_studio") else ' (first, in the qads checkout:  pip install ".[studio]")'
    words = [_program(), "annotate", "serve", str(Path(folder, SAMPLE.name)), "--project", "demo"]
    click.echo(f"To label the sample yourself in Label Studio{install}:")
    click.echo(plain(f"  {subprocess.list2cmdline(words) if os.name == 'nt' else shlex.join(words)}"))


def _program() -> str:
    """After `make demo`, qads is in an environment that is not active, so its bare name would not be found."""
    return sys.argv[0] if Path(sys.argv[0]).stem == "qads" and not shutil.which("qads") else "qads"
