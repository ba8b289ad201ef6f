"""The whole build on the bundled sample."""

import logging
from pathlib import Path

from qads.dataset.io.output import PathLike, output_file
from qads.dataset.readers.corpus import read_records
from qads.exports.release.build import build_dataset
from qads.exports.release.report import BuildReport
from qads.schemas.errors import OutputError

log = logging.getLogger(__name__)

SAMPLE = Path(__file__).with_name("data") / "sample.jsonl"


def build_demo(folder: PathLike) -> BuildReport:
    """Build the sample into `folder`, and put the sample itself there as `sample.jsonl`."""
    copy, sample = Path(folder, SAMPLE.name), SAMPLE.read_bytes()
    if Path(folder, "train.jsonl").exists() and not copy.exists():
        raise OutputError(f"{folder} holds a dataset that the demo would replace; choose another folder")
    report = build_dataset(read_records(SAMPLE), folder, title="The qads sample")
    if not copy.is_file():
        with output_file(copy) as file:
            file.write(sample)
    elif copy.read_bytes() != sample:  # It may hold labels that were pulled into it.
        log.warning("%s differs from the bundled sample, and is left as it is", copy)
    return report
