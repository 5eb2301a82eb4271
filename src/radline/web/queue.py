"""The review queue: its page, and its API."""

from fastapi import APIRouter, Response

from radline.domain.doubts import DoubtKind
from radline.service.review import queue
from radline.service.review.lists import PAGE
from radline.web.api import Limit, Offset, signed
from radline.web.context import Audited, Here, User
from radline.web.pages import page

router = APIRouter()


@router.get("/api/queue")
def get_queue(
    here: Here, kind: DoubtKind | None = None, offset: Offset = 0, limit: Limit = PAGE
) -> queue.Queue:
    """A page of every patient's open doubts, the most important first."""
    return queue.list_queue(here.settings, kind, offset, limit)


@router.get("/api/queue/item")
def get_item(
    here: Here,
    audit: Audited,
    kind: DoubtKind | None = None,
    offset: Offset = 0,
    patient_id: str = "",
    id: str = "",
) -> queue.Focus:
    """One doubt, with its question, words and options: that of `id` if it is open, or that at the offset."""
    found = queue.focus(here.settings, kind, offset, patient_id, id)
    for who in found.item.patients if found.item else ():
        audit("opened a doubt", [who.patient_id])
    return found


@router.post("/api/queue/answers")
def answer(here: Here, user: User, asked: queue.Answering) -> queue.Settled:
    """Settles a doubt, by the key of one of its options."""
    return queue.answer(signed(asked, user), here.settings)


@router.post("/api/queue/undo")
def undo(here: Here, user: User, receipt: queue.Receipt) -> queue.Settled:
    """Takes back an answer of your own, given its receipt."""
    return queue.take_back(signed(receipt, user), here.settings)


@router.get("/review", include_in_schema=False)
def review_page(
    here: Here,
    user: User,
    audit: Audited,
    kind: DoubtKind | None = None,
    offset: Offset = 0,
    patient_id: str = "",
    id: str = "",
) -> Response:
    return page("review.html", user, queue=get_item(here, audit, kind, offset, patient_id, id), kind=kind)
