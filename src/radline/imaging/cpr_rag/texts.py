"""What a CT model keeps of a training report, and what it is taught to write."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from radline.imaging.labels.comparisons import without_comparison
from radline.imaging.labels.ct_rate import LABELS, ORGANS, read_ct_report
from radline.imaging.labels.sentences import without_particulars
from radline.imaging.manifest import Case, Manifest

NORMAL = "No abnormality is seen."
_OUTLINE = re.compile(r"\s*(?:\[[A-Z]+\]:?)? ?(?:\((?P<labels>[^()]*)\)?)?(?P<text>.*)")
_KNOWN = {label.lower(): label for label in LABELS}


@dataclass(frozen=True)
class CaseTexts:
    labels: frozenset[str]
    organs: tuple[str, ...]
    report: str


def case_texts(case: Case, is_whole: bool) -> CaseTexts:
    """Unless `is_whole`, keeps only a sentence for each label, in the organs' texts and in the report.
    From a few hundred whole reports a small model learns only their boilerplate."""
    text = without_comparison(case.report)
    read = read_ct_report(text)
    as_written = read if text == case.report else read_ct_report(case.report)
    labels = as_written.labels if case.labels is None else frozenset(map(_spelling, case.labels))
    stated = {organ: read.findings(organ, labels) for organ, names in ORGANS.items() if labels & set(names)}
    organs = [" ".join(stated[o]) if o in stated and not is_whole else read.text(o) for o in ORGANS]
    condensed = " ".join(dict.fromkeys(sentence for sentences in stated.values() for sentence in sentences))
    report = " ".join(text.split()) if is_whole and text else condensed or NORMAL
    return CaseTexts(labels, tuple(map(without_particulars, organs)), without_particulars(report))


def tagged(context: Mapping[str, str]) -> str:
    """Equation 8: a line for each organ, led by its tag."""
    return "\n".join(f"[{organ.upper()}]: {context.get(organ, '')}".rstrip() for organ in ORGANS)


def headed(labels: Sequence[str], text: str) -> str:
    return f"({'; '.join(labels)}) {text}" if labels else text


def outlined(texts: CaseTexts) -> str:
    """A short report in the context's form, with each organ's labels before its sentences.

    Findings open in many ways and a normal report in one, so greedy decoding would pick the normal.
    """
    found = {organ: [name for name in names if name in texts.labels] for organ, names in ORGANS.items()}
    return tagged(
        {o: headed(found[o], text) for o, text in zip(ORGANS, texts.organs, strict=True) if found[o]}
    )


def without_outline(text: str) -> str:
    """Turns `outlined` text into prose. Where labels have no sentence, their names are the sentence."""
    lines = (_OUTLINE.fullmatch(line) for line in text.splitlines())
    sentences = (line["text"].strip() or (line["labels"] and f"{line['labels']}.") for line in lines if line)
    return " ".join(filter(None, sentences)) or NORMAL


def keep_labelled_cases(manifest: Manifest) -> None:
    """Skips cases with neither a report nor labels, and refuses labels that are not CT-RATE's."""
    for case in manifest.cases:
        if any(_spelling(label) not in LABELS for label in case.labels or ()):
            raise manifest.refusal(f"line {case.line} has a label that is not one of CT-RATE's 18")
        if not case.report and case.labels is None:
            manifest.skip(case.line, "it has no report and no labels")
    manifest.cases = [case for case in manifest.cases if case.report or case.labels is not None]
    if not manifest.cases:
        raise manifest.refusal("it has no row with a report or labels")


def tidied(text: str) -> str:
    """Removes repeated sentences, and sizes and dates, which the model cannot know."""
    sentences = re.split(r"(?<=[.?])\s+", without_particulars(text).strip())
    return " ".join(dict.fromkeys(sentences))


def _spelling(label: str) -> str:
    return _KNOWN.get(label.lower().replace("_", " "), label)
