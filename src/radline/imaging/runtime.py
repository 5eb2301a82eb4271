"""What it takes to run a network here: loading pretrained weights, and picking the device and precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from transformers.utils import logging

from radline.domain.errors import ModelUnavailableError
from radline.imaging.options import Precision

logging.disable_progress_bar()


@contextmanager
def loading(what: str, flag: str) -> Iterator[None]:
    """Turns a failure to load from the hub or a folder into an error that names the flag to change."""
    try:
        yield
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise ModelUnavailableError(f"Cannot load {what}; {flag} names another. {cause}.") from None


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def fastest_precision() -> Precision:
    if torch.cuda.is_available():
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    # A CPU without these instructions emulates bf16, many times slower than plain floats.
    return "bf16" if torch.cpu.get_capabilities().get("avx512_bf16") else "no"
