"""The JSON API for imports: previewing one, making it, reading its ledger and taking it back."""

from importlib import resources
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Response, UploadFile
from pydantic import TypeAdapter, ValidationError

from radline.domain.corrections import Words
from radline.domain.documents import DateOrder
from radline.domain.errors import InputError
from radline.domain.ledger import Undone
from radline.readers.items import ReadOptions
from radline.service.ledger import LedgerDetail, show_import, undo_import
from radline.service.review.import_words import MOST_LINES, lines_as_csv
from radline.service.review.imports import Import, ImportList, page_of_imports
from radline.service.review.lists import PAGE
from radline.service.review.previews import MENU, Preview
from radline.web.api import Limit, Offset, Signing, download, kept
from radline.web.context import Audited, Here, User

router = APIRouter(prefix="/api")
_MAPPINGS = TypeAdapter(dict[str, dict[str, str]])
_ABOUT_MAPPINGS = (
    'JSON, such as {"KEY": {"MRN": "patient"}}: by a previewed layout\'s key, the role of each header in use'
)
_UNSIGNED = Signing()


def _options(
    patient: Annotated[str, Form(description="Whose any loose text or PDF reports are.")] = "",
    dates: Annotated[DateOrder | None, Form()] = None,
    columns: Annotated[str, Form(description="Such as: patient=MRN, text=Body")] = "",
    mappings: Annotated[str, Form(description=f"{_ABOUT_MAPPINGS}.")] = "{}",
) -> ReadOptions:
    named = [part.partition("=") for part in columns.split(",") if part.strip()]
    if not all(header.strip() for *_, header in named):
        raise InputError("Write each column as ROLE=HEADER, such as patient=MRN.")
    try:
        confirmed = _MAPPINGS.validate_json(mappings)
    except ValidationError:
        raise InputError(f"Write the mappings as {_ABOUT_MAPPINGS}.") from None
    if unknown := {role for layout in confirmed.values() for role in layout.values()} - MENU.keys():
        raise InputError(f"Unknown column role {unknown.pop()!r}; choose from {', '.join(MENU)}.")
    roles = {role.strip().lower(): header.strip() for role, _, header in named}
    return ReadOptions(roles, dates, patient=patient.strip(), mappings=confirmed)


Options = Annotated[ReadOptions, Depends(_options)]


@router.get("/imports")
def get_imports(here: Here, offset: Offset = 0, limit: Limit = PAGE) -> ImportList:
    """A page of the ledger: every import, by the workspace or by a command."""
    return page_of_imports(here.settings, offset, limit)


@router.post("/imports/preview")
def preview_import(here: Here, files: list[UploadFile], options: Options) -> Preview:
    """What importing these files with these options would come to. Nothing is kept."""
    return here.imports.preview(kept(here, files), options)


@router.post("/imports", status_code=202)
def start_import(
    here: Here,
    user: User,
    files: list[UploadFile],
    options: Options,
    by: Annotated[Words | None, Form(description=Signing.model_fields["by"].description)] = None,
) -> Import:
    """Starts to import reports. Its mappings are remembered for tables with the same headers."""
    by = user.signs(by)  # before a file is kept
    return here.imports.start(kept(here, files), options, by)


@router.post("/imports/demo", status_code=202)
def import_demo(here: Here, user: User, signing: Signing = _UNSIGNED) -> Import:
    """Starts to import twelve fictional patients."""
    by = user.signs(signing.by)
    with (resources.files("radline.service") / "demo.csv").open("rb") as demo:
        upload = here.uploads.keep([("demo.csv", demo)])
    return here.imports.start(upload, ReadOptions(), by)


@router.get("/imports/{import_id}")
def get_import(here: Here, import_id: str) -> Import:
    """An import's progress, and in the end how its files were understood."""
    return here.imports.get(import_id)


@router.get("/imports/{import_id}/ledger")
def get_ledger(
    here: Here, import_id: str, only_problems: bool = True, limit: Limit = MOST_LINES
) -> LedgerDetail:
    """How each file was read, and what became of its items, the worst first."""
    return show_import(import_id, here.settings, only_problems, limit)


@router.get("/imports/{import_id}/undo")
def weigh_undo(here: Here, import_id: str) -> Undone:
    """What undoing an import would take out of the store. Nothing changes."""
    asked: list[Undone] = []

    def decline(what: Undone) -> bool:
        asked.append(what)
        return False

    undo_import(import_id, here.settings, decline)
    return asked[0]


@router.post("/imports/{import_id}/undo")
def undo(here: Here, user: User, import_id: str, signing: Signing = _UNSIGNED) -> Undone:
    """Takes an import back. What it superseded stands again, and people's work stays."""
    undone = undo_import(import_id, here.settings, by=user.signs(signing.by))
    assert undone  # nobody is asked, so nobody declines
    return undone


@router.get("/exports/import", response_class=Response)
def export_import(here: Here, audit: Audited, import_id: str) -> Response:
    """What became of every item of an import, as CSV."""
    detail = show_import(import_id, here.settings, only_problems=False)
    audit("exported an import's lines", (line.patient_id for line in detail.lines if line.patient_id))
    return download(lines_as_csv(detail.lines), "import.csv")
