"""What every route shares."""

from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from fastapi import Depends, Request

from radline.domain.audit import Use
from radline.domain.settings import Settings
from radline.service.audit import reading_as, record
from radline.service.find_model import Questions
from radline.service.review.conversations import Conversations
from radline.service.review.imports import Imports
from radline.service.review.uploads import Uploads
from radline.service.stores import account
from radline.web.guard import Access
from radline.web.sessions import Sessions, Visitor


@dataclass(frozen=True)
class Workspace:
    settings: Settings
    access: Access
    sessions: Sessions
    uploads: Uploads
    imports: Imports
    conversations: Conversations
    questions: Questions


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


async def _visitor(request: Request) -> Visitor:
    visitor: Visitor = request.state.visitor
    return visitor


Here = Annotated[Workspace, Depends(_workspace)]
User = Annotated[Visitor, Depends(_visitor)]
Recorder = Callable[[Use, Iterable[str]], None]


async def _recorder(here: Here, user: User) -> Recorder:
    """With the printed token, a person may look before giving a name: only one account has seen it."""
    is_at_own_server = user.is_person and not here.access.is_configured
    by = user.signs(f"{account()} (no name given)" if is_at_own_server else None)
    return partial(record, here.settings, by=by)


Audited = Annotated[Recorder, Depends(_recorder)]


async def routes_record_for_themselves() -> AsyncIterator[None]:
    """Or the access log would have the server's account read what a visitor does."""
    with reading_as(None):
        yield
