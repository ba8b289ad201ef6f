import csv
import json
from collections import Counter

import pandas as pd
import pytest

from qads.cli.faq import command
from qads.dataset import write_records
from qads.exports import build_faq, write_faq
from qads.exports.faq.entries import Entry
from qads.exports.faq.faq import Faq
from qads.exports.faq.formats import FORMATS
from tests.annotate.browser import chromium
from tests.exports.faq.chats import DELIVERY, PASSWORD, chat, chats

REFUND = Entry(id="1", question="Can I get\ta refund?", answer='A refund takes\n"3" days', variants=["Money\nback?"])


def written(tmp_path, to, *entries):
    path = tmp_path / f"out{FORMATS[to]}"
    tally = write_faq(Faq(entries=list(entries), gaps=[], sessions=1, questions=1, dropped=Counter()), path, to=to)
    with path.open(encoding="utf-8", newline="") as file:
        return path, [*csv.reader(file)], tally


def test_the_command_offers_every_format():
    assert {*next(option for option in command.params if option.name == "to").type.choices} == {*FORMATS}


def test_dify_gets_a_header_and_nothing_that_would_fail_its_import(tmp_path):
    long, many = Entry(id="2", question="?" * 2001, answer="a"), Entry(id="3", question="q", answer="a" * 9000)
    path, _, tally = written(tmp_path, "dify", REFUND, long, Entry(id="4", question="q", answer="NA"), *[many] * 300)
    frame = pd.read_csv(path, dtype=str)
    assert frame.iloc[0].tolist() == [REFUND.question, REFUND.answer] and not frame.isna().any(axis=None)
    assert path.stat().st_size <= 2 * 10**6
    assert sorted(tally.dropped.values()) == [2, 301 - len(frame)]


def test_fastgpt_starts_with_its_bare_header(tmp_path):
    path, rows, _ = written(tmp_path, "fastgpt", REFUND)
    assert path.read_bytes().startswith(b"q,a,indexes") and {*rows[0]} == {"q", "a", "indexes"}
    assert rows[1][:3] == [REFUND.question, REFUND.answer, "Money\nback?"]


def test_ragflow_has_no_header_or_tab_and_keeps_a_leading_a(tmp_path):
    assert written(tmp_path, "ragflow", REFUND)[1] == [["Can I get a refund?", 'A: A refund takes "3" days']]


def test_maxkb_has_the_answer_first_and_a_question_to_a_line(tmp_path):
    header, row = written(tmp_path, "maxkb", REFUND)[1]
    assert header == ["分段标题", "分段内容", "问题"]
    assert row == ["Can I get a refund?", REFUND.answer, "Can I get a refund?\nMoney back?"]


def test_sentence_transformers_gets_two_columns_in_order(tmp_path):
    path, *_ = written(tmp_path, "sentence-transformers", REFUND)
    pairs = [[*json.loads(line).items()] for line in path.read_bytes().splitlines()]
    assert pairs == [[("anchor", text), ("positive", REFUND.answer)] for text in (REFUND.question, "Money\nback?")]


@pytest.mark.parametrize("to", ["csv", "dify", "fastgpt", "ragflow", "maxkb"])
def test_no_cell_is_a_formula(tmp_path, to):
    rows = written(tmp_path, to, Entry(id="1", question="=1+1", answer="@SUM(A1)"))[1]
    assert "=1+1" in "".join(rows[-1]) and not any(cell.startswith(("=", "@")) for cell in rows[-1])


@pytest.mark.parametrize("to", ["dify", "fastgpt", "ragflow", "maxkb", "sentence-transformers"])
def test_a_file_with_no_column_for_the_group_names_it_in_the_question(tmp_path, to):
    path, *_ = written(tmp_path, to, Entry(id="1", question="Is it waterproof?", answer="No.", group="Watch"))
    assert "[Watch] Is it waterproof?" in path.read_text(encoding="utf-8")


def test_csv_keeps_the_original_and_the_notes(tmp_path):
    original = {"question": "and it?", "answer": "no"}
    entry = Entry(id="1", question="Q?", answer="No.", original=original, rewritten_by="llm:m", notes={"Owner": "Kim"})
    assert written(tmp_path, "csv", entry)[1][1][-3:] == ["llm:m", "and it?\nno", "Kim"]


def test_a_faq_never_replaces_its_chats(qads, tmp_path):
    write_records(chats(DELIVERY), source := tmp_path / "in.jsonl")
    assert "is also an input" in qads("faq", source, "-o", source, status=2).stderr


def test_a_wrong_name_is_refused_and_the_gaps_get_a_file(qads, tmp_path):
    write_records([chat(n, ["Do you ship to Norway?"], "Q") for n in range(2)], source := tmp_path / "in.jsonl")
    assert "writes a .csv file" in qads("faq", source, "--to", "dify", "-o", tmp_path / "a.jsonl", status=2).stderr
    assert "Do you ship to Norway? (2)" in qads("faq", source).stderr
    qads("faq", source, "--gaps", tmp_path / "gaps.csv")
    assert pd.read_csv(tmp_path / "gaps.csv")[["question", "count"]].values.tolist() == [["Do you ship to Norway?", 2]]


def test_the_page_searches_opens_its_sources_and_runs_no_text(tmp_path):
    hostile = "</script><img src=x onerror=document.title=1> How do I pay?", "<b>By card</b> at the checkout page"
    write_faq(build_faq(chats(DELIVERY, PASSWORD, hostile), keep_all=True), tmp_path / "faq.html")
    with chromium() as browser:
        page = browser.new_page()
        page.goto((tmp_path / "faq.html").as_uri())
        page.fill("#search", "PAY card")
        assert page.locator("article:visible h3").all_inner_texts() == [hostile[0]]
        page.locator("article:visible summary").click()
        assert page.locator("article:visible .answer").inner_text().endswith(hostile[1])
        assert page.locator("img, article b").count() == 0 and page.inner_text("#shown") == "1"
