import hashlib
import html
import json

import pyarrow.parquet as pq
import pytest
from markdown_it import MarkdownIt

from benchmarks.annotators import simulate
from qads.annotate.gold.adjudicate import adjudicate
from qads.dataset import read_records, write_records
from qads.exports.release.build import build_dataset
from qads.exports.release.demo import FAQ_FILES, SAMPLE, build_demo
from qads.schemas import DataError, OutputError, Post
from tests.builders import session

SPLITS = ("train", "dev", "test")


@pytest.fixture
def sample():
    return list(read_records(SAMPLE))


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def card(folder):
    return (folder / "README.md").read_text(encoding="utf-8")


def sides(folder):
    return {record.id: split for split in SPLITS for record in read_records(folder / f"{split}.jsonl")}


def test_the_demo_builds_the_sample_and_ends_with_the_next_command(qads, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = qads("demo")
    assert result.stdout.endswith("  qads annotate serve qads-demo/sample.jsonl --project demo\n")
    assert "faq.html" in result.stdout and not result.stderr
    folder = tmp_path / "qads-demo"
    files, text = contents(folder), card(folder)
    assert files["sample.jsonl"] == SAMPLE.read_bytes()
    assert [files[f"{split}.jsonl"].count(b"\n") for split in SPLITS] == [21, 3, 6]
    assert all(record.gold.complete for record in read_records(folder))
    assert "All sessions are model-labelled" in text and 'annotations_creators: ["machine-generated"]' in text
    entries = [json.loads(line) for line in files["faq.jsonl"].splitlines()]
    assert len(entries) > 10 and html.escape(entries[0]["question"], quote=False).encode() in files["faq.html"]
    low, high = qads("kappa", SAMPLE, "--json").json["tags"]["interval"]
    for fact in f"{low:.3f} to {high:.3f}", "fast", "gdnj", "with seed 0", "the qads sample", "Links by distance":
        assert fact in text and fact.encode() in files["report.html"]
    for name in files.keys() - {"README.md", "report.html", "sample.jsonl", *FAQ_FILES}:
        assert f"| {name} | {hashlib.sha256(files[name]).hexdigest()} |" in text
    pairs = [json.loads(line) for line in files["pairs/test.jsonl"].splitlines()]
    assert pairs == pq.read_table(folder / "data/pairs/test.parquet").to_pylist()
    assert sum(pair["label"] for pair in pairs) == sum(len(s.gold.links) for s in read_records(folder / "test.jsonl"))


def test_the_demo_replaces_nothing_of_the_users(tmp_path):
    (tmp_path / "train.jsonl").write_text("mine")
    with pytest.raises(OutputError, match="holds a dataset"):
        build_demo(tmp_path)
    (tmp_path / "train.jsonl").rename(tmp_path / "sample.jsonl")
    build_demo(tmp_path)
    assert (tmp_path / "sample.jsonl").read_text() == "mine"


def test_building_again_in_another_order_gives_the_same_files(sample, tmp_path):
    build_dataset(sample, tmp_path / "one")
    build_dataset(sample[::-1], tmp_path / "other")
    assert contents(tmp_path / "one") == contents(tmp_path / "other")


def test_no_published_file_holds_an_annotators_address(sample, tmp_path):
    for record in sample:
        for each in record.annotations:
            each.by, each.meta = f"{each.by[-1]}@clinic.example", {}
    sample[0].annotations = sample[0].annotations[:1]
    sample[1].gold = sample[1].annotations[0].model_copy(update={"by": "lead@clinic.example", "meta": {"review": True}})
    build_dataset(sample, tmp_path)
    for name, content in contents(tmp_path).items():
        text = str(pq.read_table(tmp_path / name).to_pylist()) if name.endswith(".parquet") else content.decode()
        assert "clinic.example" not in text, name
    for row in "annotator-1 | 30", "annotator-2 | 29", "annotator-4 | 1", "Kept as reviewed | 1":
        assert f"| {row} |" in card(tmp_path)
    assert "sessions are model-labelled" not in card(tmp_path)


def test_the_card_counts_cleaning_assistance_and_what_was_left_out(sample, tmp_path, caplog):
    for annotation in (annotation for record in sample for annotation in record.annotations):
        annotation.by, annotation.meta = annotation.by[-1], {}
    for record in sample[:7]:
        record.meta |= {"cleaning": {"phone": 2}, "selected_by": "fast"}
    sample[0].meta["source"] = source = "<b>[x](y) | *z*\n# `w` &amp;"
    unfinished = [session("PD", id="bare"), session("PD", id="half", a="Q -")]
    build_dataset(sample + unfinished, tmp_path)
    text = card(tmp_path)
    assert "| phone numbers masked | 14 |" in text
    assert "| train | 21 | 70.0% | 33.3% |" in text
    assert "No cleaning is recorded for 23 of the sessions" in text
    assert "Left out 2 sessions" in text and "left out 2 sessions" in caplog.text
    tokens = MarkdownIt().enable("table").parse(text)
    cells = [[(child.type, child.content) for child in token.children] for token in tokens if token.children]
    assert [("text", source.replace("\n", " "))] in cells


def test_the_report_of_clean_reaches_the_card(qads, sample, tmp_path):
    write_records([*sample, sample[0].model_copy(update={"id": "copy"})], tmp_path / "raw.jsonl")
    qads("clean", tmp_path / "raw.jsonl", "-o", tmp_path / "clean.jsonl", "--report", tmp_path / "cleaning.json")
    qads("build", tmp_path / "clean.jsonl", "-o", tmp_path / "out", "--cleaning", tmp_path / "cleaning.json")
    assert "| records dropped: exact duplicates | 1 |" in card(tmp_path / "out")


def test_keep_holds_earlier_records_in_place_and_the_method_is_remembered(qads, sample, tmp_path):
    build_dataset(sample[:20], out := tmp_path / "out")
    before = sides(out)
    write_records(adjudicate(sample, method="weighted"), tmp_path / "grown.jsonl")
    report = qads("build", tmp_path / "grown.jsonl", "-o", out, "--keep", out, "--seed", 5, "--json").json
    assert before.items() < sides(out).items()
    assert (report["gold"], report["splits"]["sizes"]) == ({"weighted": 30}, {"train": 21, "dev": 3, "test": 6})


def test_gold_alone_builds_and_a_bundled_models_own_data_is_flagged(train_700, tmp_path, caplog):
    build_dataset(train_700[:20], tmp_path, history=False)
    assert "Agreement is unknown" in card(tmp_path)
    warning = "fast learned from 4 of these 4 sessions"
    assert warning in caplog.text and warning in card(tmp_path)
    assert warning.encode() in (tmp_path / "report.html").read_bytes()


def test_posts_build_and_an_earlier_builds_files_go(shared, dev_100, tmp_path):
    build_dataset(simulate(dev_100[:3]), tmp_path)
    posts = list(read_records(shared / "data/posts/dev.jsonl"))[:20]
    for post in posts:
        post.annotations = [post.gold.model_copy(update={"by": by}) for by in ("model-a", "model-b")]
        post.gold = None
    report = build_dataset(posts, tmp_path).to_json()
    assert report["agreement"]["links"]["fleiss"] == 1
    assert {each["model"] for each in report["evaluation"]["results"]} == {"segmenter", "cps", "mqs", "nss"}
    assert contents(tmp_path).keys() == {*report["checksums"], "README.md", "report.html"}
    assert "All posts are model-labelled" in card(tmp_path)


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([], "no records"),
        ([session("PD")], "none of the 1 records has complete gold"),
        ([session("PD", "Q A0"), Post(id="p", title="Why?")], "sessions and posts are mixed"),
        ([session("PD" * 251, "Q A0 " + "O " * 500)], "--no-history"),
    ],
)
def test_a_failed_build_leaves_earlier_output_alone(tmp_path, records, cause):
    (tmp_path / "train.jsonl").write_text("earlier")
    with pytest.raises(DataError, match=cause):
        build_dataset(records, tmp_path)
    assert contents(tmp_path) == {"train.jsonl": b"earlier"}


def test_someone_elses_readme_is_not_replaced(sample, tmp_path):
    (tmp_path / "README.md").write_text("My project")
    with pytest.raises(OutputError, match="not from an earlier build"):
        build_dataset(sample, tmp_path)


def test_html_is_a_copy_of_the_report(qads, tmp_path):
    table = "session,role,text,gold\n1,P,why,Q1\n1,D,because,A1\n"
    qads("build", "-", "--from", "csv", "-o", tmp_path / "out", "--html", tmp_path / "copy.html", input=table)
    assert (tmp_path / "copy.html").read_bytes() == (tmp_path / "out/report.html").read_bytes()
