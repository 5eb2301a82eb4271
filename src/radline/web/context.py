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
