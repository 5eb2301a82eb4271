"""What a published guideline gives for one report's findings."""

from typing import Literal

from radline.domain.answers import Citation
from radline.domain.reports import Frozen

NoduleGuideline = Literal["fleischner", "bts"]
Guideline = Literal[NoduleGuideline, "lung-rads", "recist", "incidental"]
Agreement = Literal["agrees", "sooner", "later", "missing", "not_needed"]


class Assessment(Frozen):
    """A guideline's arithmetic. It is neither the radiologist's word nor Radline's advice."""

    report_id: str
    guideline: Guideline
    category: str | None = None
    """What the findings give, whatever the report states, such as 4A or PD."""
    months: tuple[float, float] | None = None
    """To the next exam. None for no follow-up, for work-up now, and for RECIST."""
    agreement: Agreement | None = None
    """How the report's own advice compares. None for RECIST."""
    gives: str = ""
    """The plan or the category, in words."""
    reason: str = ""
    """The facts that it rests on."""
    unknown: tuple[str, ...] = ()
    """What the reports leave unsaid, and could change it."""
    source: str = ""
    stated: str | None = None
    """The category that the report itself gives."""
    optional: bool = False
    work_up: bool = False
    """It asks for a PET, a biopsy or a referral now, or accepts one in place of the next exam."""
    organ: str | None = "lung"
    group_id: str | None = None
    """The row that decides it."""
    citations: tuple[Citation, ...] = ()
