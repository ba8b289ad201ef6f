import random
import subprocess
import sys
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings

from qads.baselines import Training, audit, evaluate, load_model, predict, train
from qads.baselines.matchers.fast.lexicon import ngrams_of
from qads.baselines.matchers.fast.network import Batch, Graph, Network, adjacency, group_softmax
from qads.baselines.matchers.fast.pair_features import Candidates, candidates
from qads.baselines.matchers.fast.turn_features import narrow_convention
from qads.baselines.matchers.fast.turns import Turns, scripts_of
from qads.baselines.model import BUNDLED
from qads.dataset import read_records, write_records
from qads.schemas import DataError, Turn, UsageError
from qads.schemas.rules import candidate_pairs
from tests.builders import labelling, session, sessions

CHINESE = session("PDPD", texts=["宝宝能吃蛋黄吗", "几个月了", "四个月", "太早了，不能吃"])
ENGLISH = session("CAC", id="s2", texts=["When will my parcel arrive?", "Tomorrow morning.", "thanks"])


@pytest.fixture(scope="module")
def fast():
    return load_model("fast")


def predictions(records, model):
    return [record.prediction for record in predict(records, model)]


def f1(records, model):
    return evaluate(records, [model]).results[1].scores["f1"]


def odd_domain(count, seed):
    """Requests open with "req", and are answered by the turn with the same number, after a filler."""
    draw = random.Random(seed).randrange
    return [
        session("PDD" * 3, "Q O A0 Q O A3 Q O A6", id=f"s{seed}-{i}", texts=texts)
        for i in range(count)
        if (texts := [text for n in (draw(999) for _ in range(3)) for text in (f"req item {n}", "hold", f"val {n}")])
    ]


def test_each_session_gets_the_weights_of_its_script(fast):
    mixed = session("PD", texts=["iPhone 15 Pro 有货吗", "有的"])
    assert scripts_of([CHINESE, ENGLISH, mixed]) == ["chinese", "english", "chinese"]
    assert [prediction.links for prediction in predictions([CHINESE, ENGLISH], fast)] == [[(2, 1), (3, 0)], [(1, 0)]]


@pytest.mark.parametrize(
    "texts",
    [
        [
            "My order has not arrived and it is a week late",
            "Sorry about that. What is your order number?",
            "It is 55102. Can I get a refund instead?",
            "Yes, I have refunded it to your card.",
            "Is there anything else I can help you with?",
        ],
        [
            "我要退货",
            "请问您的订单号是多少呢?",
            "订单号是55102 运费谁承担呢?",
            "质量问题的话运费是我们承担的哦",
            "请问还有其他可以帮到您的吗?",
        ],
    ],
    ids=["english", "chinese"],
)
def test_a_prediction_has_problems_rituals_and_turns_that_answer_and_ask(fast, texts):
    [found] = predictions([session("CACAA", texts=texts)], fast)
    assert found.tags == ["Q", "Q", "Q", "A", "Q"]
    assert (found.links, found.also_answers) == ([(3, 2)], [(2, 1)])
    assert found.meta == {"problems": [0], "rituals": [4]}


def test_only_chats_like_the_consultations_get_their_convention(fast, dev_100, shared):
    def share_narrow(records, script):
        turns = Turns(records, script)
        return narrow_convention(turns, fast._weights[script].lexicon.encode(ngrams_of(turns.symbols))).mean()

    assert share_narrow(dev_100, "chinese") > 0.95
    for name, script in ("raw/csds-unlabelled", "chinese"), ("service/en-support-tweetsumm", "english"):
        assert share_narrow(list(islice(read_records(shared / f"data/{name}.jsonl"), 100)), script) < 0.02


@pytest.mark.parametrize("name", ["english/stac-train.json", "service/en-support-tweetsumm.jsonl"])
def test_the_bundle_learned_from_no_non_commercial_corpus(fast, shared, name):
    assert not any(map(fast.has_learned, read_records(shared / "data" / name)))


def test_text_as_people_type_it_gives_the_same_prediction(fast, dev_100):
    typed = str.maketrans({" ": "", **dict(zip(",?!:;()零一二三四五六七八九", "，？！：；（）0123456789"))})
    names = {"P": "患者", "D": "医生"}
    retyped = [
        s.model_copy(update={"turns": [Turn(role=names[t.role], text=t.text.translate(typed)) for t in s.turns]})
        for s in dev_100
    ]
    assert predictions(retyped, fast) == predictions(dev_100, fast)


def test_a_session_does_not_depend_on_its_batch(fast, dev_100):
    for together, record in zip(predictions(dev_100[:10], fast), dev_100):
        [alone] = predictions([record], fast)
        assert alone.links == together.links
        assert alone.scores == pytest.approx(together.scores, abs=0.002)


def test_scores_are_calibrated(fast, dev_100):
    scores, right = [], []
    for record in predict(dev_100, fast):
        ours, gold = dict(record.prediction.links), dict(record.gold.links)
        scores += record.prediction.scores
        tags = zip(record.prediction.tags, record.gold.tags)
        right += [(a, ours.get(i)) == (b, gold.get(i)) for i, (a, b) in enumerate(tags)]
    scores, right = np.array(scores), np.array(right)
    for low, high in (0, 0.6), (0.6, 0.9), (0.9, 1.1):
        chosen = (scores >= low) & (scores < high)
        assert right[chosen].mean() == pytest.approx(scores[chosen].mean(), abs=0.1)


def test_the_bundle_is_small_and_holds_numbers_only():
    assert sum(file.stat().st_size for file in BUNDLED.rglob("*") if file.is_file()) < 10_000_000
    with np.load(BUNDLED / "fast/weights.npz", allow_pickle=False) as arrays:
        assert {array.dtype.kind for array in arrays.values()} <= {"f", "i", "u"}


def test_matching_imports_neither_scikit_learn_nor_torch(tmp_path):
    write_records([CHINESE], tmp_path / "in.jsonl")
    command = [sys.executable, "-X", "importtime", "-m", "qads.cli", "match", tmp_path / "in.jsonl"]
    imported = subprocess.run(command, capture_output=True, check=True).stderr
    assert b"scipy.sparse" in imported
    assert b"sklearn" not in imported
    assert b"torch" not in imported.replace(b"array_api_compat.torch", b"")


def test_a_few_sessions_teach_a_new_domain_and_keep_the_other_script(qads, fast, tmp_path):
    write_records(odd_domain(30, 0), tmp_path / "in.jsonl")
    qads("train", "fast", tmp_path / "in.jsonl", "-o", tmp_path / "mine")
    mine, unseen = load_model(tmp_path / "mine"), odd_domain(20, 1)
    assert f1(unseen, mine) > max(0.8, f1(unseen, fast))
    assert predictions([CHINESE], mine)[0].scores == predictions([CHINESE], fast)[0].scores
    assert mine.has_learned(odd_domain(1, 0)[0])
    assert not mine.has_learned(unseen[0])


def test_a_folder_with_a_bundled_models_name_is_not_passed_over_in_silence(qads, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_records(odd_domain(30, 0), "in.jsonl")
    assert "--model ./fast" in qads("train", "fast", "in.jsonl", "-o", "fast").stderr
    bundled, mine = (qads("match", "in.jsonl", "--model", name, "-o", "-") for name in ("fast", "./fast"))
    assert "write ./fast" in bundled.stderr and "write ./fast" not in mine.stderr
    assert bundled.stdout != mine.stdout


def test_training_is_seeded_ignores_order_and_survives_saving(tmp_path):
    records, afresh = odd_domain(8, 0), Training(options={"start": "none"})
    model = train("fast", records, training=afresh)
    model.save(tmp_path / "a/fast")
    train("fast", reversed(records), training=afresh).save(tmp_path / "b")
    assert (tmp_path / "a/fast/weights.npz").read_bytes() == (tmp_path / "b/weights.npz").read_bytes()
    assert predictions(records, tmp_path / "a/fast") == predictions(records, model)


@pytest.mark.parametrize("gold", ["Q A0", "O O"])
def test_one_session_is_enough_to_train_on(gold):
    model = train("fast", [session("PD", gold)])
    assert predictions([ENGLISH], model)[0].links == [(1, 0)]


def test_training_names_what_is_wrong():
    with pytest.raises(DataError, match="no record has complete gold"):
        train("fast", [CHINESE])
    with pytest.raises(DataError, match="no link to learn from"):
        train("fast", [session("PD", "Q O")], training=Training(options={"start": "none"}))
    with pytest.raises(UsageError, match="no option depth; its options are: start"):
        train("fast", odd_domain(1, 0), training=Training(options={"depth": 3}))


@settings(max_examples=50)
@given(first=sessions(), record=sessions())
def test_the_vectorised_candidates_are_the_nearest_of_the_pair_rule(first, record):
    asks = [tag == "Q" for tag in first.gold.tags + record.gold.tags]
    answers, questions, _ = candidates(Turns([first, record], "english"), np.array(asks, np.float32), Candidates(4, 0))
    offset = len(first.turns)
    allowed = list(candidate_pairs(record.roles, asks[offset:]))
    for turn in range(len(record.turns)):
        nearest = [question for answer, question in reversed(allowed) if answer == turn][:4]
        assert (questions[answers == offset + turn] - offset).tolist() == nearest


def test_gradients_match_finite_differences():
    draw = np.random.default_rng(0)
    groups = np.array([0, 0, 1, 2, 2, 2])
    graph = Graph(draw.normal(size=(6, 3)), adjacency(groups), groups, draw.normal(size=(3, 2)), (groups,))
    batch = Batch(graph, np.array([[0, 1, 0, 0, 0, 1]], bool).T, np.ones((6, 1), bool))
    network = Network.untrained(batch, 4, 2, draw)
    network.layers = [layer + draw.normal(0, 0.1, layer.shape) for layer in network.layers]

    def loss():
        odds = np.exp(network.logits(graph))
        return np.log1p(np.bincount(groups, odds[:, 0])).sum() - np.log(odds[batch.targets]).sum()

    for layer, gradient in zip(network.layers, network.gradients(batch, None), strict=True):
        for place in np.ndindex(layer.shape):
            before = loss()
            layer[place] += 1e-6
            assert (loss() - before) / 1e-6 == pytest.approx(gradient[place], abs=1e-3)
    assert group_softmax(np.zeros((6, 1)), groups)[:, 0] == pytest.approx([1 / 3, 1 / 3, 1 / 2, 1 / 4, 1 / 4, 1 / 4])


def test_audit_finds_a_planted_error_and_leaves_reviewed_gold_alone(qads, tmp_path):
    records = odd_domain(30, 0)
    for record in records[3:5]:
        record.gold = labelling("Q O A0 Q O A3 Q O A0")
    records[4].gold.meta["review"] = True
    write_records(records, tmp_path / "in.jsonl")
    [doubt] = qads("audit", tmp_path / "in.jsonl", "--top", 1, "-o", tmp_path / "out.jsonl", "--json").json["doubts"]
    assert (doubt["session"], doubt["turn"], doubt["gold"], doubt["suggested"]) == ("s0-3", 8, "A0", "A6")
    [marked] = read_records(tmp_path / "out.jsonl")
    assert (marked.meta["audit"], marked.gold) == ({"turns": [8]}, records[3].gold)
    assert (8, 6) in marked.prediction.links


def test_audit_writes_both_outputs_or_neither(qads, tmp_path):
    write_records(odd_domain(3, 0), tmp_path / "in.jsonl")
    (tmp_path / "page.html").mkdir()
    result = qads(
        "audit", tmp_path / "in.jsonl", "-o", tmp_path / "out.jsonl", "--html", tmp_path / "page.html", status=1
    )
    assert "page.html" in result.stderr
    assert not (tmp_path / "out.jsonl").exists()


def test_audit_needs_gold():
    with pytest.raises(DataError, match="at least 3 sessions with complete gold"):
        audit([CHINESE, ENGLISH])
