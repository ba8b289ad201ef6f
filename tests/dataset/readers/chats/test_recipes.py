import pytest

from qads.dataset.readers.chats.recipes import bundled_recipes
from qads.dataset.readers.formats import FORMATS, recipe_names
from qads.schemas.errors import DataError


@pytest.fixture
def recipe(tmp_path):
    def saved(text):
        (tmp_path / "Mine.toml").write_text(text, encoding="utf-8")
        return str(tmp_path / "Mine.toml")

    return saved


def test_every_bundled_recipe_loads_and_can_be_detected_and_named():
    nested = bundled_recipes("json")
    assert sorted(bundled_recipes("lines") | nested) == recipe_names()
    assert all(recipe.nested.signature for recipe in nested.values())
    assert not FORMATS.keys() & set(recipe_names())


def test_a_users_recipe_for_lines(chats, recipe):
    mine = recipe(r"""
        encoding = "big5"
        [lines]
        layouts = '(?P<time>{time})\|(?P<name>\w+)?\|(?P<text>.*)'
        divider = '#(?P<id>\d+) (?P<topic>.*)'
        [files]
        chats = "*.dat"
    """)
    found = chats({"a.dat": "#7 退貨\n09:00|甲|在嗎\n09:01||轉接\n09:02|乙|在\n".encode("big5")}, "logs/", format=mine)
    assert (found.spoken, found[0].id, found[0].meta) == ([[("甲", "在嗎"), ("乙", "在")]], "7", {"topic": "退貨"})
    assert (found.format, found.left_out) == ("Mine", {"system lines": 1})


def test_a_users_recipe_for_json(chats, recipe):
    mine = recipe("""
        [json]
        items = "result"
        messages = "rounds[].[{by: 'user', said: q}, {by: 'bot', said: a}][]"
        message = { speaker = "by", text = "said" }
    """)
    found = chats({"result": [{"rounds": [{"q": "a", "a": "b"}]}]}, "a.json", format=mine)
    assert found.spoken == [[("user", "a"), ("bot", "b")]]
    with pytest.raises(DataError, match="does not have the shape of the format Mine"):
        chats({"messages": []}, "a.json", format=mine)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", r"give either \[lines\]"),
        ("[lines", "not a recipe in TOML"),
        ("[lines]\nlayout = 'x'", "lines.layout: a recipe has no such key"),
        ("[lines]\nlayouts = '(?P<text>.*)'", "needs a group"),
        ("[lines]\nlayouts = '(?P<name>x{99999999999})'", "lines.layouts: .* not a valid regular expression"),
        ("[lines]\nlayouts = 7", "in quotation marks"),
        ("encoding = 'rot13'\n[lines]\nturn_separator = '|'", "not a text encoding"),
        ("[lines]\nturn_separator = '|'\n[text]\nreplace = [['a', '\\1']]", "cannot replace"),
        ("[json.message]\ntext = 'a['", "json.message.text: .* not a JMESPath expression"),
        ("[json.message]\ntext = 'lenght(a)'", "json.message.text: JMESPath has no function lenght"),
        ("[json.message]\nspeaker = 'a'", "json.message.text: this key is missing"),
        ("[json.message]\ntext = 'a'", "give `speaker`, `account` or `role`"),
    ],
)
def test_a_faulty_recipe_is_named(chats, recipe, text, words):
    with pytest.raises(DataError, match=rf"Mine\.toml.*{words}"):
        chats("Ann: a", format=recipe(text))


def test_a_missing_recipe(chats):
    with pytest.raises(DataError, match=r"cannot read the recipe none\.toml"):
        chats("Ann: a", format="none.toml")
