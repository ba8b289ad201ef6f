import pytest

pytest.importorskip("torch", reason="the neural extra is not installed")

from qads.baselines.matchers.neural.inputs import words_of
from qads.baselines.matchers.neural.jia2020.vectors import read_vectors, train_vectors
from qads.schemas import DataError, Post
from tests.builders import session


def test_spacing_width_and_case_change_no_word():
    assert words_of("宝宝 能 吃 蛋黄 吗 ? 做 CT") == words_of("宝宝能吃蛋黄吗？做ｃｔ") != []
    assert words_of("Any  fever?\n") == ["any", "fever", "?"]


def test_vectors_come_from_unlabelled_sessions_and_posts_and_gensim_reads_them(tmp_path):
    from gensim.models import KeyedVectors

    records = [session("PD", texts=["宝宝发烧", "多少度"]), Post(id="p", title="rash", description="since Monday")]
    assert train_vectors(iter(records), tmp_path) == len((ours := read_vectors(tmp_path)).words)
    theirs = KeyedVectors.load_word2vec_format(str(tmp_path / "vectors.txt"))
    assert {"宝宝", "发烧", "rash", "monday"} <= set(ours.words) == set(theirs.index_to_key)
    assert ours.values.shape[1] == 100 and (ours.values == theirs.vectors).all()


def test_the_seed_decides_the_bytes(qads, toy_file, tmp_path):
    for name, seed in ("a", 1), ("b", 1), ("c", 2):
        qads("train", "vectors", toy_file, "-o", tmp_path / name, "--seed", seed)
    a, b, c = ((tmp_path / name / "vectors.txt").read_bytes() for name in "abc")
    assert a == b != c


@pytest.mark.parametrize("text", ["2 2\n发烧 1 2\nrash 3 4\n", "\ufeff发烧 1 2 \r\nrash 3 4.0 \r\n\r\n"])
def test_word2vec_text_loads_with_or_without_its_header(tmp_path, text):
    (tmp_path / "v.txt").write_bytes(text.encode())
    words, values = read_vectors(tmp_path / "v.txt")
    assert (words, values.tolist()) == (["发烧", "rash"], [[1, 2], [3, 4]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a 1 2\nb 1\n", "line 2 is not a word and 2 numbers"),
        (b"a 1 2\nb 1 nan\n", "line 2 is not a word and 2 numbers"),
        (b"some plain words\n", "line 1 is not a word"),
        (b"1 2\na \x00\x00\x80\xbf\x00\x00\x80\x3f", "word2vec text file in UTF-8"),
        (b"", "holds no vectors"),
        (None, "cannot read the vectors"),
    ],
)
def test_a_file_that_is_no_vectors_is_named(tmp_path, content, message):
    if content is not None:
        (tmp_path / "v.txt").write_bytes(content)
    with pytest.raises(DataError, match=message):
        read_vectors(tmp_path / "v.txt")


def test_records_without_words_are_refused(tmp_path):
    with pytest.raises(DataError, match="no words"):
        train_vectors([session("P", texts=[" "])], tmp_path / "out")
    assert not (tmp_path / "out").exists()
