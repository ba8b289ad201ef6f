"""Memory settings for the processes that are ours alone: the command and its workers."""

import ctypes
import gc
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # From glibc's malloc.h.


def tune_memory() -> None:
    # Records hold no cycles. Looking for some during imports costs a process a tenth of a second.
    gc.set_threshold(100_000)
    # glibc returns a freed array to the system and then faults the next one in, which is a fifth of a model's time.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 128 * 2**20)
