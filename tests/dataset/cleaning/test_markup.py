import pytest


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('<p class="x">发烧<b>三天</b></p><p>怎么办</p>', "发烧三天\n怎么办"),
        ("one<br>two<BR /><br/>three", "one\ntwo\n\nthree"),
        ("a<script>alert(1)</script><!-- note --><style>p {}</style>b", "ab"),
        ('see <a href="http://example.org/?a=1&b=2" target=_blank>this</a>', "see this"),
        ('fine <img class="emoji" alt="😀" src="a.png">', "fine 😀"),
        ("[b]bold[/b] [url=http://example.org][i]link[/i][/url] [img]a.png[/img]", "bold link"),
        ("ALT&gt;40&nbsp;&amp;&#20320;&#x597D;", "ALT>40 &你好"),
        ("&amp;lt;b&amp;gt;twice&lt;/b&gt;", "twice"),
        ("& quot ; 头疼 & quot ;", '" 头疼 "'),
        ("a\x00b\u200bc\ufeff\u202ed\x1b[31me\ufffd&#xD83D;", "abcde"),
        ("one\r\ntwo\rthree\u2028four", "one\ntwo\nthree\nfour"),
        ("<img src=a.png>", None),
        (" \n\u3000", None),
    ],
)
def test_markup_and_controls_go(turn_after, text, expected):
    assert turn_after(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "👩‍⚕️ ❤️ 👍🏽 1️⃣ 🇨🇳 🏴\U000e0067\U000e0062\U000e007f",
        "first\n\n  second\tthird",
        "血糖<7，血压>140",
        "if a<b and c>d, <sigh> <3",
        "x[i] = y[b] [流泪] [HBsAg]",
        "R&D; AT&T http://example.org/?a=1&copy=2",
        "write `<br>` or\n```\n<div>\n```",
    ],
)
def test_text_that_only_looks_like_markup_stays(turn_after, text):
    assert turn_after(text) == text


def test_endless_nesting_is_disarmed(turn_after):
    text = turn_after("<" * 500 + "b>" * 500)
    assert "<" not in text
    assert turn_after(text) == text


def test_markup_can_be_kept(turn_after):
    assert turn_after("<b>a</b>&amp;\x07", markup=False) == "<b>a</b>&amp;"
