"""A question across patients: its filter, and what it finds."""

import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from radline.domain.answers import Citation
from radline.domain.errors import InputError
from radline.domain.findings import Side
from radline.domain.reports import Frozen
from radline.domain.timelines import Result
from radline.domain.worklists import Status, WorkItem

Density = Literal["solid", "subsolid", "part-solid", "ground-glass", "calcified"]
Trend = Literal["grew", "smaller", "stable", "new", "resolved"]
Mention = Literal["any", "first", "last"]
Unsure = Literal["unstated", "unplaced", "failed"]
_Words = Annotated[str, Field(max_length=80)]


def _listed(value: Any) -> Any:
    """One value will do for a list, and commas part several."""
    values = [value] if isinstance(value, str) else value or ()
    if isinstance(values, list | tuple) and all(isinstance(one, str) for one in values):
        return [part.strip() for one in values for part in one.split(",")]
    return values


_OneOrMore = BeforeValidator(_listed)


def _any_of(description: str) -> Any:
    return Field((), description=description, max_length=20)


class Filter(Frozen):
    """Finds patients. All conditions must hold for one and the same finding; in a list, any value will do."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    organ: Annotated[tuple[_Words, ...], _OneOrMore] = _any_of(
        "Such as lung, node, liver, kidney, adrenal, bone, brain, vessel or device"
    )
    type: Annotated[tuple[_Words, ...], _OneOrMore] = _any_of(
        "What it is, without organ, side or density, such as nodule, mass, metastasis or pleural effusion"
    )
    side: Side | None = Field(None, description="A finding on both sides is also left, and right")
    density: Annotated[tuple[Density, ...], _OneOrMore] = _any_of(
        "As last stated; subsolid covers ground-glass and part-solid"
    )
    min_mm: float | None = Field(None, ge=0, description="Its latest size is at least this, in mm")
    max_mm: float | None = Field(None, ge=0, description="Its latest size is at most this, in mm")
    growth: Annotated[tuple[Trend, ...], _OneOrMore] = _any_of(
        "Its present trend, as measured or as stated; grew includes worse, and smaller better"
    )
    category: Annotated[tuple[_Words, ...], _OneOrMore] = _any_of(
        "The latest stated score, such as Lung-RADS 4A, LI-RADS 5 or partial response; 4 covers 4A to 4X"
    )
    diagnosis: Annotated[tuple[_Words, ...], _OneOrMore] = _any_of(
        "From pathology: malignant, benign, indeterminate, or words such as adenocarcinoma"
    )
    follow_up: Annotated[tuple[Status, ...], _OneOrMore] = _any_of(
        "The worklist's status for it, or for advice on its organ; open means not yet due"
    )
    since: datetime.date | None = Field(None, description="A report of this day or later mentions it")
    until: datetime.date | None = Field(None, description="A report of this day or earlier mentions it")
    mention: Mention = Field("any", description="Which of its mentions must lie between since and until")
    include_gone: bool = Field(
        False, description="Add findings that have resolved or were removed; dates and diagnosis imply it"
    )

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        for low, high in (("min_mm", "max_mm"), ("since", "until")):
            ends = getattr(self, low), getattr(self, high)
            if None not in ends and ends[0] > ends[1]:
                raise ValueError(f"{low} {ends[0]} is beyond {high} {ends[1]}")
        if self.mention != "any" and not (self.since or self.until):
            raise ValueError(f"mention {self.mention} needs since or until")
        return self

    @classmethod
    def of(cls, **conditions: object) -> Self:
        """From what a person or a model gave. A fault is an `InputError` that names the value."""
        try:
            return cls.model_validate({name: one for name, one in conditions.items() if one is not None})
        except ValidationError as error:
            fault = error.errors()[0]
        if not fault["loc"]:
            raise InputError(f"The filter cannot hold: {fault['msg'].removeprefix('Value error, ')}.")
        if fault["type"] == "extra_forbidden":
            raise InputError(f"There is no filter {fault['loc'][0]!r}; use {', '.join(cls.model_fields)}.")
        reason = fault["msg"].replace("Input", "it").replace("Tuple", "a list")
        raise InputError(f"{fault['loc'][0]} cannot be {fault['input']!r:.80}: {reason}.")

    @property
    def conditions(self) -> dict[str, Any]:
        """Those that are set, as JSON has them."""
        return self.model_dump(mode="json", exclude_defaults=True)


class Hit(Frozen):
    """A row of a timeline, or something else that the filter met."""

    kind: Literal["finding", "category", "specimen", "unplaced", "failed"] = "finding"
    """A category or a specimen is one that is tied to no row. The last two only make a patient unsure."""
    finding_id: str | None = None
    name: str
    organ: str | None = None
    types: tuple[str, ...] = ()
    """All that the reports call it or take it for, and what those are kinds of."""
    side: Side | None = None
    density: str | None = None
    size_mm: float | None = None
    """The largest dimension, when it was last measured."""
    growth: Trend | None = None
    growth_basis: str | None = None
    """The sizes that show it, or "stated"."""
    categories: tuple[str, ...] = ()
    diagnosis: str | None = None
    pathology_result: Result | None = None
    state: str | None = None
    """As `tracked.state`: present, not mentioned, absent, resolved, resected, removed or merged."""
    first_date: datetime.date
    last_date: datetime.date
    corrected: bool = False
    """A person added, placed or resized one of its mentions."""
    doubts: tuple[str, ...] = ()
    """Why a person should look before relying on it."""
    citations: tuple[Citation, ...] = ()
    """The words that the filter's conditions rest on, oldest first."""


class Match(Frozen):
    patient_id: str
    hits: tuple[Hit, ...] = ()
    items: tuple[WorkItem, ...] = ()
    """The worklist's items that `follow_up` met."""


class Found(Frozen):
    filter: Filter
    """As it was understood, with each word as the lists have it."""
    as_of: datetime.date
    patients: tuple[Match, ...]
    """One page, in the order of their ids."""
    total: int
    """The patients who match."""
    offset: int = 0
    searched: int = 0
    """The patients in the store."""
    gone: int = 0
    """Other patients, whose only matching findings are gone."""
    unsure: dict[Unsure, int] = Field(default_factory=dict)
    """Other patients who cannot be ruled out, each under their first reason."""
    lists_unsure: bool = False
    """`patients` holds those, in place of the ones who match."""
    notices: tuple[str, ...] = ()

    @property
    def listed(self) -> int:
        """The patients on all pages."""
        return sum(self.unsure.values()) if self.lists_unsure else self.total


class Fact(Frozen):
    """A hit as the store keeps it, with the citations for any filter."""

    hit: Hit
    grounds: dict[str, tuple[int, ...]] = Field(default_factory=dict)
    """Which of the citations bear out a term, such as "type:cyst" or "size". "mention" has each exam's."""
    caveats: dict[str, str] = Field(default_factory=dict)
    """Doubts that matter only to a filter with this term."""
    terms: tuple[str, ...] = ()
    """What a filter can ask for, such as "density:subsolid"."""


class Pending(Frozen):
    """An item of the worklist, and what it is about."""

    item: WorkItem
    finding_id: str | None = None
    """None for advice, which is for an organ."""
    is_for_the_lung: bool = False
    """A chest scan that was advised for another organ is also in the lung's scope."""

    def concerns(self, hit: Hit) -> bool:
        return self.item.organ == hit.organ and self.finding_id in (None, hit.finding_id)


class Facts(Frozen):
    """All that a filter can ask of one patient."""

    patient_id: str
    holds_from: datetime.date
    """The day of their last report or action."""
    facts: tuple[Fact, ...] = ()
    pending: tuple[Pending, ...] = ()
