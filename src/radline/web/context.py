"""What every route shares."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from radline.domain.settings import Settings
from radline.service.find_model import Questions
from radline.service.review.conversations import Conversations
from radline.service.review.imports import Imports
from radline.service.review.uploads import Uploads
from radline.web.guard import Access


@dataclass(frozen=True)
class Workspace:
    settings: Settings
    access: Access
    uploads: Uploads
    imports: Imports
    conversations: Conversations
    questions: Questions


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


async def _proxy_user(request: Request) -> str | None:
    """Believed only beside a configured token, which a proxy adds once it has signed the person in."""
    access = (await _workspace(request)).access
    is_from_proxy = access.is_configured and access.is_bearer(request)
    return request.headers.get("remote-user") if is_from_proxy else None


Here = Annotated[Workspace, Depends(_workspace)]
ProxyUser = Annotated[str | None, Depends(_proxy_user)]
