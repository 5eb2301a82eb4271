"""Binds the image tools to one patient's attached images."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from radline.domain.errors import InputError
from radline.domain.images import Attachment, ImageKind, ImageResult
from radline.history.questions.periods import DATE, read_periods
from radline.imaging.interface import Image, ImageModel
from radline.tools.images import ask_cxr, classify_cxr, draft_ct_report, draft_cxr_report

ImageTool = Literal["draft_cxr_report", "ask_cxr", "classify_cxr", "draft_ct_report"]
KINDS: dict[ImageTool, ImageKind] = {
    "draft_cxr_report": "cxr",
    "ask_cxr": "cxr",
    "classify_cxr": "cxr",
    "draft_ct_report": "ct",
}
Models = Callable[[ImageKind], ImageModel]
NAMES: dict[ImageKind, str] = {"cxr": "X-ray", "ct": "CT"}


@dataclass
class AttachedImages:
    attachments: Sequence[Attachment]
    """Oldest first."""
    load: Callable[[Attachment], Image]
    model: Models
    keep_draft: Callable[[Attachment, ImageResult], object]

    @property
    def tools(self) -> list[ImageTool]:
        """Those that have an image to work on."""
        return [tool for tool, kind in KINDS.items() if any(a.kind == kind for a in self.attachments)]

    def call(self, tool: ImageTool, words: str) -> ImageResult:
        """On the image whose date or file name is in the words, or else on the latest of its kind."""
        fitting = [attachment for attachment in self.attachments if attachment.kind == KINDS[tool]]
        if not fitting:
            raise InputError(
                f"No {NAMES[KINDS[tool]]} is attached to this patient; add one with `radline attach`."
            )
        chosen = (named_in(words, fitting) or _of_the_date(words, fitting))[-1]
        if tool == "classify_cxr":
            return classify_cxr([self.load(chosen)], self.model("cxr"))[0]
        if tool == "ask_cxr":
            question = DATE.sub("", words.lower().replace(chosen.name.lower(), "the image"))
            return ask_cxr(self.load(chosen), self.model("cxr"), question)
        return self.draft(chosen)

    def draft(self, attachment: Attachment) -> ImageResult:
        tool = draft_cxr_report if attachment.kind == "cxr" else draft_ct_report
        result = tool(self.load(attachment), self.model(attachment.kind))
        self.keep_draft(attachment, result)
        return result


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
