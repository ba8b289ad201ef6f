"""Which of the two languages a text is in, and the tokenizer for Chinese."""

import re
from functools import cache
from typing import Any, Literal

Language = Literal["zh", "en"]

HAN = re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f]")
WORD = re.compile(r"[^\W\d_]{2,}")
# A Han character, or a whole word of any other script. Stored weights depend on it.
TOKEN = re.compile(rf"{HAN.pattern}|(?:(?!{HAN.pattern})[^\W_])+")
_LATIN_WORD = re.compile("[A-Za-z]+")


def language_of(text: str) -> Language:
    """Chinese if the text has more Han characters than Latin words. Any other language goes with English."""
    return "zh" if len(HAN.findall(text)) > len(_LATIN_WORD.findall(text)) else "en"


def takes_english_rules(text: str) -> bool:
    """Whether a post is cut and read as English: it is in spaced words, with at most a name or so in Chinese.

    Stricter than `language_of`. It stays because stored clauses and the weights of saved segmenters depend on it.
    """
    han = len(HAN.findall(text))
    return han == 0 or (han * 8 < len(text) and len(WORD.findall(text)) > 3 * han)


@cache
def chinese_tokenizer() -> Any:
    """A `jieba.Tokenizer` with jieba's own dictionary, which no user dictionary alters.

    It neither reads nor writes jieba's cache in the temporary folder, which may be stale or belong to another user.
    """
    import jieba

    tokenizer = jieba.Tokenizer()
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    return tokenizer
