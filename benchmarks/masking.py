"""What masking misses of the details planted or tagged in real chats, and how many other turns it touches.

python -m benchmarks.masking [dev] [numbers] [chinese] [english] [untouched]

With `dev`, it reads the half that the rules are written on, and prints the mistakes.
"""

import random
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby

import jieba

from benchmarks import planting
from benchmarks.harness import DATA, consultations
from qads.dataset import CleanSettings, read_records
from qads.dataset.cleaning.cleaner import Cleaner
from qads.dataset.cleaning.pii.kinds import ALL_KINDS, DEFAULT_KINDS, PLACEHOLDER, Detail
from qads.schemas import Session, Turn

SHOPS = "service/zh-shop-csds", "service/zh-shop-jddc", "raw/csds-unlabelled"
SUPPORT = "service/en-support-ibm", "service/en-support-tweetsumm", "service/en-booking-star"
ROUNDS = 5

# What counts as a cue here is simpler than the product's rules, and apart from them: a word just before the slot, or
# a request in the turn before one that the slot opens.
CUES = {
    "姓名": ("(姓名|名字|我叫|(收货|收件|联系|签收)人|配送员)[是为:： ]*$", "贵姓|称呼|(提供|留).*(姓名|名字)"),
    "地址": ("(地址|住址|[寄送改]到|改[成为])[是为:： ]*[一-鿿]{0,3}$", "地址|改.?哪里"),
}
REQUESTS = {"name": "May I have your name, please?", "address": "And what is the new address?"}


class Tally:
    """The share of hits in each row. On the dev half it prints the cases that went wrong."""

    def __init__(self, half: str) -> None:
        self.half, self._rows = half, defaultdict[str, list[bool]](list)

    def add(self, row: str, hit: bool, case: str, *, wanted: bool = True) -> None:
        self._rows[row].append(hit)
        if self.half == "dev" and hit != wanted:
            print(f"  {row}: {case!r}")

    def show(self) -> None:
        for row, hits in sorted(self._rows.items()):
            print(f"{row}: {sum(hits) / len(hits):.2%} of {len(hits):,}")


def chats(half: str, *names: str) -> list[Session]:
    records = (record for name in names for record in read_records(DATA / f"{name}.jsonl"))
    return [record for record in records if isinstance(record, Session) and planting.in_half(record.id, half)]


def masked(roles: list[str], texts: list[str], kinds: tuple[Detail, ...] = ALL_KINDS) -> list[str]:
    """The texts after masking alone, so that every turn keeps its place."""
    settings = CleanSettings(mask=kinds, markup=False, notices=False, pseudonyms=False, min_turns=1, min_parties=1)
    cleaner = Cleaner(settings)
    cleaner.add(
        Session(id="s", turns=[Turn(role=role, text=f"{text.strip() or '.'}") for role, text in zip(roles, texts)])
    )
    return cleaner.kept[0].texts


def is_gone(value: str, original: str, result: str) -> bool:
    """No two of its characters in a row are left, apart from those that the turn had anyway."""
    result = PLACEHOLDER.sub("\n", result)
    pairs = {value[place : place + 2] for place in range(len(value) - 1)}
    return all(result.count(pair) <= original.count(pair) for pair in pairs if pair.isalnum())


def plant(chat: Session, turn: int, span: tuple[int, int], value: str, kinds: tuple[Detail, ...]) -> tuple[bool, str]:
    """Whether the value goes when it takes the place of that span, and what the turn becomes."""
    first, text = max(0, turn - 6), chat.texts[turn]
    before, after = text[: span[0]], text[span[1] :]
    result = masked(chat.roles[first : turn + 1], [*chat.texts[first:turn], before + value + after], kinds)[-1]
    return is_gone(value, f"{before}\n{after}", result), f"{before[-20:]}«{value}»{after[:12]} -> {result[:70]}"


def slots(sessions: list[Session], name: str) -> Iterator[tuple[Session, int, tuple[int, int]]]:
    """Where the shop chats' publishers took a detail out."""
    for chat in sessions:
        for turn, text in enumerate(chat.texts):
            yield from ((chat, turn, slot.span()) for slot in re.finditer(rf"\[{name}x?\](?!\d)", text))


def numbers(tally: Tally) -> None:
    draws, shops = random.Random(0), chats(tally.half, *SHOPS)
    chinese: dict[str, Callable[[random.Random], str]] = {
        "电话": planting.chinese_phone,
        "邮箱": planting.email,
        "身份证号": planting.id_number,
    }
    for name, make in chinese.items():
        for slot in [*slots(shops, name)] * ROUNDS:
            tally.add("numbers and e-mail, in the shop chats' slots", *plant(*slot, make(draws), DEFAULT_KINDS))
    for language, sessions, makers in (
        ("Chinese", shops + chats(tally.half, "service/zh-clinic-dialmed"), [*chinese.values(), planting.bank_card]),
        ("English", chats(tally.half, *SUPPORT), [planting.english_phone, planting.email, planting.bank_card]),
    ):
        for _ in range(3_000):
            chat = draws.choice(sessions)
            text = chat.texts[turn := draws.randrange(len(chat.turns))]
            if language == "Chinese":
                # Not inside a slot, nor beside a letter or a digit, which would make it another value.
                ends = [
                    0,
                    *(end for _, _, end in jieba.tokenize(text) if text.count("[", 0, end) <= text.count("]", 0, end)),
                ]
                places = [end for end in ends if not re.search("[!-+.-9@-~]", text[max(0, end - 1) : end + 1])]
                place, value = draws.choice(places or [len(text)]), " " * (not places) + draws.choice(makers)(draws)
            else:
                place = draws.choice([word.end() for word in re.finditer(r"\S+", text)] or [0])
                value = f" {draws.choice(makers)(draws)}"
            row = f"numbers and e-mail, between any two words, {language}"
            tally.add(row, *plant(chat, turn, (place, place), value, DEFAULT_KINDS))


def chinese(tally: Tally) -> None:
    draws, shops = random.Random(0), chats(tally.half, *SHOPS)
    for name, kind, make in ("姓名", "names", planting.chinese_name), ("地址", "addresses", planting.chinese_address):
        cue, request = CUES[name]
        for chat, turn, span in slots(shops, name):
            before = chat.texts[turn][: span[0]]
            asked = turn and chat.roles[turn - 1] != chat.roles[turn] and re.search(request, chat.texts[turn - 1])
            cued = re.search(cue, before) or (asked and len(before) <= 3 * (kind == "addresses"))
            for _ in range(4 * ROUNDS if cued else 1):
                row = f"Chinese {kind}, {'after a cue' if cued else 'no cue'}"
                tally.add(row, *plant(chat, turn, span, make(draws, tally.half), ALL_KINDS))


def english(tally: Tally) -> None:
    """The corpus lacks the agent's turns, so a turn with no cue of its own is tried after a request too."""
    for _, turns in planting.bank_chats(tally.half):
        texts = [" ".join(word for word, _ in turn) for turn in turns]
        for turn, text, result in zip(turns, texts, masked(["customer"] * len(texts), texts)):
            tags = {tag for _, tag in turn}
            if tags.isdisjoint(REQUESTS):
                tally.add("touched, bank chat", _has_name_or_address(result), result, wanted=False)
            for tag, words in groupby(turn, key=lambda word: word[1]):
                if tag in REQUESTS:
                    gone = partial(_words_are_gone, [word for word, _ in words], [w for w, own in turn if own != tag])
                    if re.search(tag, text):
                        tally.add(f"English {tag}, after a cue", gone(result), f"{text} -> {result}")
                    else:
                        reply = masked(["agent", "customer"], [REQUESTS[tag], text])[1]
                        tally.add(f"English {tag}, no cue", gone(result), f"{text} -> {result}")
                        tally.add(f"English {tag}, after a request", gone(reply), f"{text} -> {reply}")


def _words_are_gone(words: list[str], others: list[str], result: str) -> bool:
    return all(result.split().count(word) <= others.count(word) for word in words)


def _has_name_or_address(text: str) -> bool:
    return "[NAME]" in text or "[ADDRESS]" in text


def untouched(tally: Tally) -> None:
    """Turns with nothing planted or tagged. Some hold a real detail, so these shares are upper bounds on mistakes."""
    clinics = chats(tally.half, "service/zh-clinic-dialmed")
    clinics += [chat for chat in consultations("train-700") if planting.in_half(chat.id, tally.half)]
    for name, sessions in (
        ("shop chats", chats(tally.half, *SHOPS)),
        ("clinic chats", clinics),
        ("English support", chats(tally.half, *SUPPORT)),
        ("Gitter", chats(tally.half, "service/en-community-gitter")),
    ):
        for chat in sessions:
            for text, result in zip(chat.texts, masked(chat.roles, chat.texts)):
                around = " | ".join(_differences(text, result))
                if not re.search(r"\[(姓名|地址)x?\]", text):
                    tally.add(f"touched, {name}", _has_name_or_address(result), around, wanted=False)
                fixed = any(f"[{kind.upper()}]" in result for kind in DEFAULT_KINDS)
                tally.add(f"touched by default, {name}", fixed, around, wanted=False)


def _differences(text: str, result: str) -> Iterator[str]:
    kept = PLACEHOLDER.split(result)
    if len(kept) > 1 and (match := re.fullmatch("(.+?)".join(map(re.escape, kept)), text.strip(), re.DOTALL)):
        for before, value, after in zip(kept, match.groups(), kept[1:]):
            yield f"{before[-16:]}«{value}»{after[:10]}"


def main(parts: tuple[str, ...] = ()) -> None:
    jieba.setLogLevel("ERROR")
    tally = Tally("dev" if "dev" in parts else "test")
    for part in numbers, chinese, english, untouched:
        if not set(parts) - {"dev"} or part.__name__ in parts:
            part(tally)
    tally.show()
    print("targets: 99% of numbers and e-mail; 90% of names and addresses after a cue; under 1% of turns touched")


if __name__ == "__main__":
    main(tuple(sys.argv[1:]))
