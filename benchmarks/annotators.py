"""Simulated annotators: real gold, with the kinds of mistake that people make."""

import random
from collections.abc import Mapping, Sequence

from qads.schemas import Labelling, Session

# Each annotator's chance of slipping at a turn.
UNEQUAL = {"careful": 0.04, "good": 0.10, "average": 0.18, "hasty": 0.30, "careless": 0.45}


def simulate(sessions: Sequence[Session], care: Mapping[str, float] = UNEQUAL, seed: int = 0) -> list[Session]:
    """Copies of the sessions without gold, and with a labelling by each annotator."""
    chance = random.Random(seed)
    copies = []
    for session in sessions:
        # Some sessions are hard for everyone, which is why an interval must resample whole sessions.
        difficulty = chance.uniform(0.3, 1.7)
        annotations = [_corrupted(session, by, rate * difficulty, chance) for by, rate in care.items()]
        copies.append(session.model_copy(update={"gold": None, "annotations": annotations}))
    return copies


def link_f1(labellings: Sequence[Labelling], truth: Sequence[Session]) -> float:
    pairs = [(set(labelling.links), set(session.gold.links)) for labelling, session in zip(labellings, truth)]
    return 200 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)


def _corrupted(session: Session, by: str, rate: float, chance: random.Random) -> Labelling:
    """A slip misses a question or an answer, sees one that is not there, or takes another recent question."""
    roles, true_links = session.roles, dict(session.gold.links)
    tags, links, asked = [], [], []
    for turn, tag in enumerate(session.gold.tags):
        recent = [question for question in asked if roles[question] != roles[turn]][-3:]
        target = true_links.get(turn)
        if tag == "Q":
            tag = "O" if chance.random() < rate / 2 else "Q"
        elif chance.random() < rate:
            others = [question for question in recent if question != target]
            tag, target = ("A", chance.choice(others)) if others else ("O", None)
            tag = chance.choices([tag, "O", "Q"], [6, 3, 1])[0]
        elif tag == "A" and tags[target] != "Q":  # Their question was missed.
            tag, target = ("A", recent[-1]) if recent and chance.random() < 0.5 else ("O", None)
        tags.append(tag)
        if tag == "Q":
            asked.append(turn)
        elif tag == "A":
            links.append((turn, target))
    return Labelling(by=by, tags=tags, links=links)
