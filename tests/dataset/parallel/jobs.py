"""Work for worker processes, which import it from here."""

import logging
import os

from qads.schemas import DataError

INHERITED = False


def ids(batch):
    return [record.id for record in batch]


def pid(batch):
    return os.getpid()


def complain(batch):
    logging.getLogger("qads.tests").warning("a batch starts at %s", batch[0].id)
    if batch[0].id == "s500":
        raise DataError("s500 will not do")


def inherited(batch):
    complain(batch)
    return INHERITED


def die(batch):
    os._exit(1)
