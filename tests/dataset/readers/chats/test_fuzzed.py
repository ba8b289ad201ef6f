"""Whatever is done to an export, the two recipe readers give records or one of our errors."""

import json
import os
import random
from contextlib import suppress

import pytest

from qads.dataset.readers.chats.recipes import bundled_recipes
from qads.schemas.errors import DataError
from tests.dataset.readers.chats.test_exports import EXPORTS

ROUNDS = int(os.environ.get("QADS_FUZZ_ROUNDS", 12))
PIECES = [
    *'\n\r\t :：[]()<>-/.,"\\*0\u200e\x00²٣',
    "",
    "\n\n",
    "99",
    "9" * 30,
    " PM",
    "上午",
    "-->",
    "<v ",
    "&#0;",
    "Feb",
]
VALUES = [None, True, 0, -1, 1e300, float("nan"), 10**30, "", "x", "9" * 30, "\ud83d", [], [[]], [None], {}, {"a": 1}]
OPTIONS = [{}, {"skip_invalid": True, "gap": 0.01, "roles": {"*": "a"}}, {"columns": {"text": "a.1", "time": "text"}}]


def damaged(text, rng):
    for _ in range(rng.randint(1, 4)):
        start, other = rng.randrange(len(text) + 1), rng.randrange(len(text) + 1)
        piece = rng.choice([rng.choice(PIECES), text[other : other + 40]])
        text = text[:start] + piece + text[start + rng.choice([0, 0, 1, 2, 20]) :]
    return text


def changed(value, rng):
    if not isinstance(value, dict | list) or not value or rng.random() < 0.08:
        return damaged(value, rng) if isinstance(value, str) and rng.random() < 0.4 else rng.choice(VALUES)
    value = value.copy()
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.1:
        del value[key]
    else:
        value[key] = changed(value[key], rng)
    return value


def read_or_refused(chats, content, name, section, rng):
    named = {"format": rng.choice(list(bundled_recipes(section)))} if rng.random() < 0.25 else {}
    with suppress(DataError):
        records = chats(content, name, **rng.choice(OPTIONS), **named)
        assert len({record.id for record in records}) == len(records)


@pytest.mark.parametrize("name", sorted(path.name for path in EXPORTS.glob("*.[tv][xt]t")))
def test_damaged_logs(chats, name):
    rng, text = random.Random(name), (EXPORTS / name).read_text(encoding="utf-8")
    for _ in range(ROUNDS):
        read_or_refused(chats, damaged(text, rng), name, "lines", rng)


@pytest.mark.parametrize("name", sorted(path.name for path in EXPORTS.glob("*.json*")))
def test_json_with_other_values(chats, name):
    rng, text = random.Random(name), (EXPORTS / name).read_text(encoding="utf-8")
    has_lines = name.endswith(".jsonl") or name.startswith("zendesk")
    value = list(map(json.loads, text.splitlines())) if has_lines else json.loads(text)
    for _ in range(ROUNDS):
        read_or_refused(chats, json.dumps(changed(changed(value, rng), rng)), name, "json", rng)
