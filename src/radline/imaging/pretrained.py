"""Loads models from the hub or a folder, quietly, with an error that names the flag to change."""

from collections.abc import Iterator
from contextlib import contextmanager

from transformers.utils import logging

from radline.domain.errors import ModelUnavailableError

logging.disable_progress_bar()


@contextmanager
def loading(what: str, flag: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise ModelUnavailableError(f"Cannot load {what}; {flag} names another. {cause}.") from None
