import random

import pytest

from qads.baselines import Training, train
from qads.dataset import write_records
from tests.builders import session

TOPICS = "fever", "cough", "rash", "pain", "sleep", "milk"


@pytest.fixture(scope="session")
def toy():
    """Sessions in which two things are asked and answered in any order, so that only the words can tell the links."""
    draw, sessions = random.Random(0), []
    for number in range(60):
        first, second = draw.sample(TOPICS[:3], 1) + draw.sample(TOPICS[3:], 1)
        replies = [(f"my {first} is bad", "A0"), (f"my {second} is fine", "A1"), ("thanks", "O")]
        draw.shuffle(replies)
        texts = [f"any {first} ?", f"any {second} ?", *(text for text, _ in replies)]
        gold = " ".join(["Q", "Q", *(tag for _, tag in replies)])
        sessions.append(session("DDPPP", gold, id=f"s{number}", texts=texts))
    return sessions


@pytest.fixture(scope="session")
def toy_file(toy, tmp_path_factory):
    path = tmp_path_factory.mktemp("toy") / "toy.jsonl"
    write_records(toy, path)
    return path


@pytest.fixture(scope="session")
def detector(toy, tmp_path_factory):
    """A `fast` that is quicker to save than the bundled one."""
    folder = tmp_path_factory.mktemp("detector")
    train("fast", toy[:20], training=Training(options={"start": "none"})).save(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """Makes a folder with a random encoder of the given architecture, which reads 24 tokens at a time."""
    import torch
    from transformers import AutoConfig, AutoModel, BertTokenizer

    def make(architecture="bert", **settings):
        folder = tmp_path_factory.mktemp(architecture)
        words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *TOPICS, "any", "?", "my", "is", "bad", "fine", "thanks"]
        BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(folder)
        sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 32}
        config = AutoConfig.for_model(
            architecture, vocab_size=len(words), max_position_embeddings=26, pad_token_id=0, **sizes, **settings
        )
        torch.manual_seed(0)
        AutoModel.from_config(config).save_pretrained(folder)
        return str(folder)

    return make


@pytest.fixture(scope="session")
def bert(tiny_encoder):
    return tiny_encoder()
