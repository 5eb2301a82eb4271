"""An image model's result in words. The mark comes first, wherever it is shown."""

from collections.abc import Mapping

from radline.domain.images import ImageResult


def draft_lines(result: ImageResult) -> list[str]:
    lines = [f"[{result.notice}]", f"{result.image}{f', {result.date}' if result.date else ''}"]
    lines += [text for text in (result.report, result.answer) if text]
    if result.organs:
        lines += [f"{organ.capitalize()}: {_chances(chances)}" for organ, chances in result.organs.items()]
    elif result.probabilities and not result.answer:
        lines.append(f"Probabilities: {_chances(result.probabilities)}")
    if result.verdicts:
        found = ", ".join(name for name, is_present in result.verdicts.items() if is_present)
        lines.append(f"Classes seen: {found or 'none'}")
    lines += [
        f"Another patient ({', '.join(filter(None, (p.organ, f'case {p.case}', f'similarity {p.similarity:.2f}')))}):"
        f" {p.text or 'normal'}"
        for p in result.precedents or ()
    ]
    return [*lines, *(f"Note: {warning}" for warning in result.warnings), f"Trained on {result.trained_on}."]


def _chances(chances: Mapping[str, float]) -> str:
    return ", ".join(
        f"{name} {chance:.2f}" for name, chance in sorted(chances.items(), key=lambda item: -item[1])
    )
