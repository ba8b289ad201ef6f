from qads.exports.formats.pseudonyms import Pseudonyms
from qads.schemas.parsing import dump_record
from tests.builders import labelling, session


def test_no_annotators_address_is_left_anywhere():
    record = session("PD", **{"wu@example.org": "Q A0", "Li": "Q O"})
    record.gold = labelling("Q A0", "boss@example.org")
    record.gold.meta = {"weights": {"wu@example.org": 0.7, "Li": 0.3}, "note": ["问过new@example.org了"]}
    record.meta = {"assigned": "wu@example.org", "doctor": "Li"}
    before = dump_record(record)
    published = Pseudonyms(["wu@example.org", "Li"]).record(record)
    assert b"@" not in dump_record(published)
    assert [each.by for each in published.annotations] == ["annotator-2", "annotator-1"]
    assert published.gold.meta["weights"] == {"annotator-2": 0.7, "annotator-1": 0.3}
    assert published.meta == {"assigned": "annotator-2", "doctor": "Li"}
    assert dump_record(record) == before


def test_methods_models_and_earlier_pseudonyms_keep_their_names():
    names = Pseudonyms(["amy", "annotator-1"])
    real = ["vote", "model-a", "annotator-1", "amy", "model@example.org", "annotator-2"]
    assert list(map(names.name, real)) == ["vote", "model-a", *(f"annotator-{number}" for number in (1, 2, 3, 4))]
    assert names.name("llm:big@2025") == "llm:big@2025"


def test_an_address_is_found_in_a_turns_meta_in_any_case_and_script():
    record = session("PD", **dict.fromkeys(["Bo@Lab.org", "o'neil@lab.org", "张三@医院.cn"], "Q A0"))
    record.turns[1].meta = {"checked": ["bo@lab.org", "O'Neil@lab.org", "问过张三@医院.cn了", "kim@example.org"]}
    checked = Pseudonyms().record(record).turns[1].meta["checked"]
    assert checked == ["annotator-1", "annotator-2", "问过annotator-3了", "kim@example.org"]
