"""The model `llm:NAME`, which labels sessions and posts."""

import logging
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from qads.baselines.llm.client import LlmClient, NoResult
from qads.baselines.llm.parts import join_parts
from qads.baselines.llm.prompts import post_request, session_requests, system_prompt
from qads.baselines.llm.request import Request
from qads.baselines.model import LLM_PREFIX, Model, fingerprint
from qads.dataset.labels.clauses import as_post
from qads.dataset.readers.corpus import as_records
from qads.schemas import meta
from qads.schemas.errors import DataError, UsageError
from qads.schemas.records import Kind, Labelling, Post, Record, Session, kind_of

log = logging.getLogger(__name__)


class LlmLabeller(Model[Any]):
    """A language model as a matcher and a segmenter. `name` is the one that the server knows it by.

    The first `max_examples` of the `examples` that have complete gold stand in every prompt, after the user's own
    `rules`. Both prevail over the guidelines. `takes="posts"` makes posts of sessions, as other segmenters do.
    """

    runs_in_workers = False

    def __init__(
        self,
        name: str,
        *,
        examples: Iterable[Record] | None = None,
        max_examples: int = 20,
        rules: str = "",
        client: LlmClient | None = None,
        takes: Kind | None = None,
    ) -> None:
        super().__init__("llm")
        if not (served_as := name.removeprefix(LLM_PREFIX).strip()):
            raise UsageError("llm: needs the name that the server knows the model by, as in llm:qwen3:8b")
        self.name, self._served_as, self.takes = LLM_PREFIX + served_as, served_as, takes
        self.client = client or LlmClient()
        self._rules = rules
        self._examples = [] if examples is None else _chosen(as_records(examples), max_examples)
        self.learned = frozenset(map(fingerprint, self._examples))
        self._system_prompts: dict[Kind, str] = {}

    def accept(self, records: Sequence[Record]) -> list[Record]:
        if self.takes == "sessions":
            return super().accept(records)
        return [as_post(record) if self.takes or isinstance(record, Post) else record for record in records]

    def label(self, records: Sequence[Record], use_gold: bool) -> list[Labelling | None]:
        requests = [self._requests(record, use_gold) for record in records]
        self.client.announce([*records, *self._examples])
        results = iter(self.client.ask(self._served_as, [request for parts in requests for request in parts.values()]))
        return [
            self._joined(record, list(parts), list(islice(results, len(parts))))
            for record, parts in zip(records, requests)
        ]

    def write(self, folder: Path) -> dict[str, Any]:
        raise UsageError(f"{self.name} runs on a server and cannot be saved; train a model on its predictions")

    def move_to(self, device: str) -> None:
        raise UsageError(f"{self.name} runs on its server; leave out --device")

    def _requests(self, record: Record, use_gold: bool) -> dict[range, Request[Labelling]]:
        """By the turns or clauses that each labels."""
        system = self._system_prompt(kind_of(record))
        if isinstance(record, Session):
            return session_requests(system, record, use_gold)
        return {range(len(record.texts)): post_request(system, record, use_gold)} if record.texts else {}

    def _system_prompt(self, kind: Kind) -> str:
        if kind not in self._system_prompts:
            if misfit := next((example for example in self._examples if kind_of(example) != kind), None):
                raise DataError(f"the examples must be {kind}, as the records are, and example {misfit.id} is not one")
            self._system_prompts[kind] = system_prompt(kind, self._rules, self._examples)
        return self._system_prompts[kind]

    def _joined(self, record: Record, parts: list[range], results: list[Labelling | NoResult]) -> Labelling | None:
        labellings = [result for result in results if isinstance(result, Labelling)]
        if len(labellings) < len(results):
            if not self.client.dry_run:
                reason = next(result for result in results if isinstance(result, NoResult))
                log.warning("%s has no labelling from %s: %s", record.id, self.name, reason)
            return None
        if isinstance(record, Session):
            labelling = join_parts(parts, labellings)
        else:
            labelling = labellings[0] if labellings else Labelling(tags=[], duplicates=[])
        return meta.MODEL_LABELLED.added_to(labelling, True)


def _chosen(examples: Iterable[Record], most: int) -> list[Record]:
    labelled = (example for example in examples if example.texts and example.complete_gold)
    if not (chosen := list(islice(labelled, most))):
        raise DataError("no example has complete gold to show the model; label some, then run `qads adjudicate`")
    if next(labelled, None):
        log.info("The prompt shows the first %d examples; --max-examples changes that.", most)
    return chosen
