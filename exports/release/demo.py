"""Both roads on the bundled sample: a labelled dataset, and a FAQ."""

import logging
import tempfile
from pathlib import Path

from qads.annotate.gold.adjudicate import adjudicate
from qads.dataset.cleaning.pipeline import clean
from qads.dataset.io.output import PathLike, output_folder
from qads.dataset.readers.corpus import read_records
from qads.exports.faq.build import build_faq
from qads.exports.faq.faq import Faq
from qads.exports.faq.formats import write_faq
from qads.exports.release.build import build_dataset
from qads.exports.release.report import BuildReport
from qads.schemas.errors import OutputError

log = logging.getLogger(__name__)

SAMPLE = Path(__file__).with_name("data") / "sample.jsonl"
FAQ_FILES = "faq.jsonl", "faq.html"


def build_demo(folder: PathLike) -> BuildReport:
    """Build the sample into `folder`, and put its FAQ and the sample itself there too."""
    copy, sample = Path(folder, SAMPLE.name), SAMPLE.read_bytes()
    if not copy.exists() and any(Path(folder, name).exists() for name in ("train.jsonl", *FAQ_FILES)):
        raise OutputError(f"{folder} holds a dataset or a FAQ that the demo would replace; choose another folder")
    faq = _sample_faq()
    report = build_dataset(read_records(SAMPLE), folder, title="The qads sample")
    with output_folder(folder) as draft:
        for name in FAQ_FILES:
            write_faq(faq, draft / name)
        if not copy.is_file():
            (draft / SAMPLE.name).write_bytes(sample)
        elif copy.read_bytes() != sample:  # It may hold labels that were pulled into it.
            log.warning("%s differs from the bundled sample, and is left as it is", copy)
    return report


def _sample_faq() -> Faq:
    with tempfile.TemporaryDirectory() as scratch:
        clean(adjudicate(read_records(SAMPLE)), cleaned := Path(scratch, "cleaned.jsonl"))
        return build_faq(read_records(cleaned))
