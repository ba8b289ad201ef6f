import random
import warnings
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qads.baselines import Training, load_model, predict, train
from qads.baselines.matchers.fast.lexicon import Head, ngrams_of
from qads.baselines.matchers.fast.lexicon_training import fit_lexicon
from qads.baselines.matchers.fast.turns import Conventions, Gold, Turns
from qads.baselines.matchers.fast.variants import variant
from qads.baselines.model import BUNDLED
from tests.builders import session, sessions

FORMAT_1 = Path(__file__).parents[2] / "format-1/models/fast"


def tickets(count, first=0):
    """A problem, a request for a number, a reply that also asks, its answer and a ritual."""
    made = []
    for n in range(first, first + count):
        texts = [f"gadget {n} is broken", "which serial?", f"serial {n}, and when?", f"on day {n}", "anything else?"]
        made.append(session("CACAA", "Q Q Q>1 A2 Q", id=f"t{n}", texts=texts))
        made[-1].gold.meta = {"problems": [0], "rituals": [4]}
    return made


@pytest.mark.parametrize("start", ["none", FORMAT_1, BUNDLED / "detector"], ids=["nothing", "format 1", "Chinese only"])
def test_problems_rituals_and_also_answers_are_learned_and_saved(start, tmp_path):
    train("fast", tickets(120 if start == FORMAT_1 else 12), training=Training(options={"start": start})).save(tmp_path)
    [found] = predict(tickets(1, 900), load_model(tmp_path))
    compared = {"tags", "links", "also_answers", "meta"}
    assert found.prediction.model_dump(include=compared) == found.gold.model_dump(include=compared)


def test_labels_that_a_labeller_never_gives_are_not_taken_as_absent():
    ours, theirs = tickets(1)[0], session("PD", "Q Q")
    theirs.gold.by = "paper"
    gold = Gold([ours, theirs], Conventions.of([ours, theirs]))
    assert gold.problems_known.tolist() == gold.link_known.tolist() == [True] * 5 + [False] * 2


def test_a_regression_that_cannot_converge_prints_no_warning():
    draw = random.Random(0).choice
    records = [session("PD", draw(["Q A0", "O O"]), id=f"s{i}", texts=["哈" * 900, "好" * 900]) for i in range(30)]
    records.append(session("PD", "Q A0", texts=["在吗", "在"]))
    turns = Turns(records, "chinese")
    ngrams = ngrams_of(turns.symbols)
    with warnings.catch_warnings(action="error"):
        lexicon = fit_lexicon(ngrams, turns, Gold(records, Conventions()), np.ones(turns.count, bool), None)
    question, reply = lexicon.encode(ngrams).linear[:2, Head.RESPONDS]
    assert question < 0 < reply


@settings(max_examples=100, derandomize=True)
@given(record=sessions(also_answers=True), script=st.sampled_from(["chinese", "english"]), seed=st.integers(0, 999))
def test_a_variant_has_valid_gold_and_keeps_a_link(record, script, seed):
    changed = variant(record, script, random.Random(seed))
    assert not list(changed.faults(changed.gold))
    assert bool(changed.gold.all_links) == bool(record.gold.all_links)
