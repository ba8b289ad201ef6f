"""A program written against a release keeps working: no public name, parameter, command or flag may go.

`released/COMMIT.json` is the output of `python -m tests.test_public_surface` at that release, and is never edited.
"""

import inspect
import json
from importlib import import_module
from pathlib import Path

import click
import pytest

from qads.cli.main import main

PACKAGES = ["schemas", "dataset", "baselines", "annotate", "exports"]
RELEASES = sorted(Path(__file__).with_name("released").glob("*.json"))
# The attributes that docs/api.md names, besides the fields of the records.
METHODS = {
    "Session": ["texts", "roles", "complete_gold", "faults"],
    "Post": ["texts", "complete_gold", "faults"],
    "Model": ["save", "has_learned"],
    "Studio": ["invite"],
}


def parameters(function):
    """By name: `position` if it can be passed by position, and whether it is `required`."""
    try:
        listed = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # An exception class, a property or a union.
        return {}
    return {
        parameter.name: {"required": parameter.default is parameter.empty and parameter.kind != parameter.VAR_KEYWORD}
        | ({"position": position} if parameter.kind == parameter.POSITIONAL_OR_KEYWORD else {})
        for position, parameter in enumerate(listed)
    }


def library():
    for package in PACKAGES:
        module = import_module(f"qads.{package}")
        for name in module.__all__:
            value = getattr(module, name)
            # Users are given these two, and never construct them.
            yield f"qads.{package}.{name}", {} if name in ("Corpus", "Model") else parameters(value)
            for method in METHODS.get(name, []):
                yield f"qads.{package}.{name}.{method}", parameters(getattr(value, method))


def commands(command=main, path="qads"):
    flags = {}
    for position, argument in enumerate(each for each in command.params if isinstance(each, click.Argument)):
        flags[f"argument {position}"] = {"required": argument.required, "values": argument.nargs}
    for option in (each for each in command.params if isinstance(each, click.Option)):
        for flag in option.opts + option.secondary_opts:
            flags[flag] = {"required": option.required, "values": 0 if option.is_flag else option.nargs}
            flags |= {f"{flag} {choice}": {"required": False} for choice in getattr(option.type, "choices", [])}
    yield path, flags
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{path} {name}")


def surface():
    return dict([*library(), *commands()])


def breaks(released, now):
    for name, old in released.items():
        if (new := now.get(name)) is None:
            yield f"{name} is gone"
            continue
        for key in old.keys() | new.keys():
            if key not in new:
                yield f"{name}: {key} is gone"
            elif new[key]["required"] and not old.get(key, {}).get("required"):
                yield f"{name}: {key} is now required"
            elif any(new[key].get(fact) != value for fact, value in old.get(key, {}).items() if fact != "required"):
                yield f"{name}: {key} is passed differently"


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_nothing_released_is_gone(release):
    assert list(breaks(json.loads(release.read_bytes()), surface())) == []


@pytest.mark.parametrize(
    ("changed", "faults"),
    [
        (lambda a, b=1, c=2: None, []),
        (lambda a: None, ["f: b is gone"]),
        (lambda a, b: None, ["f: b is now required"]),
        (lambda a, *, b=1: None, ["f: b is passed differently"]),
    ],
)
def test_only_a_change_that_would_break_a_caller_counts(changed, faults):
    assert list(breaks({"f": parameters(lambda a, b=1: None)}, {"f": parameters(changed)})) == faults


if __name__ == "__main__":
    print("{\n" + ",\n".join(f"{json.dumps(name)}: {json.dumps(facts)}" for name, facts in surface().items()) + "\n}")
