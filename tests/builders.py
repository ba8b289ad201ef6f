"""Small records for tests, written by hand or drawn at random."""

from hypothesis import strategies as st

from qads.schemas import Labelling, Session, Turn


def labelling(written, by="a1"):
    """From "Q Q A1 A0 O -", where An answers turn n Q>n asks and also answers turn n, and - is a null tag."""
    words = written.split()
    links = [(turn, int(word[1:])) for turn, word in enumerate(words) if word[0] == "A"]
    also = [(turn, int(word[2:])) for turn, word in enumerate(words) if word.startswith("Q>")]
    return Labelling(by=by, tags=[None if word == "-" else word[0] for word in words], links=links, also_answers=also)


def session(roles, gold=None, *, id="s1", texts=None, **annotations):
    """From "PDPD" and labellings as above: session("PD", "Q A0", a1="Q O")."""
    texts = texts or [f"{id} turn {i}" for i in range(len(roles))]
    return Session(
        id=id,
        turns=[Turn(role=role, text=text) for role, text in zip(roles, texts, strict=True)],
        gold=gold and labelling(gold, "imported"),
        annotations=[labelling(written, by) for by, written in annotations.items()],
    )


@st.composite
def labellings(draw, roles, by="a1", also_answers=False):
    words = []
    for turn, role in enumerate(roles):
        answers = [f"A{q}" for q in range(turn) if words[q][0] == "Q" and roles[q] != role]
        both = [f"Q>{word[1:]}" for word in answers if also_answers]
        words.append(draw(st.sampled_from(["O", "Q", *answers, *both])))
    return labelling(" ".join(words), by)


@st.composite
def sessions(draw, annotators=0, id="s1", also_answers=False):
    """A session of up to three roles with any text, valid gold and that many annotations."""
    roles = draw(st.lists(st.sampled_from("PPDDN"), min_size=1, max_size=12))
    return Session(
        id=id,
        turns=[Turn(role=role, text=draw(st.text(max_size=12))) for role in roles],
        gold=draw(labellings(roles, "imported", also_answers)),
        annotations=[draw(labellings(roles, f"a{n}", also_answers)) for n in range(annotators)],
    )
