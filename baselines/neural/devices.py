"""Where a network runs."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from qads.schemas.errors import UsageError


def choose_device(name: str | None) -> torch.device:
    """The device of that name, or the best there is."""
    best = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
    if name is None:
        return best or torch.device("cpu")
    known = ["cpu"]
    if best:
        known += [best.type, *(f"{best.type}:{number}" for number in range(torch.accelerator.device_count()))]
    if name.lower() not in known:
        raise UsageError(f"torch finds no device {name} here; choose from {', '.join(known)}")
    return torch.device(name.lower())


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """For training: random numbers from `seed`, and no denormal floats, which slow a CPU many times over."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        torch.set_flush_denormal(True)
        try:
            yield
        finally:
            torch.set_flush_denormal(False)
