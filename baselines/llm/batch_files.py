"""Requests and replies as files in OpenAI's batch format."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from qads.baselines.llm.address import Address
from qads.baselines.llm.failures import Failure
from qads.baselines.llm.replies import Reply
from qads.baselines.llm.request import Body
from qads.dataset.io.input import Input, ReadOptions
from qads.dataset.io.output import PathLike
from qads.schemas.errors import DataError
from qads.schemas.parsing import load_json

log = logging.getLogger(__name__)

MAX_REQUESTS = 50_000
MAX_MEGABYTES = 200


def write_request(file: BinaryIO, request_id: str, body: Body) -> int:
    """Returns the number of bytes."""
    sent = {name: value for name, value in body.items() if value is not None}
    line = {"custom_id": request_id, "method": "POST", "url": "/v1/chat/completions", "body": sent}
    return file.write(json.dumps(line, ensure_ascii=False).encode() + b"\n")


def warn_if_too_large(path: PathLike, requests: int, size: int) -> None:
    if requests > MAX_REQUESTS or size > MAX_MEGABYTES * 10**6:
        message = "OpenAI takes %s requests or %d MB in a batch, and %s has more; split it between any two lines"
        log.warning(message, f"{MAX_REQUESTS:,}", MAX_MEGABYTES, path)


def read_replies(path: PathLike, address: Address) -> Iterator[tuple[str, Reply | Failure]]:
    """Each line of a batch's output file or error file, in any order."""
    for number, text in Input(Path(path), ReadOptions()).lines():
        if not text.strip():
            continue
        line = load_json(address.without_key(text), where := f"{path}, line {number}")
        if not (
            isinstance(line, dict) and isinstance(line.get("custom_id"), str) and line.keys() & {"response", "error"}
        ):
            is_request = isinstance(line, dict) and "body" in line
            what = (
                "this is a request; give the batch's output file" if is_request else "it needs custom_id and response"
            )
            raise DataError(f"{where}: not a reply in OpenAI's batch format; {what}")
        response = line["response"] if isinstance(line.get("response"), dict) else {}
        status = response["status_code"] if isinstance(response.get("status_code"), int) else 0
        answer = Reply.of(response.get("body")) or Failure.of(status, line.get("error") or response.get("body"))
        is_refusal = isinstance(answer, Failure) and answer.kind(address.host) == "refused"
        yield line["custom_id"], Reply(str(answer), "refused") if is_refusal else answer
