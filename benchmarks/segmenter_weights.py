"""Rebuild the bundled segmenters and their cards: python -m benchmarks.segmenter_weights [segmenter] [cps] [mqs]"""

import sys
from collections import Counter

from benchmarks.harness import DATA
from qads.baselines import evaluate, train
from qads.baselines.model import BUNDLED
from qads.dataset import read_records

WHAT = {
    "segmenter": "The default of `qads segment`: classifiers that tag clauses, find duplicates and link them.",
    "cps": "The SVM and the frequent word pairs of CPS (Wang, Wu and Lv, NLPCC 2015). Its other stages learn nothing.",
    "mqs": "The SVM and the frequent word pairs of MQS (Wang, Ming, Hu and Chua, SIGIR 2010), a baseline of CPS.",
}
PARTS = {"segmenter": ("train", "more", "english"), "cps": ("train",), "mqs": ("train",)}
# By the start of a post's id.
SOURCES = {
    "zhihu": "Zhihu's hot list | Chinese | general, travel | none stated",
    "baoxian": "Baidu Zhidao | Chinese | insurance | none stated",
    "toyhom": "Toyhom/Chinese-medical-dialogue-data | Chinese | medicine | MIT",
    "legalqa": "siatnlp/LegalQA | Chinese | law | none stated",
    "meqsum": "MeQSum (Ben Abacha and Demner-Fushman, 2019) | English | health | CC BY 4.0",
}
ENGLISH = "The English posts are all about health. No second pass checked their labels, and none is scored above."
NO_ENGLISH = "It learned from no English post. English is tagged by rules, and linked with weights learned on Chinese."
CARD = """\
# {kind}

{what}
docs/segmenting.md has the method, and the scores in cross-validation. `python -m benchmarks.segmenter_weights` rebuilds
this folder.

## Data

| posts | source | language | topic | stated licence |
|--:|---|---|---|---|
{sources}

**All the labels are a model's.** A language model labelled the clauses, duplicates and links in one pass; the sources
gave only the text. On the 60 posts below, a second model-labelled pass agreed with the first at F1 0.99 on questions,
0.77 on duplicates and 0.83 on links.

The weights are under the licence of qads (MIT). They are numbers only: n-grams and words are hashed, and `model.json`
holds a hash of each training post, so that `qads evaluate` can warn of scoring on one.

## Scores

On 60 other Chinese posts, labelled the same way. They measure agreement with that model, not with people.

| | F1 |
|---|---|
| question detection | {raw[detection_f1]:.3f} |
| duplicates | {raw[duplicate_f1]:.3f} |
| links, given gold tags and duplicates | {given[link_f1]:.3f} |
| links, from raw text | {raw[link_f1]:.3f} |

## Limits

- The posts over-sample those with several questions, and are short: under ten clauses on average.
- {english}
- A segment may lack context that matters. Where that could do harm, as in medicine or law, read the whole post.
"""


def main() -> None:
    dev = list(read_records(DATA / "posts" / "dev.jsonl"))
    for kind in sys.argv[1:] or WHAT:
        posts = [post for part in PARTS[kind] for post in read_records(DATA / "posts" / f"{part}.jsonl")]
        model = train(kind, posts)
        model.save(BUNDLED / kind)
        given, raw = (result.scores for result in evaluate(dev, [model]).results)
        counts = Counter(post.id.partition("-")[0] for post in posts)
        sources = "\n".join(f"| {count} | {SOURCES[source]} |" for source, count in counts.most_common())
        english = ENGLISH if "english" in PARTS[kind] else NO_ENGLISH
        card = CARD.format(kind=kind, what=WHAT[kind], sources=sources, given=given, raw=raw, english=english)
        (BUNDLED / kind / "README.md").write_text(card, encoding="utf-8", newline="\n")
        print(f"{kind}: {sum(file.stat().st_size for file in (BUNDLED / kind).iterdir()):,} bytes")


if __name__ == "__main__":
    main()
