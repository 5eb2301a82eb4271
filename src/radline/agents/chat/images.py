"""Questions about an attached image. What a model says of it is the whole answer, never evidence for one."""

import re

from radline.domain.answers import Answer
from radline.domain.errors import RadlineError, StepError
from radline.domain.images import IMAGE_NAMES, ImageKind
from radline.history.chart import Chart
from radline.imaging.labels.topics import topics_of
from radline.nlp.layout.exams import modality
from radline.nlp.words.patterns import phrases
from radline.tools.attached import AttachedImages, ImageTool, named_in
from radline.views.drafts import draft_lines


def _find(name: str, words: str) -> re.Match[str] | None:
    """A phrase of that list in images.toml."""
    return phrases("images", name, package=__package__).search(words)


def image_tool(words: str, images: AttachedImages, chart: Chart) -> ImageTool | None:
    """The tool that the words ask for. "The X-ray" is the attached one only when no X-ray has a report."""
    words = " ".join(words.lower().split())
    explicit, by_name = _find("attached", words), named_in(words, images.attachments)
    named = _kinds_named(explicit[0] if explicit else words)
    attached = [a for a in images.attachments if a.kind in named or not named]
    if not (by_name or explicit or (attached and _likely_means_one(words, named, chart))):
        return None
    kinds = [a.kind for a in by_name or attached] or named or ["cxr"]
    if kinds[-1] == "ct":
        return "draft_ct_report"
    is_specific = bool(topics_of(words))
    if _find("classify", words) and not is_specific:
        return "classify_cxr"
    is_a_draft = _find("draft", words) or (_find("everything", words) and not is_specific)
    return "draft_cxr_report" if is_a_draft else "ask_cxr"


def _likely_means_one(words: str, named: list[ImageKind], chart: Chart) -> bool:
    """Whether words that do not say "attached" still mean an attached image."""
    if _find("of-the-reports", words):
        return False
    if _find("likely", words):
        return True
    reported = (modality(exam.exam) for exam in chart.exams)
    return bool(named) and {"other", *(IMAGE_NAMES[kind] for kind in named)}.isdisjoint(reported)


def answer_from_image(images: AttachedImages, tool: ImageTool, words: str) -> Answer:
    try:
        result = images.call(tool, words)
    except (RadlineError, StepError) as error:
        return Answer(answer=f"{str(error).rstrip('.')}.", verdict="not_understood", method=tool)
    return Answer(answer="\n".join(draft_lines(result)), method=tool, draft=result)


def image_hint(words: str, images: AttachedImages) -> str | None:
    """A note for when the reports answered, but the words may have meant an attached image."""
    kind = next((a.kind for a in images.attachments if a.kind in _kinds_named(words.lower())), None)
    return (
        kind and f'This is from the reports. To ask the image model, say "the attached {IMAGE_NAMES[kind]}".'
    )


def _kinds_named(words: str) -> list[ImageKind]:
    return [kind for kind in IMAGE_NAMES if _find(kind, words)]
