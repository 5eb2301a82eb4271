"""The access log: its page, and its API."""

from fastapi import APIRouter, Response

from radline.domain.audit import Audit
from radline.service.audit import page_of_audit
from radline.service.review.lists import PAGE
from radline.store.database import is_read_only
from radline.web.api import Limit, Offset, Search
from radline.web.context import Here, User
from radline.web.pages import page

router = APIRouter()


@router.get("/api/audit")
def get_audit(
    here: Here, patient_id: str = "", by: Search = "", offset: Offset = 0, limit: Limit = PAGE
) -> Audit:
    """A page of who opened or exported which patient, the newest first. `by` is any part of a name."""
    return page_of_audit(here.settings, patient_id, by, offset, limit)


@router.get("/audit", include_in_schema=False)
def audit_page(here: Here, user: User, patient_id: str = "", by: Search = "", offset: Offset = 0) -> Response:
    listing, query = get_audit(here, patient_id, by, offset), {"patient_id": patient_id, "by": by}
    return page("audit.html", user, listing=listing, query=query, is_read_only=is_read_only(here.settings.db))
