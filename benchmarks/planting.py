"""Personal details to plant in real chats, and the real text in which people have tagged names and addresses."""

import random
import re
import string
import zlib
from collections.abc import Iterator
from functools import cache
from itertools import groupby

import jieba

from benchmarks.harness import DATA

Word = tuple[str, str]  # A word or a character, and its tag.

_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
_TITLES = "先生", "小姐", "同学", "老师", "院长"
_DOMAINS = [
    "qq.com",
    "163.com",
    "gmail.com",
    "outlook.com",
    "sina.com.cn",
    "example.co.uk",
    "mail.uni-example.de",
    "yahoo.fr",
]


def in_half(key: str, half: str) -> bool:
    """The rules are written on the `dev` half of the chats and names, and the docs report the `test` half."""
    return ("dev", "test")[zlib.crc32(key.encode()) % 2] == half


def bank_chats(half: str) -> Iterator[tuple[str, list[list[Word]]]]:
    """MultiDoGO's conversations: the customer's turns alone."""
    rows = [line.split("\t") for line in (DATA / "names/multidogo-finance.tsv").read_text("utf-8").splitlines()[1:]]
    for id, turns in groupby(rows, key=lambda row: row[0]):
        if in_half(id, half):
            yield id, [list(zip(text.split(), tags.split())) for _, text, tags in turns]


@cache
def weibo_posts() -> list[list[Word]]:
    posts = (DATA / "names/weibo-ner.conll").read_text("utf-8").strip().split("\n\n")
    return [[(line[0], line.split("\t")[1]) for line in post.split("\n")] for post in posts]


@cache
def weibo_entities(tag: str, half: str) -> list[str]:
    """Each distinct one of two or more Han characters. People's are full names, given names and nicknames."""
    found = set()
    for post in weibo_posts():
        marks = {f"B-{tag}": "\n", f"I-{tag}": ""}
        found.update("".join(marks[own] + character if own in marks else "\n" for character, own in post).split())
    return sorted(name for name in found if re.fullmatch("[一-鿿]{2,}", name) and in_half(name, half))


@cache
def _places(ending: str) -> list[str]:
    with jieba.get_dict_file() as file:
        entries = [line.decode().split() for line in file]
    places = [word for word, _, tag in entries if tag == "ns" and 3 <= len(word) <= 5 and word.endswith(ending)]
    return [place for place in places if not place.endswith(("地区", "超市", "都市", "城市", "铁路"))]


def chinese_name(draws: random.Random, half: str) -> str:
    """Masking leaves a title, so names that are tagged with theirs are not planted."""
    return draws.choice([name for name in weibo_entities("PER.NAM", half) if not name.endswith(_TITLES)])


def chinese_address(draws: random.Random, half: str) -> str:
    """Real place names from jieba's dictionary and from Weibo, with random numbers."""
    city, district, county, town, village, road, street = (draws.choice(_places(end)) for end in "市区县镇村路街")
    landmark = draws.choice(weibo_entities("LOC.NAM", half))
    number, block, room = draws.randint(1, 400), draws.randint(1, 30), draws.randint(101, 2400)
    return draws.choice(
        [
            f"{city}{district}{road}{number}号",
            f"{city}{district}{street}{number}号{block}栋{room}室",
            f"{district}{road}{number}号{landmark}{block}-{room}",
            f"{city}{county}{town}{village}{block}组",
            f"{county}{town}{village}",
            f"{city}{district}{landmark}{block}号楼{draws.randint(1, 6)}单元{room}",
            f"{city}{road}与{street}交叉口{landmark}",
        ]
    )


def _digits(form: str, draws: random.Random) -> str:
    """`#` is any digit, and `N` one from 2 to 9."""
    return re.sub("[#N]", lambda mark: str(draws.randint(0 if mark[0] == "#" else 2, 9)), form)


def chinese_phone(draws: random.Random) -> str:
    prefix = draws.choice(["130", "135", "138", "139", "150", "158", "166", "177", "186", "188", "199"])
    forms = [f"{prefix}########"] * 5 + [f"{prefix} #### ####", f"{prefix}-####-####", f"+86 {prefix}########"]
    number = _digits(draws.choice([*forms, "010-N#######", "0755N#######", "(0371)N#######"]), draws)
    return number.translate(_FULL_WIDTH) if draws.random() < 0.05 else number


def english_phone(draws: random.Random) -> str:
    area = draws.choice(["212", "305", "312", "415", "503", "617", "713"])
    american = [f"({area}) N##-####", f"{area}-N##-####", f"{area}.N##.####", f"{area}N######", f"+1 {area} N## ####"]
    others = ["074## ######", "078########", "020 7### ####", "+44 77## ######", "+91 98### #####", "+49 30 N#######"]
    return _digits(draws.choice([*american, *others, "04## ### ###", "06 1# ## ## ##"]), draws)


def id_number(draws: random.Random) -> str:
    born = f"{draws.randint(1950, 2005)}{draws.randint(1, 12):02}{draws.randint(1, 28):02}"
    first = _digits(f"{draws.choice([11, 31, 33, 37, 44, 51, 61])}0#0#{born}###", draws)
    return first + "10X98765432"[sum(int(digit) * 2 ** (17 - place) for place, digit in enumerate(first)) % 11]


def bank_card(draws: random.Random) -> str:
    first = _digits(draws.choice(["4" + "#" * 14, "52" + "#" * 13, "2223" + "#" * 11, "62" + "#" * 16]), draws)
    total = sum(sum(divmod(int(digit) * (2 - place % 2), 10)) for place, digit in enumerate(reversed(first)))
    return draws.choice(["", "", " ", "-"]).join(re.findall(".{1,4}", f"{first}{-total % 10}"))


def email(draws: random.Random) -> str:
    one, other = ("".join(draws.choices(string.ascii_lowercase, k=draws.randint(3, 8))) for _ in range(2))
    forms = [one, f"{one}.{other}", f"{one}_##", f"{one.title()}####", "N########", f"{one}+{other}", f"o'{one}"]
    return f"{_digits(draws.choice(forms), draws)}@{draws.choice(_DOMAINS)}"
