import json

import httpx
import pytest

from qads.annotate.campaign import upload as uploads
from qads.annotate.campaign.push import push
from qads.annotate.form.tasks import windows
from qads.annotate.studio import connection
from qads.dataset import read_records, write_records
from qads.schemas import Labelling, Post
from tests.annotate.proxy import proxy
from tests.builders import labelling, session


@pytest.fixture
def corpus(tmp_path):
    records = [session("PDPD", id=f"s{n}") for n in range(12)]
    records[0].meta, records[0].turns[1].speaker, records[0].turns[1].meta = {"来源": [1]}, "Dr", {"at": "09:00"}
    write_records(records, tmp_path / "corpus.jsonl")
    return tmp_path / "corpus.jsonl"


@pytest.fixture
def faults(request, monkeypatch):
    """A proxy before the server. Put in the list a function of the request that gives "refuse", "lose" or None."""
    server, rules = request.getfixturevalue("stock_server" if "stock_server" in request.fixturenames else "server"), []

    def answer(request, forward):
        if (fault := rules and rules[0](request)) == "refuse":
            return httpx.Response(503)
        response = forward()
        return None if fault == "lose" else response

    with proxy(server, answer) as url:
        monkeypatch.setenv("LABEL_STUDIO_URL", url)
        monkeypatch.setenv("LABEL_STUDIO_API_KEY", server.token)
        monkeypatch.setattr(connection, "_PAUSES", (0, 0))
        monkeypatch.setattr(connection, "_PAGE", 5)
        monkeypatch.setattr(uploads, "_BATCH_TASKS", 3)
        yield rules


def script(request_part, *faults):
    """The faults in turn for requests that match, the last for ever."""
    left = list(faults)
    return lambda request: (left.pop(0) if len(left) > 1 else left[0]) if request_part in request else None


def ids(server, project):
    return [task["meta"]["qads"]["id"] for task in server.tasks(project)]


def test_pushing_twice_adds_nothing_and_records_come_back_whole(qads, server, project, corpus):
    qads("annotate", "push", corpus, "--project", project)
    assert "Pushed 0 sessions" in qads("annotate", "push", corpus, "--project", project).stderr
    assert qads("annotate", "pull", "--project", project).stdout_bytes == corpus.read_bytes()
    assert "split answer" in server.project_named(project)["expert_instruction"]
    write_records([session("PD", id="s1")], corpus)
    assert "other text under that id" in qads("annotate", "push", corpus, "--project", project).stderr
    assert "has other text" in qads("annotate", "pull", "--project", project, "--into", corpus, status=1).stderr


def test_more_overlap_reopens_a_task_and_takes_its_suggestion_away(qads, server, project, corpus):
    write_records([record := session("PD")], corpus)
    qads("annotate", "push", corpus, "--project", project)
    qads("annotate", "push", corpus, "--project", project, "--suggest", "fast")
    [task] = server.tasks(project)
    assert task["predictions"][0]["model_version"] == server.project_named(project)["model_version"]
    server.annotate(task, record, labelling("Q A0"), parent_prediction=task["predictions"][0]["id"])
    qads("annotate", "push", corpus, "--project", project, "--overlap", 2)
    [task] = server.tasks(project)
    assert (task["overlap"], task["is_labeled"], task["predictions"], len(task["annotations"])) == (2, False, [], 1)


def test_rounds_take_new_records_and_overlap_a_share_without_suggestions(qads, server, project, corpus):
    arguments = "--sample", 5, "--overlap", 3, "--overlap-share", 0.4, "--suggest", "gdn"
    assert "inflate agreement" in qads("annotate", "push", corpus, "--project", project, *arguments).stderr
    qads("annotate", "push", corpus, "--project", project, *arguments)
    assert len(set(ids(server, project))) == 10
    seen = sorted((task["overlap"], len(task["predictions"])) for task in server.tasks(project))
    assert seen == [(1, 1)] * 6 + [(3, 0)] * 4
    qads("annotate", "push", corpus, "--project", project, *arguments, "--suggest-overlapping")
    assert [len(task["predictions"]) for task in server.tasks(project)] == [1] * 12
    assert qads("annotate", "status", "--project", project, "--json").json["labellings_wanted"] == 7 + 5 * 3


def test_status_has_a_page(qads, server, tmp_path):
    qads("annotate", "status", "--project", server.project, "--html", page := tmp_path / "status.html")
    assert f"Project {server.project}" in page.read_text(encoding="utf-8")


def test_a_random_sample_is_all_that_is_predicted(server, project, corpus):
    seen = []

    def predict(records):
        for record in records:
            seen.append(record.id)
            yield record.model_copy(update={"prediction": labelling("Q A0 O O", "m")})

    push(read_records(corpus), project=project, sample=3, suggest=True, predict=predict)
    assert seen == ids(server, project) and len(seen) == 3


def test_the_model_that_chose_a_record_reaches_the_corpus(qads, server, project, corpus):
    records = list(read_records(corpus))
    for n, record in enumerate(records):
        record.prediction = Labelling(by="mine", tags=["O"] * 4, scores=[1 - n / 20] * 4)
    write_records(records, corpus)
    qads("annotate", "push", corpus, "--project", project, "--sample", 2, "--select", "uncertain")
    qads("annotate", "pull", "--project", project, "--into", corpus)
    assert [record.meta.get("selected_by") for record in read_records(corpus)] == [None] * 10 + ["mine"] * 2


def test_a_corpus_is_pulled_into_with_the_options_that_it_was_pushed_with(qads, server, project, tmp_path):
    table, output = tmp_path / "chats.csv", tmp_path / "labelled.jsonl"
    table.write_bytes(saved := "会话ID,角色,所说\n1,患者,能吃药吗\n1,医生,可以\n2,患者,你好\n".encode("gb18030"))
    reading = "--project", project, "--encoding", "gb18030", "--column", "text=所说"
    assert "Pushed 1 session as 1 task" in qads("annotate", "push", table, *reading, "--sample", 1).stderr
    assert "left as it is" in qads("annotate", "pull", "--into", table, *reading, status=2).stderr
    assert "for the corpus of --into" in qads("annotate", "pull", *reading, status=2).stderr
    qads("annotate", "pull", "--into", table, *reading, "-o", output)
    assert [record.texts for record in read_records(output)] == [["能吃药吗", "可以"], ["你好"]]
    assert table.read_bytes() == saved
    onto_itself = "--project", project, "--into", output, "-o", output, "--skip-invalid"
    assert "left as it is" in qads("annotate", "pull", *onto_itself, status=2).stderr


@pytest.mark.parametrize("broken", ["/import", "PATCH /api/tasks"])
def test_an_interrupted_sample_is_finished_not_drawn_again(qads, server, project, corpus, faults, broken):
    command = "annotate", "push", corpus, "--project", project, "--sample", 6, "--overlap", 2, "--overlap-share", 0.5
    faults.append(script(broken, *[None] * (1 if broken == "/import" else 2), "refuse"))
    assert "run the command again" in qads(*command, status=1).stderr
    faults.clear()
    assert "finishing the push" in qads(*command).stderr
    assert [task["overlap"] for task in server.tasks(project)] == [2, 1] * 3


def test_a_session_cut_short_gets_its_other_windows(qads, stock_server, project, corpus, faults):
    write_records([long := session("PD" * 60)], corpus)
    faults.append(script("/import", None, "refuse"))
    qads("annotate", "push", corpus, "--project", project, status=1)
    faults.clear()
    qads("annotate", "push", corpus, "--project", project)
    starts = [task["meta"]["qads"]["start"] for task in stock_server.tasks(project)]
    assert starts == [span.start for span in windows(long)]


def test_transient_errors_neither_double_nor_lose_a_task(qads, server, project, corpus, faults, tmp_path):
    faults.append(script("/import", "lose", "refuse", None))
    qads("annotate", "push", corpus, "--project", project)
    assert ids(server, project) == [f"s{n}" for n in range(12)]
    faults[0] = script("GET /api/tasks", None, "refuse", "lose", None)
    qads("annotate", "pull", "--project", project, "-o", output := tmp_path / "pulled.jsonl")
    assert output.read_bytes() == corpus.read_bytes()
    faults[0] = script("GET /api/tasks", None, "refuse")
    qads("annotate", "pull", "--project", project, "-o", output, status=1)
    assert output.read_bytes() == corpus.read_bytes()


@pytest.mark.parametrize("way", ["-o", "--into", "both"])
def test_a_later_pull_keeps_what_the_server_has_lost(qads, server, project, corpus, tmp_path, way):
    records = list(read_records(corpus))
    push(records[:2], project=project)
    first, second = server.tasks(project)
    annotation = server.annotate(first, records[0], labelling("Q A0 O O"))
    server.annotate(second, records[1], labelling("Q O O A0"))
    output = corpus if way == "--into" else tmp_path / "pulled.jsonl"
    command = "annotate", "pull", "--project", project, *(["--into", corpus, "-o"] if way == "both" else [way]), output
    qads(*command)
    saved = output.read_bytes()
    assert "Warning" not in qads(*command).stderr and output.read_bytes() == saved
    server.api("DELETE", f"/api/annotations/{annotation['id']}/")
    server.api("DELETE", f"/api/tasks/{second['id']}/")
    assert qads(*command).stderr.count("no longer on the server") == 2
    assert output.read_bytes() == saved and saved.count(b"admin@example.org") == 2


def test_an_audit_sends_only_the_window_in_doubt_and_keeps_what_it_replaces(qads, stock_server, project, corpus):
    server, words = stock_server, ["Q", "A0"] + ["O"] * 118
    words[116:118] = "Q", "Q>116"  # The stock form has no button for this link.
    words[119] = "A0"  # Beyond the form's usual reach.
    record = session("PD" * 60, " ".join(words))
    record.gold.meta["method"] = "two experts"
    record.meta["audit"], record.prediction = {"turns": [118]}, labelling("O " * 118 + "Q O", "fast")
    write_records([record], corpus)
    qads("annotate", "push", corpus, "--project", project, "--review")
    [task] = server.tasks(project)
    assert task["data"]["rows"][-2]["opinions"] == "gold: O · fast: Q" and "A0" in task["data"]["rows"][-1]["targets"]
    words[118] = "Q"
    server.annotate(task, record, wanted := labelling(" ".join(words)))
    for _ in range(2):
        qads("annotate", "pull", "--project", project, "--into", corpus)
        [reviewed] = read_records(corpus)
        assert (reviewed.gold.tags, reviewed.gold.all_links) == (wanted.tags, wanted.all_links)
        assert reviewed.gold.meta["replaced"]["tags"] == record.gold.tags and not reviewed.annotations


def test_a_pull_finds_the_project_of_posts_and_spares_a_corpus_of_another(qads, server, project, corpus, tmp_path):
    write_records([Post(id=project, title="Why? How?")], posts := tmp_path / "posts.jsonl")
    qads("annotate", "push", posts)
    assert "from qads posts" in qads("annotate", "pull", "--into", posts).stderr
    before = corpus.read_bytes()
    message = qads("annotate", "pull", "--project", "qads posts", "--into", corpus, status=1).stderr
    assert "none of the records of project qads posts" in message and corpus.read_bytes() == before


def test_a_disputed_post_is_reviewed_in_the_stock_form(stock_server, project):
    server = stock_server
    post = Post(id="p", clauses=["要预约吗", "周六去", "怎么约"])
    post.annotations = [Labelling(by=by, tags=list("QCQ"), links=[(1, q)]) for by, q in (("a", 0), ("b", 2), ("c", 2))]
    push([post], project=project, review=True)
    [task] = server.tasks(project)
    assert task["data"]["rows"][1]["opinions"] == "a: C →0 · b: C →2 · c: C →2"
    assert ["→2"] in [result["value"]["choices"] for result in task["predictions"][0]["result"]]
    assert "复核" in server.project_named(project)["expert_instruction"]


def test_what_cannot_be_done_is_told(qads, server, project, corpus, tmp_path):
    (posts := tmp_path / "posts.json").write_text(json.dumps([{"id": "p", "title": "Why? How?"}]))
    assert "1 is pre-filled" in qads("annotate", "push", posts, "--project", project, "--suggest", "segmenter").stderr
    for arguments, status, cause in [
        (("push", corpus, "--project", project), 1, "is for labelling posts"),
        (("push", corpus, posts, "--project", project + "x"), 1, "push them apart"),
        (("push", corpus, "--project", project + "x", "--suggest", "segmenter"), 2, "is a segmenter"),
        (("push", corpus, "--project", "ab"), 2, "3 to 50 characters"),
        (("push", corpus, "--select", "uncertain"), 2, "needs --sample"),
        (("push", corpus, "--overlap-share", 0.5), 2, "needs --overlap"),
        (("push", corpus, "--sample", 1, "--select", "uncertain", "--model", "nope"), 2, "nope is neither"),
        (("push", corpus, "--review", "--project", project + "x"), 0, "Nothing to review"),
        (("pull", "--project", project + "x"), 1, "no project named"),
        (("pull", "--project", project, "--into", posts), 2, "add -o OUT"),
    ]:
        assert cause in qads("annotate", *arguments, status=status).stderr
