"""What one report says: its findings and its recommendations."""

from typing import Annotated, Literal

from pydantic import Field

from radline.domain.reports import Frozen, Span

Side = Literal["left", "right", "both"]
AdviceKind = Literal["imaging", "biopsy", "referral"]
Change = Literal["new", "stable", "worse", "better", "resolved"]
Graded = Literal[
    "presence", "type", "organ", "side", "place", "size", "trend", "certainty", "test", "interval"
]

# These bound what a model may write, where its server can; they validate nothing.
Quote = Annotated[str, Field(json_schema_extra={"maxLength": 600})]
Words = Annotated[str, Field(json_schema_extra={"maxLength": 200})]
ShortName = Annotated[str, Field(json_schema_extra={"maxLength": 80})]
_FEW = Field(json_schema_extra={"maxItems": 3})
_MODEL_READS, _AND_THE_RULES = "the model reads its {} as ", ", and the rules as "
_RULES_READ = "the rules read these words as "


class Site(Frozen):
    """A lobe, or a zone when the report names a level but no lobe."""

    side: Side | None = None
    level: str | None = None
    is_lobe: bool = False


class Place(Frozen):
    sites: tuple[Site, ...] = ()
    segment: tuple[str, ...] = ()
    """Directions inside the lobe, such as ("posterior", "basal")."""
    structures: tuple[str, ...] = ()
    """Outside the lung, paths in the anatomy such as "liver/right lobe/segment VII"."""

    @property
    def side(self) -> Side | None:
        if len(self.sites) < 2:  # nearly always, and this is asked very often
            return self.sites[0].side if self.sites else None
        sides = {site.side for site in self.sites if site.side}
        return "both" if len(sides) > 1 else next(iter(sides), None)


class Measurement(Frozen):
    """All that a clause says of size."""

    axes_mm: tuple[float, ...] = ()
    short_mm: float | None = None
    """A short axis that is stated as such."""
    mean_mm: float | None = None
    solid_mm: float | None = None
    volume_mm3: float | None = None
    previous_mm: float | None = None
    is_bound: bool = False
    """The size limits several lesions, or is a threshold: it is not one lesion's size."""

    @property
    def lengths_mm(self) -> tuple[float, ...]:
        others = (self.short_mm, self.mean_mm, self.solid_mm, self.previous_mm)
        return (*self.axes_mm, *filter(None, others))

    @property
    def largest_mm(self) -> float | None:
        return max(self.axes_mm, default=self.mean_mm)


class Score(Frozen):
    """A category or a number that the report states, such as LI-RADS 5."""

    name: str
    value: str


class Device(Frozen):
    """What a report says of a line, a tube or an implant. Insertion is `new`, and removal `resolved`."""

    tip: str | None = None
    """Where it ends, in the report's words."""
    is_malpositioned: bool = False


class Link(Frozen):
    """Why a finding is in its row."""

    reason: str
    doubtful: bool = False
    probability: float | None = None
    """That this is its row, or that it needs a new one. Only the built-in linker gives it."""
    first_organ: str | None = None
    """The guessed organ that its row began in, once a later finding has named another."""


class Grade(Frozen):
    """How far one value that a leading model gave is borne out."""

    of: Graded
    grade: Literal["confirmed", "model", "disputed"]
    """The rules read the same, have no reading, or read otherwise."""
    evidence: Span | None = None
    """The words that the model quoted for it."""
    dispute: str | None = None
    """The model's reading and the rules', where they differ."""

    @classmethod
    def disputed(cls, of: Graded, model: object, rules: object, evidence: Span | None = None) -> "Grade":
        both = f"{_MODEL_READS.format(of)}{model}{_AND_THE_RULES}{rules}"
        dispute = f"{_RULES_READ}{rules}" if of == "presence" else both
        return cls(of=of, grade="disputed", evidence=evidence, dispute=dispute)

    @property
    def readings(self) -> tuple[str, str]:
        """Of a disputed value: the model's, and the rules'."""
        model, _, rules = (self.dispute or "").rpartition(_AND_THE_RULES)
        return model.removeprefix(_MODEL_READS.format(self.of)) or "it is stated", rules.removeprefix(
            _RULES_READ
        )


def _disputes(grades: tuple[Grade, ...]) -> list[str]:
    """A pseudonymised grade has no words, so its value's name stands in."""
    return [grade.dispute or grade.of for grade in grades if grade.grade == "disputed"]


class Finding(Frozen):
    """A span of a report, and what that span says."""

    report_id: str
    text: str
    evidence: tuple[Span, ...]
    type: str
    size_mm: float | None = None
    """The largest dimension, in every organ."""
    short_axis_mm: float | None = None
    suv: float | None = None
    scores: tuple[Score, ...] = ()
    device: Device | None = None
    change: Change | None = None
    is_change_hedged: bool = False
    """The report is unsure that it is worse or better, as in "may have grown"."""
    uncertain: bool = False
    method: str = "builtin"
    section: str = "findings"
    organ: str = "lung"
    """As its group's, except that the lung's `airway` and `pleura` are told apart."""
    is_organ_guessed: bool = False
    """Only nearby sentences or the exam gave it, so the history may know better."""
    is_placeless: bool = False
    """Nothing gave its organ, and soft tissue stands in for it."""
    concepts: tuple[str, ...] = ()
    """Keys of the word lists: what was seen, then what it was taken to be."""
    place: Place = Place()
    measurement: Measurement | None = None
    density: str | None = None
    traits: tuple[str, ...] = ()
    """Other words that tell lesions apart, such as "spiculated" or "larger"."""
    series: int | None = None
    image: int | None = None
    plural: bool = False
    count: int | None = None
    needs_row: bool = False
    """It only makes sense as news of a known finding, as "no residual pneumothorax" does."""
    grades: tuple[Grade, ...] = ()
    """Empty unless a leading model read it."""
    is_merged: bool = False
    """The report says that several lesions have become this one."""
    is_out_of_view: bool = False
    """The report says that this exam does not show it, so it makes no cell."""
    side_correction: Span | None = None
    """Where the report says that an earlier one had it on the wrong side."""
    link: Link | None = None
    corrected_by: str | None = None
    """Who added it, or set its row or one of its values."""
    is_change_corrected: bool = False
    """A person set its trend, so its words and sizes no longer decide that."""
    is_type_corrected: bool = False
    is_certainty_corrected: bool = False

    @property
    def naming(self) -> str:
        """The words that say what it is: the report's, unless a person has corrected that."""
        return self.type if self.is_type_corrected else self.text

    def model_post_init(self, _: object) -> None:
        """Pydantic's note of which fields were given would be two thirds of its memory."""
        self.model_fields_set.clear()

    @property
    def span(self) -> Span:
        return self.evidence[0]

    @property
    def disputes(self) -> list[str]:
        return _disputes(self.grades)


STAND_IN = "soft-tissue"
"""The organ of what nothing places."""
IMPLIED = "guideline"
"""The method of advice that no report states, and that its category or a guideline that it names implies."""


class Recommendation(Frozen):
    report_id: str
    text: str
    evidence: tuple[Span, ...]
    kind: AdviceKind
    test: str
    organ: str = "lung"
    is_placeless: bool = False
    """Nothing gave its organ, and soft tissue stands in for it."""
    regions: tuple[str, ...] = ()
    """Where in the body it must look, when the organ lies in many regions."""
    alternatives: tuple[str, ...] = ()
    """Other tests that it accepts, as in "MRI or CT"."""
    months: float | None = None
    days: int | None = None
    """The upper end of the interval."""
    earliest_days: int | None = None
    hours: float | None = None
    """Of an interval under a day, whose `days` is then 1. It is 0 for the same day."""
    condition: str | None = None
    optional: bool = False
    urgent: bool = False
    method: str = "builtin"
    grades: tuple[Grade, ...] = ()
    corrected_by: str | None = None
    """Who added or changed it."""

    @property
    def known_organ(self) -> str | None:
        """A person or a model may have given it one since."""
        return None if self.is_placeless and self.organ == STAND_IN else self.organ

    @property
    def disputes(self) -> list[str]:
        return _disputes(self.grades)


class Unplaced(Frozen):
    """Words that may hold a finding, a size or advice, and were not understood. At most a sentence."""

    report_id: str
    text: str
    evidence: tuple[Span, ...]
    reason: str
    may_be: Literal["lesion", "advice"] | None = None
    """What makes it worth a place on the worklist."""
    organ: str | None = None
    """The one that it seems to speak of."""

    @property
    def span(self) -> Span:
        return self.evidence[0]


class OtherSize(Frozen):
    of: Literal["previous", "short axis", "solid part"]
    mm: float
    words: Words = ""


class Remark(Frozen):
    says: Literal["possible", "not imaged", "merged", "side corrected"]
    words: Words = ""


class Claim(Frozen):
    """A finding as a model gave it. Nothing in it is believed until it is checked.

    Each `_words` is the model's quote for the value that follows. Where it is empty, `quote` stands in.
    """

    quote: Quote
    type: ShortName = ""
    organ: str = ""
    place_words: Words = ""
    side: Side | None = None
    place: ShortName = ""
    several: bool = False
    size_words: Words = ""
    size_mm: float | None = None
    other_sizes: Annotated[tuple[OtherSize, ...], _FEW] = ()
    change_words: Words = ""
    change: Change | None = None
    remarks: Annotated[tuple[Remark, ...], _FEW] = ()


class AdviceClaim(Frozen):
    quote: Quote
    kind: AdviceKind
    test: ShortName = ""
    organ: str = ""
    interval_words: Words = ""
    interval: ShortName = ""
    condition_words: Words = ""
    optional: bool = False
    urgent: bool = False


class Rejection(Frozen):
    """A claim, or a part of one, that its report does not support."""

    report_id: str
    quote: str
    reason: str
    kept: bool = False
    """The finding stayed, with what the report says in place of the unsupported part."""


class Reading(Frozen):
    """The result of reading one report. The check turns claims into findings or rejections."""

    method: str = "builtin"
    claims: tuple[Claim, ...] = ()
    advice_claims: tuple[AdviceClaim, ...] = ()
    rejections: tuple[Rejection, ...] = ()
    findings: tuple[Finding, ...] = ()
    denied: tuple[Finding, ...] = ()
    """What the report says is not there."""
    recommendations: tuple[Recommendation, ...] = ()
    unplaced: tuple[Unplaced, ...] = ()
    error: str | None = None
