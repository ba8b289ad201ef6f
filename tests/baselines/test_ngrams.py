from hypothesis import given
from hypothesis import strategies as st

from qads.baselines.ngrams import characters, words


def test_characters_ignore_spacing_width_case_and_how_digits_are_written():
    assert characters(["18 周，做 B超吗？？"]).codes.tolist() == characters(["一八周,做ｂ超吗?"]).codes.tolist()


def test_words_ignore_how_english_was_tokenised():
    assert words(["it is n't here , ok ?"]).codes.tolist() == words(["It isn’t here, OK?"]).codes.tolist()
    assert words(["a part"]).codes.tolist() != words(["apart"]).codes.tolist()


@given(st.lists(st.text(max_size=8), min_size=1, max_size=5), st.sampled_from([characters, words]))
def test_a_text_does_not_depend_on_its_neighbours(texts, cut):
    together = cut(texts).counts()
    assert together.shape[0] == len(texts)
    for row, text in enumerate(texts):
        assert (together[[row]] != cut([text]).counts()).nnz == 0


def test_the_hashes_that_stored_weights_rely_on():
    assert characters(["好吗"]).hashes(3, 18).tolist() == [
        [246291, 95228, 161867],
        [84839, 138178, 236374],
        [165931, 39687, 0],
        [165610, 0, 0],
    ]
    assert words(["why not"]).hashes(1, 18).tolist() == [[246291], [214536], [98934], [165610]]
