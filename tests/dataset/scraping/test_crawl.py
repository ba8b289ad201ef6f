import json
import subprocess
import sys
import time
from itertools import pairwise

import psutil
import pytest

from qads.dataset import read_records
from qads.dataset.scraping.scrape import scrape
from qads.schemas.errors import DataError, ServiceError


def listing(*threads, next=None):
    links = "".join(f'<a class="topictitle" href="{each}">x</a>' for each in threads)
    return f"<html><body>{links}{pagination(next)}"


def thread(*posts, next=None):
    html = "".join(
        f'<div class="post" id="p{text[:9]}"><p class="author"><strong>{name}</strong></p>'
        f'<div class="content">{text}</div><div class="signature">Sent from my desk</div></div>'
        for name, text in posts
    )
    return f"<html><body>{html}{pagination(next)}"


def pagination(next):
    return f'<div class="pagination"><ul><li class="next"><a href="{next}">more</a></ul></div>' if next else ""


def topic(number):
    return f"/viewtopic.php?t={number}"


def forum(site, count):
    site.pages["/"] = listing(*map(topic, range(count)))
    site.pages |= {topic(n): thread(("Ann", f"q{n}"), ("Bo", f"a{n}")) for n in range(count)}


def test_a_forum_with_every_fault(site, other_site, tmp_path, qads):
    output = tmp_path / "out.jsonl"
    forum(site, 10)
    gbk = thread(("患者", "头疼怎么办"), ("医生", "多休息")).replace("<html>", '<html><meta charset="gb2312">')
    site.pages |= {
        "/robots.txt": "User-agent: qads\nDisallow: /viewtopic.php?t=7",
        "/": listing(*map(topic, range(5)), other_site.url + topic(20), next="/?start=5&sid=abc"),
        "/?start=5": listing(topic(0) + "&sid=abc#top", *map(topic, range(5, 10)), next="/"),
        topic(0): thread(("Ann", "q0"), ("Bo", "a<br>0<blockquote>q0</blockquote>"), next=topic(0) + "&start=2"),
        topic(0) + "&start=2": thread(("Ann", "q0"), ("Cy", "<blockquote>a</blockquote>"), ("Ann", "thanks")),
        topic(1): [(429, {"Retry-After": "1"}, ""), site.pages[topic(1)]],
        topic(2): [(525, {}, ""), site.pages[topic(2)]],
        topic(3): [site.stall, site.pages[topic(3)]],
        topic(4): (302, {"Location": topic(4)}, ""),
        topic(5): gbk.encode("gbk"),
        topic(6): (302, {"Location": other_site.url + topic(6)}, ""),
        topic(8): [*[(503, {}, "")] * 4, site.pages[topic(8)]],
        topic(9): (404, {}, ""),
    }
    command = "scrape", site.url, "--site", "phpbb", "-o", output, "--delay", 0, "--timeout", 1, "--contact", "a@b.test"
    notes = qads(*command).stderr
    records = list(read_records(output))
    assert [record.id for record in records] == [f"127.0.0.1-{n}" for n in (0, 1, 2, 3, 5)]
    assert [(turn.role, turn.speaker, turn.text) for turn in records[0].turns] == [
        ("asker", "Ann", "q0"),
        ("responder", "Bo", "a\n0"),
        ("asker", "Ann", "thanks"),
    ]
    assert records[0].meta == {"source": "phpbb", "url": site.url + topic(0)}
    assert records[-1].texts == ["头疼怎么办", "多休息"]
    for count in "on another site: 2", "redirect loop: 1", "robots.txt: 1", "HTTP 503: 1", "HTTP 404: 1", "own: 1":
        assert count in notes
    refused = site.paths.index(topic(1))
    assert site.times[refused + 1] - site.times[refused] >= 1
    assert topic(7) not in site.paths
    assert other_site.paths == []
    assert all(agent.startswith("qads/") and "a@b.test" in agent for agent in site.agents)

    assert "Run the same command again" in notes
    site.paths.clear()
    qads(*command)
    assert [record.id for record in read_records(output)] == [f"127.0.0.1-{n}" for n in (0, 1, 2, 3, 5, 8)]
    assert topic(0) not in site.paths
    assert list(tmp_path.iterdir()) == [output]


def test_crawl_delay_and_limit(site, tmp_path):
    forum(site, 5)
    site.pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.4"
    assert scrape(site.url, tmp_path / "out.jsonl", site="phpbb", delay=0, limit=2).written == 2
    assert site.paths == ["/robots.txt", "/", topic(0), topic(1)]
    assert min(b - a for a, b in pairwise(site.times)) >= 0.4


def test_robots_txt_is_followed_to_another_host(site, other_site, tmp_path):
    forum(site, 2)
    site.pages["/robots.txt"] = (301, {"Location": other_site.url + "/rules.txt"}, "")
    other_site.pages["/rules.txt"] = f"User-agent: *\nDisallow: {topic(0)}"
    assert scrape(site.url, tmp_path / "out.jsonl", site="phpbb", delay=0).written == 1
    assert (site.paths, other_site.paths) == (["/robots.txt", "/", topic(1)], ["/rules.txt"])


def test_a_discourse_topic_that_ends_in_a_notice_is_whole(site, tmp_path):
    first = {"id": 1, "post_number": 1, "username": "ann", "cooked": "<p>Why?</p>"}
    closed = {"id": 2, "post_number": 2, "username": "system", "cooked": "Closed.", "post_type": 3}
    site.pages |= {
        "/hot.json": json.dumps({"topic_list": {"topics": [{"id": 5}]}}),
        "/t/5.json": json.dumps({"id": 5, "post_stream": {"posts": [first], "stream": [1, 2]}}),
        "/t/5/posts.json?post_ids%5B%5D=2": json.dumps({"id": 5, "post_stream": {"posts": [closed]}}),
    }
    report = scrape(site.url + "/hot", tmp_path / "out.jsonl", site="discourse", delay=0)
    assert (report.written, report.partial, dict(report.left_out)) == (1, 0, {})


def test_a_killed_crawl_opened_no_port_and_resumes(site, tmp_path):
    output = tmp_path / "out.jsonl"
    forum(site, 4)
    site.pages[topic(2)] = [site.stall, site.pages[topic(2)]]
    command = [sys.executable, "-m", "qads.cli", "scrape", site.url, "--site", "phpbb", "-o", output, "--delay", "0"]
    with subprocess.Popen(command) as process:
        try:
            while topic(2) not in site.paths and process.poll() is None:
                time.sleep(0.02)
            family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
            assert not [each for member in family for each in member.net_connections() if each.status == "LISTEN"]
        finally:
            process.kill()
    deadline = time.monotonic() + 20
    while any(map(is_running, family)):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    (journal,) = tmp_path.iterdir()
    with journal.open("ab") as file:
        file.write(b'["cut sho')
    site.paths.clear()
    scrape(site.url, output, site="phpbb", delay=0)
    assert site.paths == ["/robots.txt", topic(2), topic(3)]
    assert [record.texts for record in read_records(output)] == [[f"q{n}", f"a{n}"] for n in range(4)]


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_long_discourse_topic_is_paged(site, shared, tmp_path):
    folder = shared / "data/forums/discourse"
    rest = [{"id": n, "post_number": n, "username": "late", "cooked": f"<p>post {n}</p>"} for n in (21, 22)]
    site.pages |= {
        "/forum/latest.json": json.dumps(
            {"topic_list": {"topics": [{"id": 1149}], "more_topics_url": "/forum/latest?page=1"}}
        ),
        "/forum/latest.json?page=1": (folder / "discourse_topics.json").read_bytes(),
        "/forum/t/1148.json": (folder / "discourse_topic_1148.json").read_bytes(),
        "/forum/t/1149.json": (folder / "discourse_topic_1149.json").read_bytes(),
        "/forum/t/1148/posts.json?post_ids%5B%5D=21&post_ids%5B%5D=22": json.dumps({"post_stream": {"posts": rest}}),
    }
    report = scrape(site.url + "/forum", tmp_path / "out.jsonl", site="discourse", delay=0)
    short, long = read_records(tmp_path / "out.jsonl")
    assert len(short.turns) == 2
    assert len(long.turns) + report.left_out["turns with no words of their own"] == 22
    assert long.texts[-2:] == ["post 21", "post 22"]
    assert long.meta["url"].startswith(site.url + "/forum/t/") and "partial" not in long.meta


def test_120ask_counts_its_pages_and_has_two_layouts(site, tmp_path):
    def page(link):
        return f'<div class="cla_left"><ul class="cla_list"><li><a href="{link}">x</a></ul></div>'

    chat = '<i class="p_chatliface">{}</i><p class="p_chatcont">{}</p>'
    site.pages |= {
        "/shilu/list/3": page("/shilu/a.html"),
        "/shilu/list/3?p=2": page("/shilu/b.html"),
        "/shilu/list/3?p=3": page("/shilu/b.html"),
        "/shilu/a.html": '<div class="p_zixunbox"><p><span>患者：<br>能吃吗</span><p><span>医生<br>能<br>少吃',
        "/shilu/b.html": chat.format("患者", "疼") + chat.format("医生", "哪里"),
    }
    assert not scrape(site.url + "/shilu/list/3", tmp_path / "out.jsonl", site="120ask", delay=0).left_out
    first, second = read_records(tmp_path / "out.jsonl")
    assert (first.texts, second.texts) == (["能吃吗", "能\n少吃"], ["疼", "哪里"])
    assert first.roles == second.roles == ["患者", "医生"]
    assert "/shilu/list/3?p=4" not in site.paths


def test_ctrip_gives_posts(site, tmp_path):
    site.pages |= {
        "/asks": '<ul class="asklist"><li href="/asks/1.html">x</ul><a class="nextpage" href="/asks/p2">下一页</a>',
        "/asks/p2": '<ul class="asklist"><li data-href="/asks/2.html">x</ul><a class="nextpage" href="javascript:;">',
        "/asks/1.html": '<h1 class="ask_title">怎么去？</h1><p id="host_asktext">带着孩子。</p>',
        "/asks/2.html": '<h1 class="ask_title">住哪里？</h1>',
    }
    scrape(site.url + "/asks", tmp_path / "out.jsonl", site="ctrip", delay=0)
    posts = [(post.title, post.description) for post in read_records(tmp_path / "out.jsonl")]
    assert posts == [("怎么去？", "带着孩子。"), ("住哪里？", "")]


def test_a_recipe_that_does_not_fit_stops_early_and_names_the_selector(site, tmp_path):
    forum(site, 30)
    site.pages = {path: page.replace("content", "words") for path, page in site.pages.items()}
    with pytest.raises(DataError, match=r"t=0: .*nothing matches turns\.text \(div\.content\)"):
        scrape(site.url, tmp_path / "out.jsonl", site="phpbb", delay=0)
    assert len(site.paths) == 12
    assert not (tmp_path / "out.jsonl").exists()


@pytest.mark.parametrize(
    ("pages", "message", "asked"),
    [
        ({"/robots.txt": (500, {}, "")}, r"robots\.txt cannot be read \(HTTP 500\)", 0),
        ({"/robots.txt": (501, {}, "")}, r"robots\.txt cannot be read \(HTTP 501\)", 0),
        ({"/": (429, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}, "")}, "asks for a pause", 1),
    ],
)
def test_a_site_that_says_not_now_is_left_alone(site, tmp_path, pages, message, asked):
    site.pages = pages
    with pytest.raises(ServiceError, match=message):
        scrape(site.url, tmp_path / "out.jsonl", site="phpbb", delay=0)
    assert site.paths.count("/") == asked
    assert not list(tmp_path.iterdir())
