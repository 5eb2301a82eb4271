"""The record of who opened or exported which patient."""

from typing import Literal

from radline.domain.corrections import Signature
from radline.domain.reports import Frozen

Look = Literal[
    "opened the record",
    "asked a question",
    "saw an image",
    "opened a letter",
    "opened a doubt",
    "saw in a list",
    "loaded a table",
]
"""One that is soon repeated is recorded once, since a page asks again after each change."""
Use = Literal[
    Look,
    "attached an image",
    "had an image drafted",
    "exported as xlsx",
    "exported as html",
    "exported as jsonl",
    "exported as fhir",
    "exported to a folder",
    "exported under pseudonyms",
    "exported the worklist",
    "exported the reviewed timelines",
    "exported an import's lines",
]


class Access(Frozen):
    number: int
    """Its time in nanoseconds, so that one that waited keeps its place, and is stored only once."""
    signed: Signature
    what: Use
    patient_ids: tuple[str, ...]


class AuditLine(Frozen):
    signed: Signature
    what: Use
    patient_id: str | None
    """None when the line stands for several."""
    patients: int


class Audit(Frozen):
    lines: tuple[AuditLine, ...]
    """The newest first."""
    offset: int
    has_more: bool
