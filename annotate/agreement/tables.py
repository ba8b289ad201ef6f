"""The figures of agreement as tables, for the terminal, the page and the card."""

from qads.annotate.agreement.figures import Estimates, Figures, Headline, Interval, SessionDistance, Subject
from qads.annotate.agreement.study import MOST_DISPUTED, MOST_DISPUTED_EACH
from qads.dataset.io.reports import Table

_ROWS = 15
_TURNS = 12
_WIDEST_CONFUSION = 8
_ESTIMATES = ["Fleiss", "95% interval", "Alpha", "Mean Cohen"]


def headline_table(title: str, figures: Headline, of: Subject) -> Table:
    kappas = {"Labels": figures.tags} if of == "ratings" else {"Tags": figures.tags, "Links": figures.links}
    if isinstance(figures, Figures) and figures.also_answers:
        kappas["Also answers"] = figures.also_answers
    rows = [
        [name, *_estimates(scores), f"{scores.observed:.1%}" if scores.items else "-", f"{scores.items:,}"]
        for name, scores in kappas.items()
    ]
    note = ""
    if figures.link_f1 is not None:
        note = f"Mean link F1 between annotators: {figures.link_f1:z.3f}{within(figures.link_f1_interval)}."
    return Table(title, ["", *_ESTIMATES, "Observed", "Items"], rows, note)


def detail_tables(figures: Figures) -> dict[str, Table]:
    if not figures.compared:
        return {"models": _by_model(figures)} if figures.by_model else {}
    tables = {
        **_by_suggestion(figures),
        "models": _by_model(figures),
        "tags": _by_tag(figures),
        "distances": _by_distance(figures),
        "confusion": _confusion(figures),
        "annotators": _by_annotator(figures),
        "pairs": _by_pair(figures),
        "sessions": _by_session(figures),
    }
    return {name: table for name, table in tables.items() if table.rows}


def dissent_tables(figures: Figures) -> dict[str, Table]:
    """For those who agree least, the records in which they most often go against the majority."""
    found: dict[str, list[tuple[str, list[int]]]] = {}
    for record in figures.by_session:
        for name, turns in (record.dissent or {}).items():
            found.setdefault(name, []).append((record.id, turns))
    tables, unit = {}, "clauses" if figures.of == "posts" else "turns"
    for name in sorted(found, key=lambda name: (figures.by_annotator[name].standing, name))[:_ROWS]:
        rows = [
            [record, f"{len(turns):,}", ", ".join(map(str, turns[:_TURNS])) + ", …" * (len(turns) > _TURNS)]
            for record, turns in sorted(found[name], key=lambda listed: (-len(listed[1]), listed[0]))
        ]
        title = f"{name}: {sum(len(turns) for _, turns in found[name]):,} against the majority"
        tables[name] = _shortened(title, ["Id", "Count", unit.capitalize()], rows, MOST_DISPUTED_EACH)
    return tables


def within(bounds: Interval) -> str:
    return f", 95% interval {_span(bounds)}" if bounds else ""


def _by_suggestion(figures: Figures) -> dict[str, Table]:
    if not (groups := figures.by_suggestion):
        return {}
    parts = ("unaided", "without", groups.unaided), ("suggested", "with", groups.suggested)
    return {
        name: headline_table(f"Labelled {word} suggestions", group, figures.of)
        for name, word, group in parts
        if group.compared
    }


def _by_model(figures: Figures) -> Table:
    def row(name: str, found: Headline) -> list[str]:
        tags = [_fixed(found.tags.fleiss), _span(found.tags.interval)]
        links = [_fixed(found.links.fleiss), _fixed(found.link_f1), _span(found.link_f1_interval)]
        return [name, f"{found.compared:,}", *tags, *links * (figures.of != "ratings")]

    columns = [
        "Model",
        figures.of.capitalize(),
        "Fleiss, tags",
        "95% interval",
        "Fleiss, links",
        "Link F1",
        "95% interval",
    ]
    rows = [row(name, found) for name, found in figures.by_model.items()]
    if rows and figures.compared:
        rows.append(row("(annotators with each other)", figures))
    columns = ["Model", "Items", "Fleiss", columns[3]] if figures.of == "ratings" else columns
    return Table("Models against the annotators", columns, rows, "These models are in no other figure.")


def _by_tag(figures: Figures) -> Table:
    rows = [[tag, *_estimates(found), f"{found.ratings:,}"] for tag, found in figures.by_tag.items() if found.ratings]
    word = "label" if figures.of == "ratings" else "tag"
    return Table(
        f"By {word}", [word.capitalize(), *_ESTIMATES, "Ratings"], rows, f"Each {word} against all the others."
    )


def _by_distance(figures: Figures) -> Table:
    rows = [
        [name, *(_estimates(found) if isinstance(found, SessionDistance) else []), _fixed(found.link_f1)]
        for name, found in figures.by_distance.items()
        if found.link_f1 is not None
    ]
    if figures.of == "posts":
        return Table("By distance", ["Distance", "Link F1"], rows, "Distance in clauses, before or after the question.")
    note = "Kappa is among those who linked the turn; link F1 also counts an answer that one of them missed."
    return Table("By distance", ["Distance", *_ESTIMATES, "Link F1"], rows, note)


def _confusion(figures: Figures) -> Table:
    labels, counts = figures.confusion.labels, figures.confusion.counts
    if len(labels) <= _WIDEST_CONFUSION:
        rows = [[label, *(f"{count:,}" for count in row)] for label, row in zip(labels, counts)]
        return Table("Confusion", ["", *labels], rows, "How often two annotators gave these two labels to one item.")
    mixed = sorted((-row[j], labels[i], labels[j]) for i, row in enumerate(counts) for j in range(i) if row[j])
    rows = [[one, other, f"{-count:,}"] for count, one, other in mixed]
    return _shortened("Most confused labels", ["One gave", "Another gave", "Times"], rows)


def _by_annotator(figures: Figures) -> Table:
    columns = ["Annotator", "Labelled", "Fleiss, tags", "Cohen, tags", "Fleiss, links", "Cohen, links", "Link F1"]
    rows = []
    for name, own in sorted(figures.by_annotator.items(), key=lambda named: named[1].standing):
        values = own.tags.fleiss, own.tags.cohen, own.links.fleiss, own.links.cohen, own.link_f1
        rows.append([name, f"{own.labelled:,}", *(_fixed(value, "-") for value in values)])
    if figures.of == "ratings":
        columns, rows = [*columns[:2], "Fleiss", "Cohen"], [row[:4] for row in rows]
    return _shortened("Each annotator against the others, lowest first", columns, rows)


def _by_pair(figures: Figures) -> Table:
    columns = ["Pair", "Items", "Cohen, tags", "95% interval", "Cohen, links", "95% interval", "Link F1"]
    rows = []
    for pair in sorted(figures.pairs, key=lambda pair: _low_first(pair.tags.cohen))[:_ROWS]:
        kappas = (
            _fixed(pair.tags.cohen),
            _span(pair.tags.interval),
            _fixed(pair.links.cohen),
            _span(pair.links.interval),
        )
        rows.append([" and ".join(pair.annotators), f"{pair.tags.items:,}", *kappas, _fixed(pair.link_f1)])
    if figures.of == "ratings":
        columns, rows = [*columns[:2], "Cohen", columns[3]], [row[:4] for row in rows]
    return _shortened("Pairs of annotators, lowest first", columns, rows, total=len(figures.pairs))


def _by_session(figures: Figures) -> Table:
    if figures.of == "ratings":
        ranked = sorted(figures.by_session, key=lambda session: _low_first(session.tags.fleiss))
        rows = [[session.id, _fixed(session.tags.fleiss), _fixed(session.tags.alpha)] for session in ranked]
        return _shortened("Sessions, lowest first", ["Session", "Fleiss", "Alpha"], rows, MOST_DISPUTED)
    rows = [
        [record.id, f"{record.disputed:,} of {record.turns:,}"]
        + [_fixed(value, "-") for value in (record.tags.fleiss, record.links.fleiss, record.link_f1)]
        for record in sorted(figures.by_session, key=lambda record: (-(record.disputed or 0), record.id))
        if record.disputed
    ]
    columns = ["Id", "Disputed", "Fleiss, tags", "Fleiss, links", "Link F1"]
    return _shortened(f"Most disputed {figures.of}", columns, rows, MOST_DISPUTED)


def _shortened(title: str, columns: list[str], rows: list[list[str]], most: int = _ROWS, total: int = 0) -> Table:
    more = (total or len(rows)) - most
    return Table(title, columns, rows[:most], f"And {more:,} more; --json lists them all." if more > 0 else "")


def _low_first(value: float | None) -> float:
    return 2 if value is None else value


def _estimates(scores: Estimates) -> list[str]:
    return [_fixed(scores.fleiss), _span(scores.interval), _fixed(scores.alpha), _fixed(scores.cohen)]


def _fixed(value: float | None, otherwise: str = "undefined") -> str:
    return otherwise if value is None else f"{value:z.3f}"


def _span(bounds: Interval) -> str:
    return f"{bounds[0]:z.3f} to {bounds[1]:z.3f}" if bounds else "-"
