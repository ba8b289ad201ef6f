import pytest
from hypothesis import given
from hypothesis import strategies as st

from qads.dataset import read_records
from qads.schemas import Labelling, Post, Session
from qads.schemas.records import Segment
from tests.builders import labelling, session, sessions

NOTICE = "请对本次服务进行评价"
STORY = "孩子三岁半，前天夜里开始发烧，最高三十九度二，吃了退烧药能降下来，过四五个小时又烧起来，还有点咳嗽和流鼻涕"
ADVICE = "先查一个血常规，看看是细菌还是病毒，这两天多喝水，饮食清淡，精神不好或者抽搐就马上去急诊"
PIECES = [
    *("<b>", "</b>", "<", ">", "&", "amp;", "lt;", "&gt;", "[b]", "[/b]", "[", "]", "`", "\n", "\r", " ", "\u200b"),
    *("138", "1234", "5678", ".", "@", "a.com", "QQ", "微信", "电话", ":", "ann", "PHONE", "好的", "😀", NOTICE),
]
messy = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)


def test_every_labelling_is_reindexed(cleaned):
    record = session("PDDPD", "Q Q O A1 A0", texts=["a", NOTICE, "<br>", "b", "c"], a1="Q O O - A3")
    record.prediction = labelling("Q O A0 O A0", "fast")
    record.prediction.scores = [0.1, 0.2, 0.3, 0.4, 0.5]
    record.gold.meta = {"method": "vote", "undecided": [1, 4]}
    record.meta = {"audit": {"turns": [2, 3]}, "source": "x", "cleaning": {"notice": 2}}
    untouched = record.model_copy(deep=True)
    [kept], rejects, report = cleaned([record])
    assert record == untouched
    assert (kept.gold.tags, kept.gold.links, kept.gold.meta["undecided"]) == (["Q", "O", "A"], [(2, 0)], [2])
    assert kept.annotations == [labelling("Q - A1")]
    assert (kept.prediction.links, kept.prediction.scores) == ([(2, 0)], [0.1, 0.4, 0.5])
    counts = {"notice": 3, "empty_turn": 1, "link": 2, "markup": 1}
    assert kept.meta == {"audit": {"turns": [1]}, "source": "x", "cleaning": counts}
    assert report.removed == {"notice": 1, "empty_turn": 1, "link": 2}
    assert [(each.texts, each.meta["rejected"]) for each in rejects] == [
        ([NOTICE], {"reason": "notice", "record": "s1", "turn": 1}),
        ([""], {"reason": "empty_turn", "record": "s1", "turn": 2}),
    ]


def test_whatever_names_a_turn_is_reindexed(cleaned):
    record = session("PDPDPD", "Q Q Q Q>2 Q>1 A4", texts=["a", NOTICE, "b", "c", "d", "e"])
    record.turns[2].meta, record.turns[5].meta = {"reply_to": 1}, {"reply_to": 4}
    record.gold.meta = {
        "problems": [0, 2],
        "rituals": [1, 3],
        "faq": {"1": "drop", "4": "keep"},
        "notes": [{"turn": 1, "text": "a notice"}, {"turn": 3, "text": "unsure"}],
        "replaced": labelling("O O Q A2 O O", "imported").model_dump(mode="json", exclude_none=True),
    }
    [kept], _, report = cleaned([record])
    assert (kept.gold.links, kept.gold.also_answers, report.removed["link"]) == ([(4, 3)], [(2, 1)], 1)
    assert [turn.meta for turn in kept.turns] == [None, None, None, None, {"reply_to": 3}]
    assert kept.gold.meta == {
        "problems": [0, 1],
        "rituals": [2],
        "faq": {"3": "keep"},
        "notes": [{"turn": None, "text": "a notice"}, {"turn": 2, "text": "unsure"}],
        "replaced": {"by": "imported", "tags": list("OQAOO"), "links": [[2, 1]]},
    }


@given(sessions(annotators=2, also_answers=True), st.data(), st.booleans())
def test_links_join_the_same_turns_and_twice_is_once(cleaned, record, data, two_party):
    for number, turn in enumerate(record.turns):
        turn.role, turn.text, turn.meta = turn.role.replace("N", "ann"), data.draw(messy), {"was": number}
    kept, rejects, _ = cleaned([record], two_party=two_party, min_turns=1, min_parties=1)
    assert kept or rejects
    for each in kept:
        was = [turn.meta["was"] for turn in each.turns]
        for new, old in zip([each.gold, *each.annotations], [record.gold, *record.annotations], strict=True):
            assert [(was[a], was[q]) for a, q in new.all_links] == [
                link for link in old.all_links if set(link) <= set(was)
            ]
            assert all(tag == old.tags[i] or (tag, old.tags[i]) == ("O", "A") for tag, i in zip(new.tags, was))


@given(messy, messy, st.lists(messy, max_size=4))
def test_any_post_is_cleaned_once_for_all(cleaned, title, description, clauses):
    kept, _, report = cleaned([Post(id="p", title=title, description=description, clauses=clauses)])
    assert len(kept) + sum(report.dropped.values()) == 1


def test_a_post_stays_in_step_with_its_clauses(cleaned):
    clauses = ["能退吗？", "本次咨询已结束", '<a href="x?', 'y">订单</a>在这，', "QQ，", "12345678"]
    post = Post(
        id="p",
        title=clauses[0],
        description=f"{clauses[1]}\n{''.join(clauses[2:])}",
        clauses=clauses,
        gold=Labelling(tags=list("QCOCCC"), links=[(1, 0), (3, 0), (5, 0)], duplicates=[(2, 1), (4, 5)]),
        segments=[Segment(question=0, context=[1, 5], text="能退吗？本次咨询已结束12345678")],
    )
    [kept], [reject], _ = cleaned([post])
    assert kept.description == "订单在这，QQ，[QQ]"
    assert kept.clauses == ["能退吗？", "订单在这，", "QQ，", "[QQ]"]
    assert (kept.gold.links, kept.gold.duplicates) == ([(1, 0), (3, 0)], [(2, 3)])
    assert kept.segments == [Segment(question=0, context=[3], text="能退吗？[QQ]")]
    assert kept.meta["cleaning"] == {"markup": 2, "qq": 1, "notice": 1, "clause": 2, "link": 1}
    assert reject.description == clauses[1]


def test_a_masked_segment_keeps_the_space_after_its_title(cleaned):
    clauses = ["宝宝发烧", "电话13812345678，", "要去医院吗？"]
    segment = Segment(question=2, context=[0, 1], text="宝宝发烧 电话13812345678，要去医院吗？")
    post = Post(id="p", title=clauses[0], description="".join(clauses[1:]), clauses=clauses, segments=[segment])
    [kept], _, _ = cleaned([post])
    assert kept.segments[0].text == "宝宝发烧 电话[PHONE]，要去医院吗？"


def test_filters_count_after_notices_have_gone(cleaned):
    records = [
        session("PD", id="too_few_turns", texts=["13812345678", NOTICE]),
        session("PDPDP", id="too_many_turns"),
        session("PP", id="too_few_parties"),
        session("PDN", id="too_many_parties"),
        session("PD", id="empty", texts=["", NOTICE]),
        session("PD", id="kept"),
    ]
    kept, rejects, report = cleaned(records, max_turns=4, max_parties=2)
    assert kept == [records[-1].model_copy(update={"meta": {"cleaning": {}}})]
    assert report.dropped == {each.id: 1 for each in records[:-1]}
    assert [each.meta["rejected"]["reason"] for each in rejects] == ["notice", *(each.id for each in records[:-1])]
    assert rejects[1].texts == ["[PHONE]"]


def test_a_turn_that_masking_takes_past_the_limit_is_dropped(qads, tmp_path):
    line = session("PD", texts=["a@b.cn " * 2857, "b"]).model_dump_json()
    result = qads("clean", "-", "-o", tmp_path / "out.jsonl", "--json", input=line)
    assert result.json["dropped"] == {"too_long": 1}


def test_a_thread_is_cut_into_the_openers_dialogues(cleaned):
    texts = ["why?", "which one?", "reboot", "old one", "C: thanks", "nonsense", "any more ideas?"]
    thread = session("ABCAABA", "Q Q A0 A1 O O Q", texts=texts)
    (first, second), _, report = cleaned([thread], two_party=True)
    assert (first.id, first.texts) == ("s1#1", ["why?", "which one?", "old one", "nonsense", "any more ideas?"])
    assert (second.id, second.texts) == ("s1#2", ["why?", "reboot", "C: thanks", "any more ideas?"])
    assert (first.gold.links, second.gold.links) == ([(2, 1)], [(1, 0)])
    assert first.meta["cut_from"] == second.meta["cut_from"] == "s1"
    assert (report.changed, report.removed) == ({"thread": 1}, {})


def test_the_responders_of_a_scraped_thread_are_parties_and_a_sides_agents_are_not(cleaned):
    def thread(role):
        record = session(["asker", role, role, "asker"], texts=["why?", "reboot", "update", "@cat thanks"])
        for turn, speaker in zip(record.turns, ["ann", "bob", "cat", "ann"]):
            turn.speaker = speaker
        return [record]

    assert cleaned(thread("responder"), max_parties=2)[2].dropped == {"too_many_parties": 1}
    assert cleaned(thread("agent"), max_parties=2)[2].dropped == {}
    (first, second), _, _ = cleaned(thread("responder"), max_parties=2, two_party=True)
    assert first.texts == ["why?", "reboot"]
    assert second.texts == ["why?", "update", f"@{second.turns[1].speaker} thanks"]


def test_an_openers_line_is_not_repeated_by_cutting(cleaned):
    report = cleaned([session("ABCDE", texts=[STORY, "b", "c", "d", "e"])], two_party=True)[2]
    assert (report.written, report.repeated_lines) == (4, [])


def test_duplicates_go_and_the_labelled_one_stays(cleaned):
    records = [
        session("PD", id="near", texts=[STORY.replace("前天", "昨天"), ADVICE]),
        session("PD", id="exact", texts=[" ".join(STORY.replace("，", ",")), f"<p>{ADVICE}</p>"]),
        session("PD", "Q A0", id="labelled", texts=[STORY, ADVICE]),
        Post(id="post", title="发烧", description=STORY),
        Post(id="repost", title="发烧了", description=STORY),
    ]
    kept, rejects, _ = cleaned(records)
    assert [each.id for each in kept] == ["labelled", "post"]
    assert {each.id: each.meta["rejected"] for each in rejects} == {
        "near": {"reason": "near_duplicate", "of": "labelled"},
        "exact": {"reason": "duplicate", "of": "labelled"},
        "repost": {"reason": "near_duplicate", "of": "post"},
    }
    assert cleaned(records, similarity=1)[2].dropped == {"duplicate": 1}
    assert cleaned(records, duplicates=False)[2].dropped == {}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (["在吗", "在"], ["好吗", "好"]),
        (["👍", "👍"], ["👎", "👎"]),
        (["吃多少", "1.5片"], ["吃多少", "15片"]),
        (["ab", "c"], ["a", "bc"]),
        (["How do I reset Windows 10?", "Hold the button."], ["How do I reset Windows 11?", "Hold the button."]),
        (["你好请问发烧怎么办", STORY + ADVICE], ["你好请问咳嗽怎么办", STORY + ADVICE]),
    ],
)
def test_different_dialogues_are_not_duplicates(cleaned, one, other):
    records = [session("PD", id="one", texts=one), session("PD", id="other", texts=other)]
    assert [record.id for record in cleaned(records)[0]] == ["one", "other"]


def test_chat_whose_dialogues_overlap_is_cleaned_once_for_all(cleaned, shared):
    kept, _, report = cleaned(read_records(shared / "data/english/molweni-dev.json"), two_party=True)
    assert report.dropped["near_duplicate"] > 0
    assert all(isinstance(each, Session) and len(set(each.roles)) == 2 for each in kept)
