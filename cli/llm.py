"""The options of `llm:NAME`, for every command that takes a model."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from qads.cli.options import Command, assignments, json_value
from qads.cli.terminal import note
from qads.schemas.errors import UsageError

if TYPE_CHECKING:
    from qads.baselines import LlmClient, Model
    from qads.schemas import Record


def _option(flag: str, metavar: str | None, help: str, **more: Any) -> tuple[str, Callable[[Command], Command]]:
    return flag, click.option(flag, metavar=metavar, help=f"For llm:NAME: {help}", **more)


_COUNT = click.IntRange(1)
_PROMPT_OPTIONS = [
    _option("--examples", "FILE", "labelled records to show it."),
    _option("--max-examples", "N", "show the first N of them. [default: 20]", type=_COUNT),
    _option("--rules", "FILE", "your own rules, as text."),
]
_CLIENT_OPTIONS = [
    _option("--dry-run", None, "count requests and tokens, and call nothing.", is_flag=True),
    _option("--max-tokens", "N", "stop the run at this many tokens in all.", type=_COUNT),
    _option("--concurrency", "N", "requests at once. [default: 8]", type=_COUNT),
    _option("--attempts", "N", "tries for a valid reply. [default: 3]", type=_COUNT),
    _option("--param", "NAME=VALUE", "a field of each request; may be repeated.", multiple=True, callback=assignments),
    _option("--cache", "DIR", "where replies are kept. [default: QADS_CACHE_DIR, or qads' own folder]"),
]
_BATCH_OPTIONS = [
    _option("--write-requests", "FILE", "only write the requests, in OpenAI's batch format."),
    _option("--read-replies", "FILE", "use a batch's output, and call nothing; may be repeated.", multiple=True),
]


@dataclass
class Llm:
    """What those options were given, by flag, and the one client of the command."""

    given: dict[str, Any]
    stack: ExitStack = field(default_factory=ExitStack)
    _client: LlmClient | None = None

    @property
    def is_preview(self) -> bool:
        """Whether requests are only counted or written, so that the command must write no result."""
        return "--dry-run" in self.given or "--write-requests" in self.given

    def check(self, names: Iterable[str | None]) -> None:
        """Refuse these options if none of the command's models is a language model."""
        if self.given and not any(map(is_llm, names)):
            raise UsageError(f"{next(iter(self.given))} is for a language model; name one as llm:NAME")

    def load(self, names: Sequence[str], **how: Any) -> list[Model[Any]]:
        """As `load_model` of each."""
        from qads.baselines import load_model

        self.check(names)
        return [self._labeller(name, **how) if is_llm(name) else load_model(name, **how) for name in names]

    def preview(self, records: Iterable[Record], model: Model[Any], use_gold: bool = False) -> None:
        from qads.baselines import predict

        if is_llm(model.name):
            for _ in predict(records, model, use_gold=use_gold):
                pass

    def client(self) -> LlmClient:
        from qads.baselines import LlmClient

        if self._client is None:
            if self.given.keys() >= {"--dry-run", "--write-requests"}:
                raise UsageError("--write-requests calls nothing and counts too; leave out --dry-run")
            logging.getLogger("qads.baselines.llm").setLevel(logging.INFO)
            parameters = {name: json_value(text) for name, text in self.given.get("--param", {}).items()}
            settings = self._settings("--dry-run", "--max-tokens", "--concurrency", "--attempts", "--cache")
            self._client = self.stack.enter_context(LlmClient(parameters=parameters, **settings))
            for path in self.given.get("--read-replies", ()):
                self._client.read_replies(path)
            if path := self.given.get("--write-requests"):
                self.stack.enter_context(self._client.writing_requests(path))
        return self._client

    def report(self, finished: bool) -> None:
        if self._client is None:
            return
        usage = self._client.usage
        if not finished:
            if usage.requests or usage.from_cache:
                note(f"Used {usage} The replies are cached, so the same command goes on from here.")
        elif path := self.given.get("--write-requests"):
            note(f"Wrote to {path}: {usage} Run this again with --read-replies and the batch's output.")
        else:
            note(f"Nothing was sent or written. Expect {usage}" if self.is_preview else f"Used {usage}")

    def _labeller(self, name: str, takes: Any = None, without: Sequence[str] = (), device: Any = None) -> Model[Any]:
        from qads.baselines import LlmLabeller
        from qads.dataset.io.input import Input, ReadOptions

        settings = self._settings("--examples", "--max-examples")
        if path := self.given.get("--rules"):
            with Input(Path(path), ReadOptions()).text() as file:
                settings["rules"] = file.read()
        labeller = LlmLabeller(name, client=self.client(), takes=takes, **settings)
        return labeller.without(*without) if without else labeller

    def _settings(self, *flags: str) -> dict[str, Any]:
        return {_name(flag): self.given[flag] for flag in flags if flag in self.given}


def is_llm(name: str | None) -> bool:
    from qads.baselines.model import LLM_PREFIX

    return name is not None and name.startswith(LLM_PREFIX)


def llm_options(*, prompts: bool = True, batches: bool = True) -> Callable[[Command], Command]:
    """Adds the options, passes them as `llm`, and reports at the end what was used.

    `prompts` are the options of the labelling prompts, and `batches` those of batch files.
    """
    options = dict(_PROMPT_OPTIONS * prompts + _CLIENT_OPTIONS + _BATCH_OPTIONS * batches)

    def decorate(command: Command) -> Command:
        @wraps(command)
        def wrapper(**others: Any) -> None:
            llm = Llm({flag: value for flag in options if (value := others.pop(_name(flag)))})
            finished = False
            try:
                with llm.stack:
                    command(llm=llm, **others)
                finished = True
            finally:
                llm.report(finished)

        decorated: Command = wrapper
        for option in reversed(options.values()):
            decorated = option(decorated)
        return decorated

    return decorate


def _name(flag: str) -> str:
    return flag.removeprefix("--").replace("-", "_")
