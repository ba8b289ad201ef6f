"""Which of the two languages a text is in."""

import re

HAN = re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f]")
WORD = re.compile(r"[^\W\d_]{2,}")


def is_english(text: str) -> bool:
    """Whether the text is in spaced words, with at most a name or so in Chinese. The English rules then apply."""
    han = len(HAN.findall(text))
    return han == 0 or (han * 8 < len(text) and len(WORD.findall(text)) > 3 * han)
