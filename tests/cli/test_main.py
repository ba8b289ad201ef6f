import subprocess
import sys
from importlib import import_module

import click
import pytest

from qads.cli.main import COMMANDS, main


def leaves(group=main, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield from leaves(command, (*path, name)) if isinstance(command, click.Group) else [(*path, name)]


@pytest.mark.parametrize("command", list(leaves()), ids=" ".join)
def test_each_help_has_an_example(qads, command):
    assert f"qads {' '.join(command)}" in qads(*command, "--help").stdout.partition("Example")[2]


def test_help_lists_every_command_and_imports_nothing_heavy():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "qads.cli", "--help"], capture_output=True, text=True
    )
    assert all(f"\n  {name} " in run.stdout for name in COMMANDS)
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert not imported & {"numpy", "pandas", "pydantic", "rich", "sklearn", "label_studio_sdk"}


@pytest.mark.parametrize("package", ["schemas", "dataset", "baselines", "annotate", "exports"])
def test_every_public_name_is_there_and_described(package):
    module = import_module(f"qads.{package}")
    for name in module.__all__:
        assert name == "Record" or getattr(module, name).__doc__, name


def test_many_warnings_of_a_kind_are_counted(qads):
    stderr = qads("import", "-", "--skip-invalid", input='{"id": "s"}\n' * 25).stderr
    assert stderr.count("Warning: skipped") == 10
    assert "15 more of the same kind" in stderr
    assert "Skipped 25 invalid records" in stderr
