"""An image model's result in words. The notice that it is a draft always comes first."""

from collections.abc import Iterator, Mapping

from radline.domain.answers import Statement
from radline.domain.dates import day
from radline.domain.images import Compared, Comparison, ImageResult, Precedent

NOT_RESOLVED = (
    "Not flagged does not mean resolved: the model may have missed it, or may not look for it."
    " A flag is for the kind of finding, on either side."
)
CHECKLIST = "Checklist of tracked lesions, from the reports"


def draft_lines(result: ImageResult) -> list[str]:
    """The model's words, and then apart from them what the reports said, with their quotes."""
    lines = model_lines(result)
    for statement in _comparison(result.comparison) if result.comparison else ():
        lines += ["", statement.text] if statement.text.endswith(":") else [f"  {statement.text}"]
        lines += [f'    {day(one.date)}: "{" ".join(one.quote.split())}"' for one in statement.citations]
    return lines


def draft_statements(result: ImageResult) -> list[Statement]:
    """For an agent. Only what the reports said has citations."""
    earlier = _comparison(result.comparison) if result.comparison else ()
    return [Statement(text="\n".join(model_lines(result))), *earlier]


def model_lines(result: ImageResult) -> list[str]:
    lines = [f"[{result.notice}]", f"{result.image}{f', {day(result.date)}' if result.date else ''}"]
    lines += [text for text in (result.report, result.answer) if text]
    if result.change:
        lines.append(f"Beside the earlier image, the model says: {result.change}")
    if result.organs:
        lines += [f"{organ.capitalize()}: {_chances(chances)}" for organ, chances in result.organs.items()]
    elif result.probabilities and not result.answer:
        lines.append(f"Probabilities: {_chances(result.probabilities)}")
    if result.verdicts:
        found = ", ".join(name for name, is_present in result.verdicts.items() if is_present)
        lines.append(f"Classes seen: {found or 'none'}")
    lines += map(_precedent, result.precedents or ())
    return [*lines, *(f"Note: {warning}" for warning in result.warnings), f"Trained on {result.trained_on}."]


def flag_words(finding: Compared) -> str:
    return f"flagged now ({', '.join(finding.flagged)})" if finding.flagged else "not flagged now"


def _comparison(comparison: Comparison) -> Iterator[Statement]:
    yield Statement(text=f"Comparison with the radiologists' reports before {day(comparison.before)}:")
    for one in comparison.findings:
        yield Statement(
            text=f"{one.finding}: {one.reported}. Model: {flag_words(one)}.", citations=one.citations
        )
    if comparison.only_flagged:
        yield Statement(
            text=f"Flagged by the model, and not on the timeline: {', '.join(comparison.only_flagged)}."
        )
    if comparison.findings:
        yield Statement(text=NOT_RESOLVED)
    yield from (Statement(text=note) for note in comparison.notes)
    if comparison.checklist:
        yield Statement(text=f"{CHECKLIST}:")
    for lesion in comparison.checklist:
        yield Statement(text=f"[ ] {lesion.finding}: {lesion.reported}.", citations=lesion.citations)


def _precedent(precedent: Precedent) -> str:
    which = f"case {precedent.case}, similarity {precedent.similarity:.2f}"
    return f"Another patient's {precedent.organ or 'report'} ({which}): {precedent.text or 'normal'}"


def _chances(chances: Mapping[str, float]) -> str:
    return ", ".join(
        f"{name} {chance:.2f}" for name, chance in sorted(chances.items(), key=lambda item: -item[1])
    )
