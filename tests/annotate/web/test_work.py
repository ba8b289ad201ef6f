"""What the page asks of the server, and what `pull` and `status` then find."""

import json
import re
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from qads.annotate import pull, push, status
from qads.dataset import read_records, write_records
from qads.schemas import Labelling, Post
from tests.builders import labelling, session


def said(given):
    return given.tags, sorted(given.links), sorted(given.also_answers), sorted(given.duplicates or [])


@pytest.fixture
def pulled(server, project, tmp_path):
    def records():
        pull(tmp_path / "pulled.jsonl", project=project)
        return list(read_records(tmp_path / "pulled.jsonl"))

    return records


def test_work_is_saved_corrected_and_never_withdrawn_by_a_skip(server, people, project, pulled, tmp_path):
    ann, bo, _ = people
    record = session("PDPD", "Q A0 O O", a1="O O O O")
    record.meta["phone"] = "13800000000"
    link = push([record], project=project, overlap=2).link
    task = ann.next(link)
    assert (task["texts"], task["own"], task["suggestion"], task["answer"]) == (record.texts, None, None, None)
    assert "1380" not in json.dumps(task) and ann.next(link)["ticket"] == task["ticket"]
    for written in "Q A0 O O", "Q Q>0 A1 A0", "Q Q>0 A1 A0":
        ann.save(task, written, notes={"1": "两可\n<b>"}, seconds=12)
    ann.save(task, "Q Q>0 A1 A0", notes={"1": "两可 <b>"}, seconds=12, revision=task["revision"])  # Sent twice.
    assert "since you opened" in ann.save(task, "O O O O", 409, revision=task["revision"])["detail"]
    ann.api("GET", f"tasks/{task['ticket']}", 401, headers={"Qads-Account": "0"})
    ann.save(task, skip=True)
    assert ann.open(task)["own"] == {"0": "Q", "1": "Q A0", "2": "A1", "3": "A0"} and ann.next(link) is None
    assert [entry["ticket"] for entry in ann.api("GET", f"projects/{link.split('=')[1]}/history")["entries"]] == [
        task["ticket"]
    ]
    assert bo.next(link)["own"] is None
    bo.api("GET", f"tasks/{task['ticket']}", 404)
    bo.save(task, "O O O O", 404)

    [[only]] = (record.annotations for record in pulled())
    assert (only.by, said(only)) == (ann.email, said(labelling("Q Q>0 A1 A0")))
    assert only.meta["notes"] == [{"turn": 1, "text": "两可 <b>"}] and only.meta["seconds"] == 12
    export = server.api("GET", f"/api/projects/{link.split('=')[1]}/export?exportType=JSON")
    (saved := tmp_path / "export.json").write_text(json.dumps(export))
    assert [said(record.annotations[0]) for record in read_records(saved)] == [said(only)]


def test_the_server_checks_a_labelling_again(server, people, project):
    task = people[0].next(push([session("PDPD")], project=project).link)
    for fields, cause in [
        ({"labelling": {"tags": list("OAOO"), "links": [[1, 0]]}}, "tagged O"),
        ({"labelling": {"tags": list("QOAO"), "links": [[2, 0]]}}, "same role"),
        ({"labelling": {"tags": list("QAOO")}}, "turn 1"),
        ({"labelling": {"tags": list("QO")}}, "2 tags"),
        ({"labelling": {"tags": ["Q", None, "O", "O"]}}, "tag each row"),
        ({"labelling": {"tags": list("QOOO")}, "notes": {"9": "x"}}, "not there"),
        ({"skip": True, "notes": {"0": "x" * 1001}}, "1000 characters"),
        ({}, "send a labelling"),
    ]:
        assert cause in people[0].save(task, status=400, **fields)["detail"]
    assert server.tasks(project)[0]["annotations"] == []


def test_a_skipped_task_goes_to_others_and_can_be_taken_up_again(server, people, project, pulled):
    ann, bo, _ = people
    link = push([session("PD")], project=project).link
    ann.save(task := ann.next(link), skip=True, notes={"0": "not a chat"})
    assert ann.next(link) is None and bo.next(link)["id"] == "s1"
    [note] = status(project=project).to_json()["notes"]
    assert note == {"by": ann.email, "record": "s1", "turn": 0, "said": "s1 turn 0", "text": "not a chat"}
    assert ann.open(task)["skipped"]
    ann.save(task, "Q A0", revision=task["revision"])
    assert [given.by for given in pulled()[0].annotations] == [ann.email] and people[2].next(link) is None


def test_suggestions_are_doubted_refreshed_and_recorded(server, people, project, pulled):
    records = [session("PDPD", id=f"s{n}") for n in range(2)]

    def suggest(written, model):
        for record in records:
            record.prediction = labelling(written, model).model_copy(update={"scores": [1, 1, 0.5, 1]})
        return push(records, project=project, suggest=True)

    assert [suggest("Q O O O", "old").suggested, suggest("Q Q>0 A1 O", "模型 #2").refreshed] == [2, 2]
    result, person = suggest("Q Q>0 A1 O", "模型 #2"), people[0]
    assert result.refreshed == 0
    for written in "Q Q>0 A1 O", "Q Q A1 O":
        task = person.next(result.link)
        assert (task["suggestion"]["1"], task["doubted"]) == ("Q A0", [2])
        person.save(task, written, saw_suggestion=True)
    assert [record.annotations[0].meta["suggestion"] for record in pulled()] == ["模型 #2"] * 2
    [work] = status(project=project).to_json()["annotators"]
    assert (work["suggested"], work["accepted"]) == (2, 1)


def test_a_post_keeps_its_links_and_duplicates(server, people, project, pulled):
    post = Post(id="p", clauses=["要预约吗", "大家好，", "周六去，", "博物馆要预约吗？", "在哪里约？"])
    wanted = Labelling(tags=list("QOCQQ"), links=[(2, 3), (2, 4), (3, 4)], duplicates=[(0, 3)])
    task = people[0].next(push([post], project=project).link)
    people[0].save(task, labelling=wanted.model_dump(include={"tags", "links", "duplicates"}))
    assert said(pulled()[0].annotations[0]) == said(wanted)


def test_ten_annotators_at_once_lose_and_double_nothing(server, people, project, pulled):
    link = push([session("PD", id=f"s{n}") for n in range(10)], project=project, overlap=3).link

    def work(person):
        done = []
        while task := person.next(link):
            person.save(task, "Q A0")
            done.append((task["id"], person.email))
        return done

    with ThreadPoolExecutor(10) as pool:
        team = [*people, *pool.map(lambda _: server.sign_up(), range(7))]
        done = [pair for pairs in pool.map(work, team) for pair in pairs]
        task = people[0].next(push([session("PD", id="twice")], project=project).link)
        list(pool.map(lambda _: people[0].save(task, "Q O"), range(5)))
    assert Counter(name for name, _ in done) == {f"s{n}": 3 for n in range(10)}
    assert {(record.id, given.by) for record in pulled()[:10] for given in record.annotations} == set(done)
    assert [len(task["annotations"]) for task in server.tasks(project)] == [3] * 10 + [1]


def test_an_idle_lock_lapses_and_late_work_is_still_saved(server, people, project, pulled):
    ann, bo, cy = people
    link = push([session("PD")], project=project).link

    def idle():
        with closing(sqlite3.connect(server.folder / "label_studio.sqlite3", 60)) as database, database:
            database.execute("UPDATE tasks_tasklock SET expire_at = datetime(expire_at, '-31 minutes')")

    task = ann.next(link)
    idle()
    ann.api("POST", f"tasks/{task['ticket']}/hold")
    assert bo.next(link) is None
    idle()
    taken = bo.next(link)
    assert taken["id"] == "s1" and cy.next(link) is None
    ann.save(task, "Q A0")
    bo.save(taken, "Q O")
    assert len(pulled()[0].annotations) == 2


def test_practice_comes_first_and_gold_is_mixed_in_unseen(qads, server, people, project, pulled, tmp_path):
    link = push([session("PDPD", id=f"s{n}") for n in range(5)], project=project).link
    write_records([session("PDPD", "Q A0 O O", id="practice"), session("PD", id="bare")], file := tmp_path / "in.jsonl")
    assert "left out bare" in qads("annotate", "push", file, "--project", project, "--practice").stderr
    write_records([session("PDPD", "Q O O A0", id=f"gold{n}") for n in range(9)], file)
    assert qads("annotate", "push", file, "--project", project, "--gold", "--gold-every", 1).stdout.strip() == link
    again = session("PDPD", "Q A0 O O", id="practice").model_copy(update={"prediction": labelling("Q O O O", "fast")})
    assert push([again], project=project, gold=True, suggest=True).refreshed == 0

    person, seen = people[0], []
    practice = person.next(link)
    assert (practice["id"], practice["practice"], practice["answer"]) == ("practice", True, None)
    person.save(practice, "Q O O O")
    assert person.open(practice)["answer"] == {"0": "Q", "1": "A0", "2": "O", "3": "O"}
    person.save(practice, "Q A0 O O")
    while task := person.next(link):
        assert person.projects()[project]["left"] == 9 - len(seen)
        person.save(task, "Q A0 O O")
        seen.append(person.open(task))
    assert [task["id"][0] for task in seen] == list("sgsgsgsgs")
    ordinary, gold = ({key: task[key] for key in task.keys() - {"id", "texts", "ticket"}} for task in seen[:2])
    assert ordinary == gold and f"{project} checks" not in person.projects()
    [work] = qads("annotate", "status", "--project", project, "--json").json["annotators"]
    assert (work["tasks"], work["practice"]["accuracy"], work["gold"]["accuracy"]) == (5, 0.75, 0.5)
    assert "50% on 4" in qads("annotate", "status", "--project", project).stdout and len(pulled()) == 5


@pytest.mark.parametrize(("ordinary", "every", "order"), [(7, 3, "(s{2,4}g)+s{1,4}"), (2, 50, "ssg")])
def test_the_count_of_tasks_left_does_not_give_gold_away(server, people, project, ordinary, every, order):
    number = push([session("PD", id=f"s{n}") for n in range(ordinary)], project=project).link.split("=")[1]
    push([session("PD", "Q A0", id=f"gold{n}") for n in range(5)], project=project, gold=True, gold_every=every)
    seen, left = "", []
    while (answer := people[1].api("POST", f"projects/{number}/next"))["task"]:
        seen += answer["task"]["id"][0]
        left.append(answer["project"]["left"])
        people[1].save(answer["task"], "Q A0")
    assert re.fullmatch(order, seen) and left == list(range(len(seen), 0, -1))


def test_a_blind_rating_names_no_model_and_reports_each(qads, server, people, project, tmp_path):
    texts = "I land at midnight. Is the metro running? Where can I leave luggage?", "Hi. I am new. How do I join?"
    write_records([Post(id=f"p{n}", description=text) for n, text in enumerate(texts)], file := tmp_path / "in.jsonl")
    assert "2 to 6" in qads("annotate", "push", file, "--compare", "nss", status=2).stderr
    link = qads("annotate", "push", file, "--project", project, "--compare", "nss,segmenter", "--overlap", 2).stdout
    by_nss = [
        [segment["text"] for segment in json.loads(line)["segments"]]
        for line in qads("segment", file, "--model", "nss").stdout.splitlines()
    ]
    for person in people[:2]:
        while task := person.next(link):
            assert len(task["versions"]) == 2 and "nss" not in json.dumps(task)
            person.save(task, ratings=[[1, 1, 2, 3]] * 2, status=400)
            person.save(task, ratings=[[1, 1, 2, 0] if texts in by_nss else [1, 1, 2, 2] for texts in task["versions"]])
    report = qads("annotate", "ratings", "--project", project, "--json", "--html", tmp_path / "ratings.html").json
    assert [(row["model"], row["means"]["total"], row["posts"]) for row in report["models"]] == [
        ("segmenter", 6, 2),
        ("nss", 4, 2),
    ]
    assert (len(report["by_rater"]), report["alpha"]["total"], report["alpha"]["all_questions"]) == (4, 1, None)
    assert "qads annotate ratings" in qads("annotate", "pull", "--project", project, status=2).stderr


def test_guidelines_are_in_the_readers_language_unless_the_lead_has_edited_them(server, people, project):
    number = push([session("PD")], project=project).link.split("=")[1]

    def guidelines(language):
        return people[0].api("GET", f"projects/{number}/guidelines", headers={"Accept-Language": language})["html"]

    assert "My order has not arrived" in guidelines("en-GB") and "我的货一直没到" in guidelines("zh-CN")
    server.api("PATCH", f"/api/projects/{number}/", json={"expert_instruction": '<p onclick="x()">Our rules</p>'})
    assert guidelines("zh-CN") == "<p>Our rules</p>"
