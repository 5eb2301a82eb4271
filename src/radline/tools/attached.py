"""Binds the image tools to one patient's attached images."""

import datetime
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from radline.domain.errors import InputError
from radline.domain.images import IMAGE_NAMES, Attachment, ImageKind, ImageResult
from radline.domain.timelines import Timeline
from radline.history.questions.periods import DATE, read_periods
from radline.imaging.interface import Image, ImageModel
from radline.models.masking import without
from radline.tools.earlier import Earlier
from radline.tools.images import ask_cxr, classify_cxr, draft_ct_report, draft_cxr_report

ImageTool = Literal["draft_cxr_report", "ask_cxr", "classify_cxr", "draft_ct_report"]
KINDS: dict[ImageTool, ImageKind] = {
    "draft_cxr_report": "cxr",
    "ask_cxr": "cxr",
    "classify_cxr": "cxr",
    "draft_ct_report": "ct",
}
Models = Callable[[ImageKind], ImageModel]


@dataclass
class AttachedImages:
    attachments: Sequence[Attachment]
    """Oldest first."""
    load: Callable[[Attachment], Image]
    model: Models
    keep_draft: Callable[[Attachment, ImageResult], object]
    timeline: Timeline | None

    @property
    def tools(self) -> list[ImageTool]:
        """Those that have an image to work on."""
        return [tool for tool, kind in KINDS.items() if any(a.kind == kind for a in self.attachments)]

    def call(self, tool: ImageTool, words: str) -> ImageResult:
        """On the image whose date or file name is in the words, or else on the latest of its kind."""
        fitting = [attachment for attachment in self.attachments if attachment.kind == KINDS[tool]]
        if not fitting:
            raise InputError(f"No {IMAGE_NAMES[KINDS[tool]]} is attached to this patient; attach one first.")
        chosen = (named_in(words, fitting) or _of_the_date(words, fitting))[-1]
        if tool in ("draft_cxr_report", "draft_ct_report"):
            return self.draft(chosen)
        image, model, prior = (
            self.load(chosen),
            self.model("cxr"),
            self.prior("cxr", chosen.date, chosen.header_id),
        )
        if tool == "classify_cxr":
            return classify_cxr([image], model, timeline=self.timeline, prior=prior)[0]
        # A mask is sure of a name by its capitals, so it comes before the lower case.
        masked = without(self.timeline.details if self.timeline else None, words)
        question = DATE.sub("", masked.lower().replace(chosen.name.lower(), "the image"))
        return ask_cxr(image, model, question, timeline=self.timeline, prior=prior)

    def draft(self, attachment: Attachment) -> ImageResult:
        tool = draft_cxr_report if attachment.kind == "cxr" else draft_ct_report
        prior = self.prior(attachment.kind, attachment.date, attachment.header_id)
        result = tool(self.load(attachment), self.model(attachment.kind), timeline=self.timeline, prior=prior)
        self.keep_draft(attachment, result)
        return result

    def prior(self, kind: ImageKind, before: datetime.date, header_id: str | None) -> Image | None:
        """The last from an earlier day, unless its header names someone whom this image's does not."""
        earlier = [
            a
            for a in self.attachments
            if a.kind == kind and a.date < before and a.header_id in (None, header_id)
        ]
        return self.load(earlier[-1]) if earlier else None


def with_comparison(attachment: Attachment, timeline: Timeline | None) -> Attachment:
    """A kept draft has none: it is composed when shown, and so follows each import and correction."""
    if not (attachment.draft and timeline):
        return attachment
    comparison = Earlier(timeline, attachment.kind, attachment.date).comparison(attachment.draft)
    draft = attachment.draft.model_copy(update={"comparison": comparison})
    return attachment.model_copy(update={"draft": draft})


def named_in(words: str, attachments: Sequence[Attachment]) -> list[Attachment]:
    """By a whole file name: "11.png" does not name 1.png."""
    files = (a for a in attachments if "." in a.name)
    return [a for a in files if re.search(rf"(?<![\w.-]){re.escape(a.name)}(?!\w)", words, re.IGNORECASE)]


def _of_the_date(words: str, attachments: Sequence[Attachment]) -> Sequence[Attachment]:
    periods = [period for _, period in read_periods(words.lower(), [a.date for a in attachments])]
    if found := [a for a in attachments if not periods or periods[0].holds(a.date)]:
        return found
    raise InputError(
        f"No such image has that date; there is one of {', '.join(str(a.date) for a in attachments)}."
    )
