"""The `qads` command. Only here does an error become a message and an exit status."""

import atexit
import gc
import logging
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from qads.cli.streams import exiting_on_signals, standard_streams
from qads.cli.terminal import Warnings, note, plain
from qads.dataset.parallel.memory import tune_memory
from qads.schemas.errors import QadsError, UsageError

# In the order of the work. Each is `command` in the module named, which imports nothing heavy until it runs.
COMMANDS = {
    "demo": "demo",
    "scrape": "scrape",
    "import": "import_",
    "clean": "clean",
    "stats": "stats",
    "show": "show",
    "annotate": "annotate",
    "kappa": "kappa",
    "adjudicate": "adjudicate",
    "audit": "audit",
    "split": "split",
    "build-pairs": "build_pairs",
    "build": "build",
    "export": "export",
    "train": "train",
    "match": "match",
    "segment": "segment",
    "evaluate": "evaluate",
    "faq": "faq",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"qads.cli.{COMMANDS[cmd_name]}").command if cmd_name in COMMANDS else None

    def main(self, *arguments: Any, **options: Any) -> Any:
        with standard_streams(), exiting_on_signals():
            try:
                return super().main(*arguments, **options)
            except OSError as error:  # The library names those that it expects. This is for all others.
                place = f"{error.filename}: " if error.filename else ""
                note(f"Error: {place}{error.strerror or error}")
                sys.exit(1)

    def make_context(self, *arguments: Any, **options: Any) -> click.Context:
        with suppress(BrokenPipeError):  # As with `--help | head`.
            return super().make_context(*arguments, **options)
        sys.exit(0)

    def invoke(self, ctx: click.Context) -> Any:
        tune_memory()
        atexit.register(gc.freeze)  # Nothing is worth collecting at exit.
        warnings = Warnings()
        logging.getLogger("qads").addHandler(warnings)
        try:
            return super().invoke(ctx)
        except UsageError as error:
            raise click.UsageError(plain(str(error))) from None
        except QadsError as error:
            raise click.ClickException(plain(str(error))) from None
        except MemoryError:
            raise click.ClickException("out of memory; split the input, or convert it to JSON Lines") from None
        except BrokenPipeError:  # The reader has what it wanted, as with `| head`.
            return None
        finally:
            logging.getLogger("qads").removeHandler(warnings)
            warnings.close()


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="qads", prog_name="qads")
def main() -> None:
    """Turn raw conversations into question-answer datasets.

    Start with `qads demo`. The help of each command has an example.
    """
