import pytest

from qads.schemas.errors import DataError


def spoken(records):
    return [list(zip(record.roles, record.texts)) for record in records]


@pytest.mark.parametrize(
    "content",
    [
        "患者：NA\n医生:007\n\nAnn: hi\nBo: at 10:30\n",
        "\r\n患者 ： NA \r\n医生: 007\r\n \r\n\r\nAnn: hi\r\nBo:at 10:30",
        "对话 1\n患者：NA\n医生：007\n-----\nDialogue: 2\n\n**Ann:** hi\n**Bo**: at 10:30\n",
        "[09:00] 患者：NA\n医生 (09:01): 007\n\nAnn 2024-01-02 09:00:00\nhi\nBo 2024-01-02 09:01:00\nat 10:30\n",
    ],
)
def test_transcripts_as_people_type_them(read, content):
    expected = [[("患者", "NA"), ("医生", "007")], [("Ann", "hi"), ("Bo", "at 10:30")]]
    assert spoken(read(content, "a.txt")) == expected


def test_a_colon_inside_a_turn_opens_no_new_one(read, caplog):
    reply = "see\nhttps://example.org/a\nDosage: 5 mg\nNote: after meals\n10:30 is fine\n\nGet well."
    content = f"Patient: how?\nDr. Wu: {reply}\npatient: thanks\n"
    assert spoken(read(content, "a.txt")) == [[("Patient", "how?"), ("Dr. Wu", reply), ("Patient", "thanks")]]
    assert "--role Dosage=ROLE" in caplog.text


def test_a_third_speaker_is_named_by_the_role_option(read):
    (session,) = read("患者：a\n张医生：b\n小李：c\n", "a.txt", roles={"小李": "患者", "*医生": "医生"})
    assert session.roles == ["患者", "医生", "患者"]
    assert [turn.speaker for turn in session.turns] == [None, "张医生", "小李"]


def test_ids_outlast_a_change_of_order_and_copies_differ(read):
    one, two = "A: a\nB: b\n\n", "A: c\nB: d\n\n"
    first, second, copy = (session.id for session in read(one + two + one, "a.txt"))
    assert [session.id for session in read(two + one, "b.txt")] == [second, first]
    assert copy == f"{first}-2"


def test_prose_and_one_turn_dialogues_are_pointed_out(read, caplog):
    with pytest.raises(DataError, match=r"a\.txt, line 1: no line starts with a speaker"):
        read("Just some notes.\n", "a.txt")
    read("A: a\n\nA: b\n", "a.txt")
    assert "every dialogue has one turn" in caplog.text


def test_where_every_turn_has_a_blank_line_above_it_two_end_a_dialogue(read):
    content = "A: a\n\nB: b\n\n\nA: c\n\nB: d\n\n---\n\nA: e\n\nDialogue 4\n\nA: f\n\nB: g"
    assert [session.texts for session in read(content, "a.txt")] == [["a", "b"], ["c", "d"], ["e"], ["f", "g"]]


def test_brackets_name_speakers_only_where_most_lines_have_them(read):
    assert spoken(read("[doctor] dose: 5 mg\n[patient_guest] ok\n", "a.txt")) == [
        [("doctor", "dose: 5 mg"), ("patient_guest", "ok")]
    ]
    assert read("Ann: a\n[laughs] b\nBo: c\n[图片]\n", "a.txt")[0].texts == ["a\n[laughs] b", "c\n[图片]"]


def test_a_chat_exported_as_html(read):
    cell = "<p><b>Ann:</b> hi<br>there</p><p><b>Bo</b>: hello</p>"
    assert spoken(read(f"id,transcript\n1,{cell}")) == [[("Ann", "hi\nthere"), ("Bo", "hello")]]


def test_an_ubuntu_dialogue_saved_again_by_a_spreadsheet(read):
    rows = 'Logs\n\n2008-01-02T10:00:00Z,ann,,"a, b"\n2008-01-02T10:01:00Z,bo,ann,c\n2008-01-02T10:02:00Z,ANN,bo,d\n'
    assert spoken(read(rows)) == [[("ann", "a, b"), ("bo", "c"), ("ann", "d")]]


def test_the_ubuntu_corpus_in_its_folders(tmp_path, qads, read):
    for folder in "3", "4":
        (tmp_path / "dialogs" / folder).mkdir(parents=True)
        lines = f'2008-01-02T10:00:00.000Z\tann\t\t"null {folder}\n2008-01-02T10:00:00.000Z\tbo\tann\tNA\tb\n'
        (tmp_path / "dialogs" / folder / "1.tsv").write_text(lines)
    sessions = read(qads("import", tmp_path / "dialogs").stdout, "out.jsonl")
    assert spoken(sessions) == [[("ann", f'"null {folder}'), ("bo", "NA\tb")] for folder in "34"]
    assert sessions[0].turns[1].meta == {"time": "2008-01-02T10:00:00.000Z", "to": "ann"}
