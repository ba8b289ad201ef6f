import json

import pytest
from parsel import Selector

from qads.dataset import read_records
from qads.dataset.scraping.recipes import load_recipe
from qads.dataset.scraping.scrape import scrape
from qads.dataset.scraping.urls import rewritten, same_site
from qads.schemas.errors import DataError, UsageError

RECIPE = (
    '[thread]\nurl = "link"\npage = ".page"\nnext = "a.next"\n[turns]\neach = "li"\nspeaker = "b"\ntext = "./div"\n'
)


@pytest.fixture
def scraped(tmp_path):
    def records(pages, recipe=RECIPE, **options):
        (tmp_path / "pages").mkdir(exist_ok=True)
        (tmp_path / "mine.toml").write_text(recipe)
        for name, html in pages.items():
            (tmp_path / "pages" / name).write_bytes(html if isinstance(html, bytes) else html.encode())
        scrape(tmp_path / "pages", tmp_path / "out.jsonl", site=tmp_path / "mine.toml", **options)
        return list(read_records(tmp_path / "out.jsonl"))

    return records


def test_real_phpbb_pages_give_the_posters_own_words(shared, tmp_path):
    folder = shared / "data/forums"
    report = scrape(folder / "phpbb", tmp_path / "out.jsonl", site="phpbb")
    assert (report.written, report.partial) == (4, 2)
    known = json.loads((folder / "phpbb-posts.json").read_bytes())
    same = 0
    for session in read_records(tmp_path / "out.jsonl"):
        posts = Selector((folder / "phpbb" / session.meta["file"]).read_text(encoding="utf-8")).css("div.post")
        for turn, text, post in zip(session.turns, known[session.meta["file"]], posts, strict=True):
            ours = "".join(turn.text.split())
            same += ours == "".join(text.split())
            assert turn.speaker
            assert " wrote:" not in turn.text and "hat geschrieben:" not in turn.text
            signature = "".join("".join(post.css(".signature ::text").getall()).split())
            assert not signature or signature not in ours
    assert same == 39  # Of the other 18, 17 have quotes, and the reference has only the first line of one.


def test_real_discourse_replies(shared, tmp_path):
    report = scrape(shared / "data/forums/discourse", tmp_path / "out.jsonl", site="discourse")
    sessions = {each.id: each for each in read_records(tmp_path / "out.jsonl")}
    assert {name: each.meta.get("partial") for name, each in sessions.items()} == {
        "discourse-1148": True,
        "discourse-1149": None,
        "discourse-57": None,
    }
    assert report.left_out["pages that are listings"] == 2
    assert not any("<p>" in text for each in sessions.values() for text in each.texts)


def test_the_pages_of_a_thread_are_joined_in_their_own_order(scraped):
    page = '<link href="https://forum.test/1"><i class="page">{}</i><li><b>{}</b><div>{}</div></li>{}'
    pages = {"a.html": page.format(2, "Bo", "b", ""), "b.html": page.format(1, "Ann", "a", '<a class="next" href="2">')}
    (session,) = scraped(pages | {"logo.png": b"\x89PNG"})
    assert (session.roles, session.texts) == (["asker", "responder"], ["a", "b"])
    assert session.meta == {"source": "mine", "url": "https://forum.test/1", "file": "b.html"}


def test_text_is_what_a_reader_sees(scraped):
    html = "<p>a &amp;\n <i>b</i><!-- c --></p><p>d<br><br>e <img class=emoji alt=🙂></p>"
    html += "<script>f</script><pre>g\n  h</pre>"
    assert scraped({"a.html": f"<li><b>Ann</b><div>{html}</div>"})[0].texts == ["a & b\nd\n\ne 🙂\ng\n  h"]


def test_a_page_that_states_the_wrong_encoding(scraped):
    pages = {
        "a.html": "<meta charset=utf-8><li><b>患者</b><div>最近总是头疼，晚上睡不好，应该怎么办</div>".encode("gbk")
    }
    with pytest.raises(DataError, match="--encoding gb18030"):
        scraped(pages)
    assert scraped(pages, encoding="gb18030")[0].turns[0].speaker == "患者"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"li"', '"dd"', r"nothing matches turns\.each \(dd\)"),
        ('"b"', '"u"', r"nothing matches turns\.speaker \(u\)"),
        ('"b"', '"b >"', "b > is not a valid selector"),
        ("speaker", "speeker", r"turns\.speeker: a recipe has no such key"),
        ('"li"', "li", "not a recipe in TOML.*line 6"),
    ],
)
def test_a_faulty_recipe_is_named(scraped, old, new, message):
    with pytest.raises(DataError, match=message):
        scraped({"a.html": "<li><b>Ann</b><div>a</div>"}, RECIPE.replace(old, new))


def test_bad_usage(tmp_path):
    with pytest.raises(UsageError, match="120ask, ctrip, discourse, phpbb"):
        scrape(tmp_path, site="vbulletin")
    with pytest.raises(UsageError, match="neither a folder"):
        scrape(tmp_path / "absent", site="phpbb")


@pytest.mark.parametrize(
    ("path", "api"),
    [
        ("", "/latest.json"),
        ("/forum/", "/forum/latest.json"),
        ("/hot", "/hot.json"),
        ("?order=views", "/latest.json?order=views"),
        ("/forum/?tl=en", "/forum/latest.json?tl=en"),
        ("/categories?from=/t/1", "/latest.json?from=/t/1"),
        ("/c/help/5?page=2", "/c/help/5.json?page=2"),
        ("/latest.json?page=1", "/latest.json?page=1"),
        ("/t/a-title/1148/21?u=ann", "/t/1148.json"),
        ("/t/1148/21", "/t/1148.json"),
        ("/t/1148/posts.json?post_ids=1", "/t/1148/posts.json?post_ids=1"),
    ],
)
def test_a_browsers_address_becomes_the_apis(path, api):
    assert rewritten(f"https://forum.test{path}", load_recipe("discourse")) == f"https://forum.test{api}"


def test_phpbb_may_name_the_author_only_beside_the_post(tmp_path):
    post = '<div class="post"><dl class="postprofile"><dt><a class="{}">{}</a></dl><div class="content">{}</div></div>'
    (tmp_path / "t.html").write_text(post.format("username", "Ann", "q") + post.format("username-coloured", "Bo", "a"))
    scrape(tmp_path / "t.html", tmp_path / "out.jsonl", site="phpbb")
    [session] = read_records(tmp_path / "out.jsonl")
    assert [(turn.speaker, turn.text) for turn in session.turns] == [("Ann", "q"), ("Bo", "a")]


def test_a_pattern_that_overflows_is_named(scraped):
    with pytest.raises(DataError, match=r"mine\.toml: .*regular expression"):
        scraped({}, "root_ends_at = 'a{99999999999}'\n" + RECIPE)


def test_what_counts_as_the_same_site():
    assert same_site("https://www.forum.test/a", "http://forum.test")
    for other in "http://forum.test:81", "http://a.forum.test", "http://forum.test.other.test", "ftp://forum.test":
        assert not same_site(other, "http://forum.test")
