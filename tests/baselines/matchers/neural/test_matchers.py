"""What holds for every neural matcher."""

import pickle
import shutil

import pytest

pytest.importorskip("torch", reason="the neural extra is not installed")

from hypothesis import given, settings

from qads.baselines import Training, load_model, predict, train
from qads.baselines.matchers.neural.jia2020.hdm_network import VARIANTS
from qads.baselines.matchers.neural.training_loop import Trainer, hold_out
from qads.dataset import read_records
from qads.schemas import DataError, Session, UsageError
from tests.builders import session, sessions

KINDS = ["hdm", "rpn", "encoder"]


@pytest.fixture(scope="module")
def fit(toy, bert, detector):
    def fit(kind, records=toy[:12], *, dev=(), seed=0, checkpoints=None, **options):
        quick = {"encoder": bert, "combine": False, "layers": 1} if kind == "encoder" else {"detector": detector}
        options = quick | options
        return train(kind, records, dev=dev, training=Training(seed=seed, checkpoints=checkpoints, options=options))

    return fit


@pytest.fixture(scope="module", params=KINDS)
def model(request, fit, toy):
    rate = {"hdm": 0.003, "rpn": 0.003, "encoder": 0.0005}[request.param]
    epochs = {"hdm": 15, "rpn": 8, "encoder": 3}[request.param]
    return fit(request.param, toy[:50], epochs=epochs, patience=epochs, learning_rate=rate, dropout=0.1)


def labels(model, records, use_gold=False):
    return [record.prediction for record in predict(records, model, use_gold=use_gold)]


def stored(model, folder):
    model.save(folder)
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_links_that_only_the_words_can_tell_are_learned(model, toy):
    assert [found.links for found in labels(model, toy[50:], True)] == [record.gold.links for record in toy[50:]]


def test_questions_are_found_without_gold(model, toy):
    raw = [record.model_copy(update={"gold": None}) for record in toy[50:]]
    assert [found.tags for found in labels(model, raw)] == [record.gold.tags for record in toy[50:]]


def test_other_sessions_in_the_batch_and_the_names_of_roles_change_no_score(model, toy):
    long = session("PD" * 20, "Q A0 " + "O " * 38, id="long", texts=["any pain " * size for size in range(40)])
    renamed = session("aabbb", "Q Q O O O", texts=toy[0].texts)
    alone, among = labels(model, toy[:1], True)[0], labels(model, [long, renamed, *toy[1:4]], True)[1]
    assert among.links == alone.links and among.scores == pytest.approx(alone.scores, abs=0.0011)


@settings(max_examples=15)
@given(record=sessions())
def test_any_session_gets_a_valid_labelling(model, record):
    for use_gold in False, True:
        Session.model_validate(next(predict([record], model, use_gold=use_gold)).model_dump())
    found = labels(model, [record], True)[0]
    assert [tag == "Q" for tag in found.tags] == [tag == "Q" for tag in record.gold.tags]


def test_a_model_is_arrays_and_json_and_labels_the_same_when_loaded_or_sent_to_a_worker(model, toy, tmp_path):
    suffixes = {name.rpartition(".")[2] for name in stored(model, tmp_path / model.kind)}
    assert suffixes - {"npz"} == {"json", "safetensors"}
    loaded = load_model(tmp_path / model.kind, device="cpu")
    assert labels(loaded, toy[:5]) == labels(model, toy[:5]) == labels(pickle.loads(pickle.dumps(loaded)), toy[:5])
    assert loaded.has_learned(toy[0])


def test_any_damaged_or_missing_file_is_named(model, tmp_path):
    for name, content in stored(model, tmp_path / "whole").items():
        for damage in lambda file: file.write_bytes(content[: len(content) // 2]), lambda file: file.unlink():  # noqa: B023
            shutil.copytree(tmp_path / "whole", tmp_path / "broken", dirs_exist_ok=True)
            damage(tmp_path / "broken" / name)
            with pytest.raises(DataError, match="broken"):
                load_model(tmp_path / "broken")


@pytest.mark.parametrize("kind", KINDS)
def test_a_run_that_was_stopped_resumes_and_ends_with_the_same_bytes(fit, kind, tmp_path, monkeypatch):
    unbroken, begun, epoch = stored(fit(kind, epochs=3), tmp_path / "unbroken"), [], Trainer._epoch

    def stopping(self, done, rates):
        begun.append(done)
        loss = epoch(self, done, rates)
        if begun == [0, 1]:
            raise KeyboardInterrupt
        return loss

    monkeypatch.setattr(Trainer, "_epoch", stopping)
    with pytest.raises(KeyboardInterrupt):
        fit(kind, epochs=3, checkpoints=tmp_path / "checkpoints")
    resumed = fit(kind, epochs=3, checkpoints=tmp_path / "checkpoints")

    assert begun == [0, 1, 1, 2]
    assert stored(resumed, tmp_path / "resumed") == unbroken


@pytest.mark.parametrize("change", ["seed", "dropout", "records", "damage"])
def test_a_checkpoint_of_another_run_is_not_resumed(fit, toy, change, tmp_path, caplog):
    fit("rpn", epochs=1, checkpoints=tmp_path / "checkpoints")
    other = {"seed": {"seed": 1}, "dropout": {"dropout": 0}, "records": {"records": toy[1:13]}, "damage": {}}[change]
    if change == "damage":
        next((tmp_path / "checkpoints").iterdir()).write_bytes(b"half")
    again = fit("rpn", epochs=1, checkpoints=tmp_path / "checkpoints", **other)
    assert "starting again" in caplog.text
    assert stored(again, tmp_path / "again") == stored(fit("rpn", epochs=1, **other), tmp_path / "fresh")


def test_training_stops_when_the_held_out_loss_stops_falling_and_keeps_the_best_epoch(fit, tmp_path, monkeypatch):
    losses = [3, 1, 2, 1.5, 0]
    monkeypatch.setattr(Trainer, "_held_out_loss", lambda *_: losses.pop(0))
    stopped = stored(fit("rpn", patience=2), tmp_path / "stopped")
    assert losses == [0]
    losses[:] = 3, 1
    assert stopped == stored(fit("rpn", epochs=2), tmp_path / "second")


def test_dev_takes_the_place_of_the_held_out_tenth(toy):
    learn, held = hold_out(toy, (), seed=0)
    assert len(held) == 6 and sorted(learn + held, key=toy.index) == toy
    assert hold_out(toy[:50], toy[50:], seed=0) == (toy[:50], toy[50:])


@pytest.mark.parametrize("kind", [*VARIANTS, "rpn"])
def test_each_of_the_papers_models_trains_and_matches_from_the_command_line(qads, kind, toy_file, detector, tmp_path):
    (tmp_path / "v.txt").write_text("fever 1 0\nthanks 0 1\n")
    options = "--set", "epochs=1", "--set", f"vectors={tmp_path / 'v.txt'}", "--set", f"detector={detector}"
    qads("train", kind, toy_file, "-o", tmp_path / kind, *options)
    qads("match", toy_file, "--model", tmp_path / kind, "--device", "cpu", "-o", tmp_path / "out.jsonl")
    assert {record.prediction.by for record in read_records(tmp_path / "out.jsonl")} == {kind}
    assert (tmp_path / kind / "words.json").read_text() == '["fever", "thanks"]'


@pytest.mark.parametrize("kind", KINDS)
def test_one_session_is_enough_to_train(fit, toy, kind):
    assert labels(fit(kind, toy[:1], epochs=1), toy[:1], True)[0].tags[:2] == ["Q", "Q"]


@pytest.mark.parametrize("kind", KINDS)
def test_bad_options_and_devices_are_named(fit, toy, kind):
    with pytest.raises(UsageError, match="epochs is 'many'"):
        fit(kind, epochs="many")
    with pytest.raises(UsageError, match=r"no device cuda:99 here; choose from cpu"):
        train(kind, toy, training=Training(device="cuda:99"))


def test_a_saved_model_keeps_the_detector_that_was_bundled_when_it_was_trained(fit, toy, tmp_path, monkeypatch):
    model = fit("rpn", epochs=1, detector=None)
    model.save(tmp_path / "rpn")
    questions = [[tag == "Q" for tag in found.tags] for found in labels("fast", toy[:5])]
    assert [[tag == "Q" for tag in found.tags] for found in labels(model, toy[:5])] == questions
    for module in "fast.matcher", "neural.jia2020.base":
        monkeypatch.setattr(f"qads.baselines.matchers.{module}.BUNDLED", tmp_path / "no weights")
    assert labels(load_model(tmp_path / "rpn"), toy[:5]) == labels(model, toy[:5])


def test_a_detector_is_a_fast_model(fit):
    with pytest.raises(UsageError, match="not the folder of a fast model"):
        fit("hdm", detector="nowhere")


def test_sessions_without_a_pair_are_refused(fit):
    with pytest.raises(DataError, match="nothing to learn"):
        fit("hdm", [session("PD", "O Q")])
