"""How the timeline's steps ask a model: no question is paid for twice, and a dry run pays for none."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from langchain_core.messages import BaseMessage

from radline.domain.cache import Cache
from radline.domain.hashing import digest
from radline.models.llm import Llm
from radline.models.replies import Shape
from radline.models.schemas import flat_schema

CHARACTERS_PER_TOKEN = 4
_ACCOUNT: ContextVar[tuple[Cache, Counter[str] | None] | None] = ContextVar("account", default=None)


@contextmanager
def remembering(cache: Cache, tally: Counter[str] | None = None) -> Iterator[None]:
    """Replies are kept in `cache` meanwhile. With a `tally`, new questions are counted there and not sent."""
    token = _ACCOUNT.set((cache, tally))
    try:
        yield
    finally:
        _ACCOUNT.reset(token)


def ask(llm: Llm, messages: Sequence[BaseMessage], shape: type[Shape], most_items: int) -> Shape:
    """The model's reply, cached. Each field of `shape` is a list of up to `most_items`."""
    cache, tally = _ACCOUNT.get() or (Cache(), None)
    key = digest("reply", llm.fingerprint, flat_schema(shape, None, True), *(one.text for one in messages))
    if tally is None or key in cache.known:
        return cache.fetch(key, shape, lambda: llm.ask(messages, shape, most_items=most_items))
    tally.update(calls=1, input_tokens=sum(len(one.text) for one in messages) // CHARACTERS_PER_TOKEN)
    return shape.model_validate({name: [] for name in shape.model_fields})


def window_of(llm: Llm) -> int:
    """In tokens. A dry run does not ask the server for its real one."""
    _, tally = _ACCOUNT.get() or (None, None)
    return llm.window if tally is None else llm.endpoint.context
