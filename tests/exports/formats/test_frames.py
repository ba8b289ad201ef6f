import json

import pytest

from qads.baselines import predict
from qads.dataset import corpus_stats, read_records, write_pairs
from qads.exports import export
from qads.exports.formats.frames import report_frames, to_frame
from qads.exports.release.demo import SAMPLE
from qads.schemas import Post, UsageError
from tests.builders import session

RECORDS = [session("PDPD", "Q A0 Q O"), session("PDD", "Q A0 A0", id="007")]


def rows_of(frame):
    return json.loads(frame.to_json(orient="records"))


def test_records_go_to_a_frame_and_back():
    records = [*predict(list(read_records(SAMPLE))[:3]), Post(id="p", description="Why?")]
    frame = to_frame(records)
    assert frame.turn.tolist()[:2] == [0, 1] and 0 < frame.score.mean() <= 1
    assert list(read_records(frame)) == records


def test_pairs_and_qa_rows_are_those_of_the_files(tmp_path):
    write_pairs(RECORDS, tmp_path / "pairs.jsonl", max_distance=2)
    export(RECORDS, tmp_path / "qa.jsonl", to="qa", keep_unanswered=True)
    for of, options in ("pairs", {"max_distance": 2}), ("qa", {"keep_unanswered": True}):
        written = list(map(json.loads, (tmp_path / f"{of}.jsonl").read_bytes().splitlines()))
        assert written and rows_of(to_frame(RECORDS, of, **options)) == written


@pytest.mark.parametrize("of", ["records", "pairs", "qa"])
def test_no_records_give_the_columns(of):
    assert to_frame([], of).empty and "session" in to_frame([], of)


@pytest.mark.parametrize(("of", "options"), [("turns", {}), ("pairs", {"asker": "P"})])
def test_a_wrong_argument_is_named(of, options):
    with pytest.raises(UsageError, match=next(iter(options), of)):
        to_frame(RECORDS, of, **options)


def test_the_figures_of_a_report_are_numbers():
    frames = report_frames(corpus_stats(RECORDS * 200))
    assert frames["Corpus"].loc["Turns", "Count"] == 1400
    assert frames["Roles"].loc["D"].tolist() == [800, pytest.approx(0.571)]
