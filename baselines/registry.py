"""Models by name. A new kind is a subclass of `Model` and a line in `KINDS`."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from qads.baselines.model import BUNDLED, LLM_PREFIX, Model, Training, fingerprint, read_about
from qads.baselines.own_models import Function, FunctionModel
from qads.dataset.io.output import PathLike
from qads.dataset.io.replacing import restore_folder
from qads.dataset.readers.corpus import as_records
from qads.schemas import meta
from qads.schemas.errors import DataError, UsageError, require_extra
from qads.schemas.records import Kind, Record, kind_of

log = logging.getLogger(__name__)

ModelLike = Model[Any] | PathLike | Function

KINDS = {
    "fast": "matchers.fast.matcher:FastMatcher",
    **dict.fromkeys(["gd1", "gdn", "gd1j", "gdnj"], "matchers.rules:GreedyMatcher"),
    "distance": "matchers.distance:DistanceMatcher",
    **dict.fromkeys(["hdm", "hty", "dis", "mlstm", "qh", "ah", "nm", "id"], "matchers.neural.jia2020.hdm:HdmMatcher"),
    "rpn": "matchers.neural.jia2020.rpn:PointerMatcher",
    "encoder": "matchers.neural.encoder.matcher:EncoderMatcher",
    "segmenter": "segmenters.learned.segmenter:LearnedSegmenter",
    "cps": "segmenters.cps.segmenter:CpsSegmenter",
    "mqs": "segmenters.cps.segmenter:MqsSegmenter",
    "nss": "segmenters.nss:SentenceSegmenter",
}
_WRONG_MODEL = {
    "sessions": "{} is a model of posts, and this command needs one of sessions",
    "posts": "{} is a matcher; use it with `qads match`, or choose segmenter, cps, mqs or nss",
}


def load_model(
    name: PathLike = "fast", *, device: str | None = None, takes: Kind | None = None, without: Sequence[str] = ()
) -> Model[Any]:
    """A rule or a bundled model by its name, the model that was saved in a folder, or `llm:NAME`.

    `takes` refuses a model that is not one of "sessions", or of "posts". `without` switches off stages of cps or mqs.
    """
    model: Model[Any]
    if not isinstance(name, str | os.PathLike):
        raise UsageError(f"expected a model, its name or folder, or a function, not {type(name).__name__}")
    if isinstance(name, str) and name.startswith(LLM_PREFIX):
        from qads.baselines.llm.labeller import LlmLabeller

        model = LlmLabeller(name, takes=takes)
    elif isinstance(name, str) and name in KINDS:
        if Path(name, "model.json").is_file():
            log.warning("%s means qads' own model; for the one in the folder of that name, write ./%s", name, name)
        model = _class_of(name).bundled(name)
    elif (folder := Path(name)).is_dir():
        restore_folder(folder)
        if (kind := read_about(folder)["kind"]) not in KINDS:
            raise DataError(f"the model in {folder} is of a kind that this qads does not know, {kind}; upgrade")
        model = _class_of(kind).open(folder)
        model.name = folder.resolve().name
    else:
        raise UsageError(f"{name} is neither a model's folder nor one of {', '.join(KINDS)} and llm:NAME")
    if takes and model.takes != takes:
        raise UsageError(_WRONG_MODEL[takes].format(model.name))
    if without:
        model = model.without(*([without] if isinstance(without, str) else without))
    if device:
        model.move_to(device)
    return model


def as_model(model: ModelLike) -> Model[Any]:
    """What a public function was given as its model."""
    if isinstance(model, Model):
        return model
    return FunctionModel(model) if callable(model) else load_model(model)


def bundled_names() -> set[str]:
    """The models that come with weights."""
    return {name for name in KINDS if (BUNDLED / name).is_dir()}


def train(
    kind: str,
    records: Iterable[Record],
    *,
    dev: Iterable[Record] = (),
    training: Training | None = None,
    from_predictions: bool = False,
) -> Model[Any]:
    """Learn a model from the records that have complete gold. `dev` chooses settings or when to stop.

    With `from_predictions`, a record that has no complete gold is learned from its `prediction`.
    """
    model_class, training = _class_of(kind), training or Training()
    if unknown := training.options.keys() - model_class.options:
        known = ", ".join(sorted(model_class.options)) or "none"
        raise UsageError(f"{kind} has no option {', '.join(sorted(unknown))}; its options are: {known}")
    labelled = _labelled(records, kind, model_class.takes, from_predictions)
    if not labelled and from_predictions:
        raise DataError("no record has complete gold or a prediction to learn from; run `qads match` or `qads segment`")
    if not labelled:
        raise DataError(
            "no record has complete gold to learn from; label some, then run `qads adjudicate`, "
            "or learn from a model's labels with --from-predictions"
        )
    model = model_class.fit(kind, labelled, _labelled(dev, kind, model_class.takes, from_predictions), training)
    model.learned |= {fingerprint(record) for record in labelled}
    golds = (record.complete_gold for record in labelled)
    model.model_labelled = dict(Counter(gold.by for gold in golds if meta.MODEL_LABELLED.get(gold)))
    return model


def _class_of(kind: str) -> type[Model[Any]]:
    if kind not in KINDS:
        raise UsageError(f"unknown kind of model {kind}; choose from {', '.join(KINDS)}")
    if KINDS[kind].startswith("matchers.neural."):
        require_extra("neural", "torch")
    return resolve_name(f"qads.baselines.{KINDS[kind]}")


def _labelled(records: Iterable[Record], kind: str, takes: Kind | None, from_predictions: bool) -> list[Any]:
    labelled, unlabelled = [], 0
    for record in as_records(records):
        if kind_of(record) != takes:
            raise DataError(f"{kind} learns from {takes}, and record {record.id} is not one")
        if record.complete_gold:
            labelled.append(record)
        elif from_predictions and record.prediction and record.prediction.complete:
            labelled.append(record.model_copy(update={"gold": meta.MODEL_LABELLED.added_to(record.prediction, True)}))
        else:
            unlabelled += 1
    if labelled and unlabelled:
        log.warning("left out %d %s without complete gold%s", unlabelled, takes, " or a prediction" * from_predictions)
    return labelled
