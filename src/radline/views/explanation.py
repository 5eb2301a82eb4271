"""How a sentence was read, as lines for the terminal."""

from collections.abc import Iterable, Iterator

from radline.nlp.explanation import Cue, Explanation, Value

_NAME_WIDTH, _VALUE_WIDTH = 15, 28


def explanation_lines(explanation: Explanation) -> Iterator[str]:
    yield "Tags"
    width = max((len(cue.text) for cue in explanation.tags), default=0)
    for cue in explanation.tags:
        yield f"  {cue.text:<{width}}  {'  '.join(cue.tags)}"
    for statement in explanation.statements:
        yield ""
        yield f"{statement.kind.capitalize()}: {statement.text}"
        yield from map(_value_line, statement.values)
    if not explanation.statements:
        yield ""
        yield "No finding, denial or advice was read in it."
    for item in explanation.unplaced:
        yield ""
        yield f"Unplaced: {item.text} ({item.reason})"
    if explanation.unused_sizes:
        yield ""
        yield "Sizes that no value rests on"
        yield from map(_value_line, explanation.unused_sizes)


def _value_line(value: Value) -> str:
    shown = f"{value.value:g}" if isinstance(value.value, float) else str(value.value or "-")
    shown = "yes" if value.value is True else shown
    return f"  {value.name:<{_NAME_WIDTH}} {shown:<{_VALUE_WIDTH}} {_because(value.cues)}".rstrip()


def _because(cues: Iterable[Cue]) -> str:
    words = ", ".join("the exam's title" if cue.start is None else f'"{cue.text}"' for cue in cues)
    return f"from {words}" if words else ""
