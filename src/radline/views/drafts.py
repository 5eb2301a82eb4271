"""An image model's result in words. The notice that it is a draft always comes first."""

from collections.abc import Mapping

from radline.domain.dates import day
from radline.domain.images import ImageResult, Precedent


def draft_lines(result: ImageResult) -> list[str]:
    lines = [f"[{result.notice}]", f"{result.image}{f', {day(result.date)}' if result.date else ''}"]
    lines += [text for text in (result.report, result.answer) if text]
    if result.organs:
        lines += [f"{organ.capitalize()}: {_chances(chances)}" for organ, chances in result.organs.items()]
    elif result.probabilities and not result.answer:
        lines.append(f"Probabilities: {_chances(result.probabilities)}")
    if result.verdicts:
        found = ", ".join(name for name, is_present in result.verdicts.items() if is_present)
        lines.append(f"Classes seen: {found or 'none'}")
    lines += map(_precedent, result.precedents or ())
    return [*lines, *(f"Note: {warning}" for warning in result.warnings), f"Trained on {result.trained_on}."]


def _precedent(precedent: Precedent) -> str:
    which = f"case {precedent.case}, similarity {precedent.similarity:.2f}"
    return f"Another patient's {precedent.organ or 'report'} ({which}): {precedent.text or 'normal'}"


def _chances(chances: Mapping[str, float]) -> str:
    return ", ".join(
        f"{name} {chance:.2f}" for name, chance in sorted(chances.items(), key=lambda item: -item[1])
    )
