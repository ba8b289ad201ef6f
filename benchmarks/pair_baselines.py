"""What a competent user would write in place of `qads build-pairs`. Each trusts its input, and imports no qads."""

import json
import sys


def turn_table(source: str):
    import pandas as pd

    rows = []
    with open(source, encoding="utf-8") as file:  # noqa: PTH123
        for number, session in enumerate(map(json.loads, file)):
            links = dict(session["gold"]["links"])
            for index, (turn, tag) in enumerate(zip(session["turns"], session["gold"]["tags"])):
                rows.append((number, session["id"], index, turn["role"], turn["text"], tag, links.get(index, -1)))
    return pd.DataFrame(rows, columns=["number", "session", "turn", "role", "text", "tag", "link"])


def self_join(source: str, target: str) -> None:
    """Pairs without history, to Parquet: the questions merged with the other turns of their session."""
    turns = turn_table(source)
    questions = turns.loc[turns.tag == "Q", ["number", "session", "turn", "role", "text"]]
    others = turns.loc[turns.tag != "Q", ["number", "turn", "role", "text", "link"]]
    both = questions.merge(others, on="number", suffixes=("_q", "_c"))
    both = both[(both.turn_q < both.turn_c) & (both.role_q != both.role_c)]
    _write(both, both.session, both.text_q, both.text_c, target)


def tuned_join(source: str, target: str) -> None:
    """The same after profiling: only numbers are joined, and the texts are looked up afterwards."""
    turns = turn_table(source)
    keys = turns[["number", "turn", "link"]].assign(role=turns.role.factorize()[0]).reset_index()
    asks = turns.tag == "Q"
    both = keys[asks].drop(columns="link").merge(keys[~asks], on="number", suffixes=("_q", "_c"))
    both = both[(both.turn_q < both.turn_c) & (both.role_q != both.role_c)].reset_index(drop=True)
    ids, texts = turns.session.array, turns.text.array
    _write(both, ids.take(both.index_q), texts.take(both.index_q), texts.take(both.index_c), target)


def _write(both, sessions, questions, candidates, target: str) -> None:
    import pandas as pd

    pairs = {
        "session": sessions,
        "question": both.turn_q,
        "candidate": both.turn_c,
        "distance": both.turn_c - both.turn_q,
        "label": both.link == both.turn_q,
        "question_text": questions,
        "candidate_text": candidates,
    }
    pd.DataFrame(pairs).to_parquet(target, index=False)


def nested_loops(source: str, target: str) -> None:
    """Pairs with history, to JSON Lines."""
    with open(source, encoding="utf-8") as file, open(target, "w", encoding="utf-8") as out:  # noqa: PTH123
        for session in map(json.loads, file):
            roles, texts = ([turn[key] for turn in session["turns"]] for key in ("role", "text"))
            tags, links = session["gold"]["tags"], dict(session["gold"]["links"])
            for q in (turn for turn, tag in enumerate(tags) if tag == "Q"):
                for c in range(q + 1, len(tags)):
                    if tags[c] != "Q" and roles[c] != roles[q]:
                        pair = {
                            "session": session["id"],
                            "question": q,
                            "candidate": c,
                            "distance": c - q,
                            "label": links.get(c) == q,
                            "question_text": texts[q],
                            "candidate_text": texts[c],
                            "asker_history": [texts[i] for i in range(q + 1, c) if roles[i] == roles[q]],
                            "responder_history": [texts[i] for i in range(q + 1, c) if roles[i] != roles[q]],
                        }
                        out.write(json.dumps(pair, ensure_ascii=False, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    {"self-join": self_join, "tuned-join": tuned_join, "nested-loops": nested_loops}[sys.argv[1]](*sys.argv[2:])
