"""A model's labelling stands beside people's, in agreement and in adjudication."""

import pytest
from pytest import approx

from qads.annotate import adjudicate, measure_agreement
from qads.annotate.disputes import disputed_turns
from qads.dataset import Rating, read_records, write_records
from qads.exports.release.demo import SAMPLE
from qads.schemas import meta
from tests.builders import labelling, session

PEOPLE = {"li": "Q A0 Q A2", "wu": "Q A0 O O"}
MODEL = "Q O Q A2"


def figures(records):
    return measure_agreement(records, resamples=20).to_json()


def of_people(found):
    return {key: value for key, value in found.items() if key not in ("by_model", "labellings", "model_labelled")}


@pytest.mark.parametrize("place", ["name", "mark", "prediction"])
def test_a_model_is_compared_with_people_and_is_not_in_their_figure(place):
    record, name = session("PDPD", **PEOPLE), "bot" if place == "mark" else "llm:x"
    model = labelling(MODEL, name)
    if place == "prediction":
        record.prediction = model
    else:
        record.annotations.append(meta.MODEL_LABELLED.added_to(model, True) if place == "mark" else model)
    found = figures([record])
    assert of_people(found) == of_people(figures([session("PDPD", **PEOPLE)]))
    in_pairs = figures([session("PDPD", id=by, a=MODEL, b=given) for by, given in PEOPLE.items()])
    assert found["by_model"][name]["tags"]["fleiss"] == approx(in_pairs["tags"]["fleiss"])
    assert found["by_model"][name]["link_f1"] == approx(2 / 5)
    assert f"the model {name}" in " ".join(measure_agreement([record]).summary())
    assert disputed_turns(record) == [2, 3]


def test_one_person_checks_a_sample_of_a_models_work():
    models = {"llm:x": "Q A0", "llm:y": "Q O"}
    agreement = measure_agreement([session("PD", li="Q A0", **models), session("PD", id="s2", **models)])
    assert (agreement.figures.tags.fleiss, agreement.figures.between) == (None, "people")
    assert [(found.link_f1, found.compared) for found in agreement.figures.by_model.values()] == [(1, 1), (0, 1)]
    assert "Models against the annotators" in [table.title for table in agreement.tables()]


def test_a_persons_sheet_is_compared_with_each_models_file(qads, tmp_path):
    (tmp_path / "li.csv").write_text("session,role,text,label\ns1,P,Why?,Q1\ns1,D,So.,A1")
    (record,) = read_records(tmp_path / "li.csv")
    for name, given in ("x", "Q A0"), ("y", "Q O"):
        predicted = record.model_copy(update={"gold": None, "prediction": labelling(given, f"llm:{name}")})
        write_records([predicted], tmp_path / f"{name}.jsonl")
    found = qads("kappa", *(tmp_path / name for name in ("li.csv", "x.jsonl", "y.jsonl")), "--json").json
    assert {name: model["link_f1"] for name, model in found["by_model"].items()} == {"llm:x": 1, "llm:y": 0}
    assert list(found["by_annotator"]) == ["li"]


def test_gold_stands_for_a_person_only_where_a_language_model_alone_labelled():
    record = session("PDPD", "Q A0 O O")
    record.prediction = labelling(MODEL, "llm:x")
    assert figures([record])["by_model"]["llm:x"]["tags"]["observed"] == 1 / 4
    record.annotations = [labelling(MODEL, "li")]
    found = figures([record])
    assert (found["by_model"]["llm:x"]["tags"]["observed"], found["compared"]) == (1, 0)


def test_models_alone_are_measured_and_said_to_be_models():
    sample = list(read_records(SAMPLE))[:5]
    before = figures(sample)
    for record in sample:
        record.annotations.append(labelling("O " * len(record.turns), "llm:x"))
    assert of_people(figures(sample)) == of_people(before) and before["between"] == "models"


def test_a_models_column_in_a_ratings_table():
    given = {"li": "aab", "wu": "aab", "llm:x": "abb"}
    found = figures(Rating(str(item), by, label) for by in given for item, label in enumerate(given[by]))
    model = found["by_model"]["llm:x"]
    assert (found["tags"]["fleiss"], model["tags"]["fleiss"], model["compared"]) == (1, approx(1 / 3), 3)


@pytest.mark.parametrize("method", ["vote", "weighted"])
def test_models_vote_only_where_no_person_did(method):
    models = {"llm:x": "O O", "llm:y": "O O"}
    records = [session("PD", li="Q A0", **models), session("PD", id="s2", **models)]
    checked, unchecked = (record.gold for record in adjudicate(records, method=method))
    assert (checked.by, checked.links, meta.MODEL_LABELLED.get(checked)) == ("li", [(1, 0)], None)
    assert (unchecked.tags, meta.MODEL_LABELLED.get(unchecked)) == (["O", "O"], True)
