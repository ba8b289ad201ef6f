"""The whole loop, by clicking. These also guard Repeater and embedded predictions, which Label Studio may drop."""

import json

from qads.annotate.campaign.push import push
from qads.annotate.form.tasks import clicks, windows
from qads.dataset import read_records, write_records
from qads.dataset.readers.label_studio.choices import Row, to_rows
from qads.schemas import Labelling, Post
from tests.builders import labelling, session


def said(each):
    return each.tags, sorted(each.links), sorted(each.duplicates or [])


def without_last_answer(gold):
    answer = max(gold.links)[0]
    tags = ["O" if turn == answer else tag for turn, tag in enumerate(gold.tags)]
    return Labelling(tags=tags, links=[link for link in gold.links if link[0] != answer])


def test_real_dialogues_go_from_clicks_to_a_dataset(qads, server, team, project, train_700, tmp_path):
    real = [each for each in train_700 if 8 <= len(each.turns) <= 12 and len(each.gold.links) >= 2][:3]
    sessions = {each.id: each for each in real}
    write_records(real, source := tmp_path / "real.jsonl")
    link = qads("annotate", "push", source, "--project", project, "--overlap", 3).stdout
    clicked = {}
    for person in team:
        for number in range(3):
            record = sessions[person.next_task() if number else person.open(link)]
            assert set(person.chosen().values()) == {Row("O")}  # Neither gold nor another's work shows.
            wanted = without_last_answer(record.gold) if person is team[2] else record.gold
            assert person.label(record, wanted) == clicks(record, wanted)
            clicked[record.id, person.email] = said(wanted)
            person.submit()
        person.leave()

    qads("annotate", "pull", "--project", project, "-o", pulled := tmp_path / "pulled.jsonl")
    records = list(read_records(pulled))
    assert [each.turns for each in records] == [each.turns for each in real]
    assert {(record.id, each.by): said(each) for record in records for each in record.annotations} == clicked
    agreement = qads("kappa", pulled, "--json").json
    links = sum(len(each.gold.links) for each in real)
    assert abs(agreement["link_f1"] - (1 + 2 * 2 * (links - 3) / (2 * links - 3)) / 3) < 1e-3
    assert 0.5 < agreement["tags"]["fleiss"] < 1
    qads("build", pulled, "-o", built := tmp_path / "dataset")
    splits = read_records([built / f"{name}.jsonl" for name in ("train", "dev", "test")])
    assert {each.id: said(each.gold) for each in splits} == {each.id: said(each.gold) for each in real}

    # The file that the Export button saves says the same, but knows the accounts only by number.
    export = server.api("GET", f"/api/projects/{server.project_named(project)['id']}/export?exportType=JSON")
    (saved := tmp_path / "export.json").write_text(json.dumps(export))
    names = {f"user-{user['id']}": user["email"] for user in server.api("GET", "/api/users/")}
    assert {(r.id, names[each.by]): said(each) for r in read_records(saved) for each in r.annotations} == clicked
    qads("import", saved, "-o", imported := tmp_path / "imported.jsonl")
    qads("annotate", "pull", "--project", project, "--into", imported)
    assert {(r.id, each.by): said(each) for r in read_records(imported) for each in r.annotations} == clicked


def test_suggestions_a_refresh_and_a_skip(qads, server, team, project, tmp_path):
    hostile = '</style><img src=x onerror="document.title=1"> "$heading" {{idx}} \\ 😀?'
    records = [session("PDPD", id=name, texts=[hostile, "which one?", "red", "yes"]) for name in ("s1", "s2", "s3")]

    def suggest(written, model):
        for record in records:
            record.prediction = labelling(written, model)
        return push(records, project=project, suggest=True)

    assert suggest("Q O O O", "old").suggested == 3
    assert suggest("Q Q A1 O", "模型 #2").refreshed == 3
    result = suggest("Q Q A1 O", "模型 #2")
    assert (result.added, result.refreshed) == (0, 0)
    person = team[0]
    person.open(result.link)
    assert [row.tag for row in person.chosen().values()] == ["Q", "Q", "A1", "O"]
    assert hostile in person.page.inner_text(".qa .r0") and not person.page.locator(".qa img").count()
    face = person.button(3, "A0").evaluate("box => getComputedStyle(box, '::after').content")
    assert "</style><img src=x" in face and "😀?" in face
    assert person.label(records[0], labelling("Q Q A1 A0")) == 1
    person.submit()
    assert person.next_task() == "s2"
    person.submit()
    assert person.next_task() == "s3"
    person.skip()
    person.leave()
    assert suggest("O O O O", "third").refreshed == 1  # Only the skipped one has no labelling yet.

    result = qads("annotate", "pull", "--project", project, "-o", pulled := tmp_path / "pulled.jsonl")
    assert f"s3: skipped by {person.email}" in result.stderr
    [corrected], [accepted], skipped = (record.annotations for record in read_records(pulled))
    assert said(corrected) == said(labelling("Q Q A1 A0")) and said(accepted) == said(labelling("Q Q A1 O"))
    assert corrected.meta["suggestion"] == accepted.meta["suggestion"] == "模型 #2" and not skipped
    [work] = qads("annotate", "status", "--project", project, "--json").json["annotators"]
    assert [work[key] for key in ("name", "tasks", "skipped", "suggested", "accepted")] == [person.email, 2, 1, 2, 1]


def test_a_long_session_is_shared_in_windows_and_joined(qads, server, team, project, tmp_path):
    record = session("PD" * 75)
    spans = windows(record)
    words = ["O"] * 150
    for span in spans[1:]:  # A link across each cut, and one as far back as a link can go.
        words[span.start - 1 : span.start + 1] = "Q", f"A{span.start - 1}"
    words[99], words[148] = "Q", "A99"
    wanted = labelling(" ".join(words))
    write_records([record], corpus := tmp_path / "long.jsonl")
    link = qads("annotate", "push", corpus, "--project", project).stdout

    first, second = team[:2]
    first.open(link)
    first.label(record, wanted)
    second.open(link)  # The first window is taken, so this is the next.
    assert list(second.chosen()) == list(spans[1]) and "s1 turn 0" in second.page.inner_text(".qa .before")
    for number in range(1, len(spans)):
        if number > 1:
            second.next_task()
        second.label(record, wanted)
        second.submit()
    first.submit()
    first.leave()
    second.leave()

    qads("annotate", "pull", "--project", project, "--into", corpus)
    [pulled] = read_records(corpus)
    tags, cut = {each.by: each.tags for each in pulled.annotations}, spans[0].stop
    assert tags == {
        first.email: wanted.tags[:cut] + [None] * (150 - cut),
        second.email: [None] * cut + wanted.tags[cut:],
    }
    qads("adjudicate", corpus, "-o", corpus)
    assert said(next(iter(read_records(corpus))).gold) == said(wanted)


def test_a_review_round_makes_gold_and_leaves_agreement_alone(qads, server, team, project, tmp_path):
    agreed = session("PD", id="agreed", a1="Q A0", a2="Q A0")
    disputed = session("PDPD", id="disputed", a1="Q Q A1 O", a2="Q Q A1 O", a3="Q Q A1 A0")
    write_records([agreed, disputed], corpus := tmp_path / "corpus.jsonl")
    before = qads("kappa", corpus, "--json").json
    qads("annotate", "push", corpus, "--project", project)
    link = qads("annotate", "push", corpus, "--project", project, "--review").stdout
    assert len(server.tasks(f"{project} review")) == 1

    reviewer = team[2]
    assert reviewer.open(link) == "disputed"
    assert "a1: O · a2: O · a3: A0" in reviewer.page.inner_text(".qa .r3")
    assert reviewer.label(disputed, labelling("Q Q A1 A0")) == 1
    reviewer.submit()
    reviewer.leave()

    qads("annotate", "pull", "--project", project, "--into", corpus)
    qads("adjudicate", corpus, "-o", corpus)
    _, reviewed = read_records(corpus)
    assert said(reviewed.gold) == said(labelling("Q Q A1 A0"))
    assert (reviewed.gold.by, reviewed.gold.meta["review"]) == (reviewer.email, True)
    assert qads("kappa", corpus, "--json").json == before


def test_a_post_takes_tags_links_and_duplicates(qads, server, team, project, tmp_path):
    clauses = [
        "要预约吗",
        "大家好，",
        "周六带孩子去，",
        "博物馆要预约吗？",
        "要的话在哪里约？",
        "孩子五岁，",
        "天气很好。",
    ]
    post = Post(id="p1", title=clauses[0], description="".join(clauses[1:]), clauses=clauses)
    post.prediction = Labelling(by="segmenter", tags=list("QOCQCCC"), links=[(2, 0), (2, 3)])
    wanted = Labelling(tags=list("QOCQQCC"), links=[(2, 3), (2, 4), (3, 4), (5, 3)], duplicates=[(0, 3)])
    person = team[1]
    person.open(push([post], project=project, suggest=True).link)
    assert person.chosen() == to_rows(post, post.prediction)
    assert person.label(post, wanted) == clicks(post, wanted, post.prediction)

    def offered(place):
        return [box.get_attribute("name") for box in person.page.locator(f".r{place} input[name^='→']:visible").all()]

    assert offered(0) == ["→2", "→3", "→4", "→5", "→6"]  # A duplicate of anything but O.
    assert (offered(1), offered(3), offered(4), offered(6)) == ([], ["→4"], [], ["→0", "→3", "→4"])
    person.submit()
    person.leave()

    write_records([Post(id="p1", title=post.title, description=post.description)], corpus := tmp_path / "posts.jsonl")
    qads("annotate", "pull", "--project", project, "--into", corpus)
    [pulled] = read_records(corpus)
    assert pulled.clauses == clauses and said(pulled.annotations[0]) == said(wanted)
    assert qads("annotate", "status", "--project", project, "--json").json["records_done"] == 1
