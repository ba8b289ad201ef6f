"""What the matcher does for a campaign: `python -m benchmarks.rounds [suggestions] [auditing] [selection]`."""

import random
import sys
from itertools import accumulate
from statistics import fmean, stdev

from benchmarks.harness import consultations
from benchmarks.matcher_weights import AFRESH
from benchmarks.matching import links_f1
from qads.annotate import most_uncertain
from qads.annotate.form.tasks import clicks
from qads.baselines import audit, predict, train
from qads.schemas import Labelling, Session

FIRST_ROUND = 40
SECOND_ROUND_TURNS = 3_000


def suggestions() -> None:
    dev = list(predict(consultations("dev-100")))
    blank = fmean(clicks(session, session.gold) for session in dev)
    filled = fmean(clicks(session, session.gold, session.prediction) for session in dev)
    print(f"clicks: {blank:.1f} from blank, {filled:.1f} pre-filled, {blank / filled:.1f} times fewer (target 3)")


def auditing() -> None:
    sessions, draw = consultations("train-700"), random.Random(0)
    links = [(session, answer) for session in sessions for answer, _ in session.gold.links]
    planted = draw.sample(links, round(0.03 * len(links)))
    for session, answer in planted:
        session.gold = _relinked(session, answer, draw)
    found = {(doubt.session, doubt.turn) for doubt in audit(sessions, top=100).doubts}
    hits = len(found & {(session.id, answer) for session, answer in planted})
    print(
        f"audit: {hits} of its top 100 are among the 3% of links corrupted, {hits / 3:.1f} times that rate (target 10)"
    )


def selection() -> None:
    """Both ways get the same number of turns to label, since that is what labelling costs."""
    sessions, dev = consultations("train-700"), consultations("dev-100")
    results = []
    for seed in range(5):
        shuffled = random.Random(seed).sample(sessions, len(sessions))
        first, pool = shuffled[:FIRST_ROUND], shuffled[FIRST_ROUND:]
        unsure = most_uncertain(predict(pool, train("fast", first, training=AFRESH)), len(pool))
        results.append(
            [
                links_f1(predict(dev, train("fast", first + _affordable(order), training=AFRESH)))
                for order in (unsure, pool)
            ]
        )
    gaps = [unsure - drawn for unsure, drawn in results]
    unsure_f1, drawn_f1 = map(fmean, zip(*results))
    print(f"second round, dev F1: uncertain {unsure_f1:.1f}, random {drawn_f1:.1f}; ", end="")
    print(f"difference {fmean(gaps):+.1f}, standard error {stdev(gaps) / len(gaps) ** 0.5:.1f}")


def _affordable(sessions: list[Session]) -> list[Session]:
    spent = accumulate(len(session.turns) for session in sessions)
    return [session for session, turns in zip(sessions, spent) if turns <= SECOND_ROUND_TURNS]


def _relinked(session: Session, answer: int, draw: random.Random) -> Labelling:
    """The answer goes to another of the three latest questions that it could answer, or else to none."""
    tags, links, roles = list(session.gold.tags), dict(session.gold.links), session.roles
    true = links.pop(answer)
    others = [q for q in range(answer) if tags[q] == "Q" and roles[q] != roles[answer] and q != true][-3:]
    if others:
        links[answer] = draw.choice(others)
    else:
        tags[answer] = "O"
    return Labelling(by="corrupted", tags=tags, links=sorted(links.items()))


if __name__ == "__main__":
    for part in suggestions, auditing, selection:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
