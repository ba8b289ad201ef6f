import pytest

from qads.dataset import read_records
from qads.dataset.cleaning.cleaner import Cleaner
from qads.dataset.cleaning.pipeline import clean
from qads.dataset.cleaning.settings import CleanSettings
from tests.builders import session


@pytest.fixture(scope="session")
def cleaned(tmp_path_factory):
    """Cleans records, checks that a second cleaning changes no byte, and returns them, the rejects and the report."""
    folder = tmp_path_factory.mktemp("cleaned")
    once, twice, rejects = folder / "once.jsonl", folder / "twice.jsonl", folder / "rejects.jsonl"

    def run(records, **settings):
        report = clean(records, once, settings=CleanSettings(**settings), rejects=rejects)
        again = clean(read_records(once), twice, settings=CleanSettings(**settings))
        assert twice.read_bytes() == once.read_bytes()
        assert not (again.dropped or again.removed or again.changed)
        return list(read_records(once)), list(read_records(rejects)), report

    return run


@pytest.fixture
def turn_after():
    """What becomes of one turn's text in a dialogue: None if the turn goes."""

    def run(text, before="first", **settings):
        cleaner = Cleaner(CleanSettings(**settings))
        cleaner.add(session("PDPD", texts=["zero", before, text, "last"]))
        texts = cleaner.kept[0].texts
        return texts[2] if len(texts) == 4 else None

    return run
