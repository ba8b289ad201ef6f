"""Rebuild the bundled segmenters and their cards: python -m benchmarks.segmenter_weights"""

from benchmarks.harness import DATA
from qads.baselines import evaluate, train
from qads.baselines.model import BUNDLED
from qads.dataset import read_records

WHAT = {
    "segmenter": "The default of `qads segment`: logistic regressions that tag clauses, find repeats and link them.",
    "cps": "The SVM and the frequent word pairs of CPS (Wang, Wu and Lv, NLPCC 2015). Its other stages learn nothing.",
    "mqs": "The SVM and the frequent word pairs of MQS (Wang, Ming, Hu and Chua, SIGIR 2010), a baseline of CPS.",
}
CARD = """\
# {kind}

{what}
docs/segmenting.md has the method. `python -m benchmarks.segmenter_weights` rebuilds this folder.

## Data

200 multi-sentence Chinese questions on insurance, law, medicine, travel and general topics. **They are
model-labelled**: a language model labelled them in one pass, and there is no agreement figure. The posts come from
Baidu Zhidao's insurance questions, siatnlp/LegalQA and Zhihu's hot list, which state no licence, and from
Toyhom/Chinese-medical-dialogue-data (MIT).

The weights are under the licence of qads (MIT). They are numbers only: n-grams and words are hashed, and `model.json`
holds a hash of each training post, so that `qads evaluate` can warn of scoring on one.

## Scores

On 60 other posts of the same kind, labelled the same way. They measure agreement with that model, not with people.

| | F1 |
|---|---|
| question detection | {raw[detection_f1]:.3f} |
| duplicates | {raw[duplicate_f1]:.3f} |
| links, given gold tags and duplicates | {given[link_f1]:.3f} |
| links, from raw text | {raw[link_f1]:.3f} |

## Limits

- The posts over-sample those with several questions, and are short: about ten clauses.
- No English post was learned from or scored. English is tagged by rules, and linked with weights learned on Chinese.
- A segment may lack context that matters. Where that could do harm, as in medicine or law, read the whole post.
"""


def main() -> None:
    posts, dev = (list(read_records(DATA / "posts" / f"{part}.jsonl")) for part in ("train", "dev"))
    for kind, what in WHAT.items():
        model = train(kind, posts)
        model.save(BUNDLED / kind)
        given, raw = (result.scores for result in evaluate(dev, [model]).results)
        card = CARD.format(kind=kind, what=what, given=given, raw=raw)
        (BUNDLED / kind / "README.md").write_text(card, encoding="utf-8", newline="\n")
        print(f"{kind}: {sum(file.stat().st_size for file in (BUNDLED / kind).iterdir()):,} bytes")


if __name__ == "__main__":
    main()
