import re

from benchmarks.annotators import simulate
from qads.annotate import measure_agreement
from qads.annotate.gold.adjudicate import adjudicate
from qads.exports.html.agreement import write_agreement_page
from qads.exports.release.demo import SAMPLE


def test_every_listed_dispute_links_to_a_dialogue_on_the_page(tmp_path):
    agreement = measure_agreement(simulate(list(adjudicate(SAMPLE))), resamples=0)
    write_agreement_page(agreement, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    linked = set(re.findall(r'<td[^>]*><a href="#([^"]+)"', page))
    assert len(linked) > 10 and linked == set(re.findall(r'<article[^>]* id="([^"]+)"', page))
    listed = [row[0] for row in agreement.details()["sessions"].rows]
    assert listed == [record.id for record in agreement.disputed]
    assert "Kappa on links with the others" in page
    assert all(re.search(rf"{name}: \d+ against the majority", page) for name in agreement.figures.by_annotator)
