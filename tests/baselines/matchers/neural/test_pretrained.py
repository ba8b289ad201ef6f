import pytest

pytest.importorskip("torch", reason="the neural extra is not installed")

import numpy as np
import torch
from transformers import AutoModel

from qads.baselines.matchers.neural.encoder.pretrained import Pretrained, default_encoder
from qads.baselines.matchers.neural.inputs import Dialogue
from qads.schemas import DataError
from tests.builders import session


def dialogue(pretrained, texts, roles=None):
    roles = roles or ("PD" * len(texts))[: len(texts)]
    return Dialogue.of(session(roles, texts=texts), pretrained.tokens(texts), np.zeros(len(texts), bool))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("宝宝做了CT，能吃蛋黄吗", "google-bert/bert-base-chinese"),
        ("Any fever?", "FacebookAI/roberta-base"),
        ("Haben Sie Fieber? Ja, seit fünf Tagen.", "FacebookAI/xlm-roberta-base"),
        ("熱はありますか", "FacebookAI/xlm-roberta-base"),
        ("Any fever at all? 有点", "FacebookAI/xlm-roberta-base"),
    ],
)
def test_the_default_follows_the_letters(text, name):
    assert default_encoder([text]) == name


def test_a_long_turn_keeps_both_ends_and_text_cannot_forge_a_separator(bert):
    pretrained = Pretrained.open(bert)
    long, ends, forged, empty = pretrained.tokens(["any " + "pain " * 99 + "?", "any ?", "[SEP]", ""])
    assert len(long) == 23 and [long[0], *long[-2:]] == ends
    assert forged.count(empty[0]) == len(empty) == 1


@pytest.mark.parametrize("seed", range(5))
def test_windows_hold_each_turn_once_and_whole(bert, seed):
    pretrained = Pretrained.open(bert)
    read = dialogue(pretrained, ["pain " * size for size in np.random.default_rng(seed).geometric(0.15, 30) - 1])
    windows = list(pretrained.windows(read))
    assert [turn for window in windows for turn in range(30)[window]] == list(range(30))
    assert max(sum(map(len, read.tokens[window])) for window in windows) <= 23
    assert pretrained(read).shape[1] == sum(map(len, read.tokens))


def test_the_last_window_is_no_stub(bert):
    pretrained = Pretrained.open(bert)
    assert list(pretrained.windows(dialogue(pretrained, ["pain"] * 12))) == [slice(0, 6), slice(6, 12)]


@pytest.mark.parametrize("architecture", ["bert", "xlm-roberta", "distilbert", "electra", "mpnet", "modernbert"])
def test_frozen_layers_run_once_and_only_the_top_learns(tiny_encoder, architecture):
    pretrained = Pretrained.open(tiny_encoder(architecture), layers=1).eval()
    read = dialogue(pretrained, ["any fever ?", "my fever is bad", "thanks"] * 3)
    plain, runs = pretrained(read), []
    lowest = next(module for module in pretrained._frozen[0].modules() if isinstance(module, torch.nn.Linear))
    lowest.register_forward_hook(lambda *_: runs.append(1))

    with pretrained.caching_frozen_layers():
        first, second = pretrained(read), pretrained(read)
    second[..., 0].sum().backward()

    assert len(runs) == len(list(pretrained.windows(read))) == 2
    assert torch.equal(first, second)
    torch.testing.assert_close(first, plain, atol=0.01, rtol=0)
    learning = {id(weight) for weight in pretrained.parameters() if weight.grad is not None}
    assert learning == {id(weight) for weight in [pretrained.sides, *pretrained._tuned[0].parameters()]}


@pytest.mark.parametrize("layers", range(4))
def test_the_states_are_those_of_the_middle_and_the_top_however_many_layers_learn(tiny_encoder, layers):
    source = tiny_encoder(initializer_range=0.3)  # Else a random layer hardly changes the states.
    pretrained = Pretrained.open(source, layers).eval()
    read = dialogue(pretrained, ["any fever ?"])
    every = AutoModel.from_pretrained(source)(torch.tensor([[2, *read.tokens[0]]]), output_hidden_states=True)
    with pretrained.caching_frozen_layers():
        for _ in range(2):
            torch.testing.assert_close(pretrained(read), torch.cat(every.hidden_states[2:])[:, 1:], atol=0.02, rtol=0)


def test_the_tuned_layers_know_who_speaks(bert):
    pretrained = Pretrained.open(bert, layers=1).eval().requires_grad_(False)
    pretrained.sides[1, 0] = 1
    one, two, renamed = (pretrained(dialogue(pretrained, ["any", "pain"], roles)) for roles in ("PP", "PD", "DP"))
    assert not torch.allclose(one, two) and torch.equal(two, renamed)


def test_pickled_weights_are_not_opened(tiny_encoder, tmp_path):
    pretrained = Pretrained.open(tiny_encoder())
    pretrained.save(tmp_path)
    (tmp_path / "model.safetensors").unlink()
    torch.save(pretrained.model.state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(DataError, match=r"cannot load the encoder .*safetensors"):
        Pretrained.open(tmp_path)
