"""Reads a pathology report specimen by specimen: the site, the procedure and the diagnosis."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from radline.domain.answers import Citation
from radline.domain.findings import Place
from radline.domain.reports import Report, Span
from radline.domain.timelines import Result, Specimen
from radline.nlp.procedures.results import RESULTS, result_of, words
from radline.nlp.procedures.sites import organ_in, place_in
from radline.nlp.text.sentences import split_sentences
from radline.nlp.words.lexicon import word_list

_MARK = re.compile(
    r"(?:^|(?<=[.:;]\s))[ \t]{0,12}"
    r"(?:(?i:specimen|part|container|jar)\s\#?(?P<named>[A-Z]|\d{1,2})\b[.:)]?"
    r"|\(?(?P<letter>[A-Z]|[a-z](?=\)))[.:)]|\(?(?P<number>\d{1,2})[.:)])\s",
    re.MULTILINE,
)
_END_OF_LABEL = re.compile(r":(?!\d)|\s[-–—]{1,2}\s|\n")
_LONGEST_LABEL = 160
_QUOTED_SENTENCES = 3


class Sample(NamedTuple):
    specimen: Specimen
    label: str
    """The words that say what was sampled, and how."""


@dataclass
class _Entry:
    """One specimen's lines in a section."""

    mark: str | None
    label: Span | None
    sentences: list[Span] = field(default_factory=list)


def read_specimens(report: Report) -> list[Sample]:
    text, sections = report.text, _sections(report.text)
    received = [one for span in sections.get("specimen", ()) for one in _marked(text, span)]
    stated = next(
        (sections[name] for name in ("amended", "diagnosis", "conclusion") if name in sections), None
    )
    entries = [entry for span in stated or _unheaded(text, sections) for entry in _entries(text, span)]
    samples = []
    for entry in entries or [_Entry(None, None)]:
        is_the_only = len(entries) <= 1 and len({mark for mark, _ in received}) == 1
        listed = [span for mark, span in received if is_the_only or (mark and mark == entry.mark)]
        labels = [span for span in (entry.label, *listed) if span]
        # "Skeletal muscle, blood" only looks like a label, where the specimen's own names a procedure.
        labels.sort(key=lambda span: not words("procedure").search(text, span.start, span.end))
        samples.append(_sample(report, labels, entry.sentences, is_alone=len(entries) <= 1))
    return [one for one in samples if one.specimen.organ or one.specimen.diagnosis]


def read_markers(report: Report) -> Iterator[Citation]:
    text, gene, result = report.text, words("markers", "gene"), words("markers", "result")
    for section in (one for own in _sections(text).values() for one in own) if gene.search(text) else ():
        for one in _sentences(text, section):
            if gene.search(text, one.start, one.end) and result.search(text, one.start, one.end):
                yield _cite(report, one)


def own_words(text: str) -> Iterator[tuple[str, Span]]:
    """The pathologist's sentences, each with its kind of heading. A history is the requester's."""
    for kind, sections in _sections(text).items():
        for section in sections:
            line = text.rfind("\n", 0, max(0, section.start - 1)) + 1
            heading = [*_heading().finditer(text, line, section.start)][-1:] if kind == "other" else []
            if any(words("quoted-heading").search(one[0]) for one in heading):
                # A history on the first line may be the only heading, with the result under it.
                below = text.find("\n", section.start, section.end) if section is sections[-1] else -1
                section = Span(start=below if below > section.start + 1 else section.end, end=section.end)
            yield from ((kind, sentence) for sentence in _sentences(text, section))


@cache
def _heading() -> re.Pattern[str]:
    """Of two that end together the longer is found, so "clinical diagnosis" is never a diagnosis."""
    kinds = word_list("pathology", __package__)["headings"]
    names = "|".join(f"(?P<{kind}>{words('headings', kind).pattern})" for kind in kinds)
    return re.compile(
        rf"(?:^[\W_]{{0,8}}?|(?<=[.;\s]))(?:{names})(?:\s?\(s\))?[*_ \t]{{0,4}}(?::[*_]{{0,2}}|$)",
        re.I | re.M,
    )


def _sections(text: str) -> dict[str, list[Span]]:
    """By kind of heading; what comes before any is under ""."""
    headings = [one for one in _heading().finditer(text) if _is_a_heading(text, one)]
    kinds = ["", *(next(kind for kind, found in one.groupdict().items() if found) for one in headings)]
    starts, ends = [0, *(one.end() for one in headings)], [*(one.start() for one in headings), len(text)]
    sections: dict[str, list[Span]] = {}
    last: dict[str, str] = {}
    for kind, start, end in zip(kinds, starts, ends, strict=True):
        signature = words("ending", "signature").search(text, start, end)
        end = signature.start() if signature else end
        said = " ".join(text[start:end].split())
        if not last.get(kind, "").startswith(said):  # a feed may repeat the diagnosis as its conclusion
            sections.setdefault(kind, []).append(Span(start=start, end=end))
            last[kind] = said
    return sections


def _is_a_heading(text: str, found: re.Match[str]) -> bool:
    """Inside a line it needs a capital and a colon: "insufficient for diagnosis" heads nothing."""
    before = text[max(0, found.start() - 12) : found.start()].rstrip(" \t")
    if not before or before.endswith("\n"):
        return ":" in found[0] or before[-2:-1] in ("", "\n", ".") or found[0].strip()[0].isupper()
    return ":" in found[0] and found[0][0].isupper() and not before.endswith(",")


def _unheaded(text: str, sections: dict[str, list[Span]]) -> list[Span]:
    """With no diagnosis section, the opening words give the result, or else those after the specimen."""
    for kind in ("", "specimen"):
        spans = sections.get(kind, [])
        if stating := [span for span in spans if _states_a_finding(text, span)]:
            return stating
    if not sections.keys() - {""}:
        return sections.get("", [])
    # A history on the first line may be the only heading, with the result under it.
    opening = sections.get("other", [])[:1] if len(sections.get("other", ())) == 1 else []
    lines = [(text.find("\n", span.start, span.end), span.end) for span in opening]
    is_a_history = opening and words("history").search(text, 0, opening[0].start)
    return [Span(start=start, end=end) for start, end in lines if is_a_history and start > opening[0].start]


def _states_a_finding(text: str, section: Span) -> bool:
    return any(result_of(text[one.start : one.end]) != "other" for one in _sentences(text, section))


def _marked(text: str, section: Span) -> Iterator[tuple[str | None, Span]]:
    """The section's parts, each with its letter or number."""
    mark, start = None, section.start
    for found in _MARK.finditer(text[section.start : section.end]):
        if text[start : section.start + found.start()].strip():
            yield mark, Span(start=start, end=section.start + found.start())
        mark, start = found[found.lastgroup or 0].upper(), section.start + found.end()
    yield mark, Span(start=start, end=section.end)


def _entries(text: str, section: Span) -> list[_Entry]:
    entries: list[_Entry] = []
    for mark, part in _marked(text, section):
        for number, sentence in enumerate(_sentences(text, part)):
            own_mark = mark if number == 0 else None
            label, rest = _split(text, sentence)
            if not entries or _opens_a_specimen(text, own_mark, label, entries[-1]):
                entries.append(_Entry(own_mark, label))
                entries[-1].sentences += [rest] if rest else []
            else:
                entries[-1].sentences.append(sentence)
    return entries


def _sentences(text: str, part: Span) -> Iterator[Span]:
    for sentence in split_sentences(text[part.start : part.end]):
        yield Span(start=part.start + sentence.start, end=part.start + sentence.end)


def _split(text: str, sentence: Span) -> tuple[Span | None, Span | None]:
    """The label of "Liver, core biopsy: adenoma" or "Biopsy of the liver shows adenoma", and the rest."""
    start, end = sentence.start, sentence.end
    cuts = [*_END_OF_LABEL.finditer(text, start, end), *words("verb").finditer(text, start, end)]
    cuts.sort(key=lambda cut: (cut[0] == "\n", cut.start()))
    for label_end, rest_start in [*(cut.span() for cut in cuts), (end, end)]:
        label = text[start:label_end]
        if len(label) <= _LONGEST_LABEL and _is_a_label(label, is_cut=label_end < end):
            rest = text[rest_start:end].lstrip(" \t\n-–—:")
            return Span(start=start, end=label_end), Span(start=end - len(rest), end=end) if rest else None
    return None, sentence


def _is_a_label(said: str, is_cut: bool) -> bool:
    """It may name what was suspected ("liver metastasis, biopsy:"), but only when a result follows it."""
    is_sampled = bool(words("procedure").search(said))
    if result_of(said) not in ("other", "benign"):
        return is_sampled and is_cut and not words("untargeted").search(said)
    return is_sampled or bool(organ_in(said) and (is_cut or ("," in said and result_of(said) == "other")))


def _opens_a_specimen(text: str, mark: str | None, label: Span | None, last: _Entry) -> bool:
    """A line of details, such as "Visceral pleura: not involved", does not."""
    if mark and (mark.isalpha() or (last.mark and last.mark.isdigit() and (label or not last.label))):
        return True
    if label is None:
        return False
    said = text[label.start : label.end]
    before = text[last.label.start : last.label.end] if last.label else ""
    is_like_the_last = "," in said or not words("procedure").search(before)
    is_sampled = words("procedure").search(said) and not words("untargeted").search(said)
    return bool(organ_in(said) and (is_sampled or is_like_the_last))


def _sample(report: Report, labels: list[Span], sentences: list[Span], is_alone: bool) -> Sample:
    text = report.text
    names = [" ".join(text[span.start : span.end].split()) for span in labels]
    names += [report.exam] if is_alone or not any(map(organ_in, names)) else []
    if not any(map(organ_in, names)) and sentences:
        # "Metastatic lung carcinoma" names where it came from, and not what was sampled.
        first = text[sentences[0].start : sentences[0].end]
        names += [] if re.search("metasta", first, re.IGNORECASE) else [first]
    organ = next(filter(None, map(organ_in, names)), None)
    places = (place_in(name, organ) for name in names if organ and organ_in(name) in (organ, None))
    procedure = next(filter(None, map(words("procedure").search, names)), None)
    results = [result_of(text[span.start : span.end]) for span in sentences]
    result = min(results, key=RESULTS.index, default=None)
    quote = _diagnosis(text, sentences, results, result) if result else None
    if is_alone and result in ("benign", "negative", "other") and (doubt := _says_it_missed(text)):
        result, quote = "non-diagnostic", doubt
    specimen = Specimen(
        organ=organ,
        place=max(places, key=_precision, default=Place()),
        procedure=procedure[0] if procedure else None,
        diagnosis=" ".join(text[quote.start : quote.end].split()) if quote else None,
        result=result,
        citations=tuple(_cite(report, span) for span in (*labels[:1], quote) if span),
    )
    return Sample(specimen, " ".join(names))


def _says_it_missed(text: str) -> Span | None:
    """Benign tissue from beside a lesion is often called non-diagnostic only in a comment."""
    comments = (one for part in _sections(text).get("other", ()) for one in _sentences(text, part))
    return next((one for one in comments if words("missed").search(text, one.start, one.end)), None)


def _precision(place: Place) -> tuple[bool, int, bool]:
    return any(site.is_lobe for site in place.sites), len(place.structures), place.side is not None


def _diagnosis(text: str, sentences: list[Span], results: list[Result], result: Result) -> Span:
    """A cancer's own sentences. Any other result needs those around it, such as "No malignancy"."""
    deciding = results.index(result)
    if result == "malignant":
        quoted = sentences[deciding : deciding + (2 if results[deciding + 1 :][:1] == [result] else 1)]
    else:
        quoted = sentences[deciding if deciding >= _QUOTED_SENTENCES else 0 :][:_QUOTED_SENTENCES]
    aside = words("ending", "aside").search(text, quoted[-1].start + 1, quoted[-1].end)
    return Span(start=quoted[0].start, end=aside.start() if aside else quoted[-1].end)


def _cite(report: Report, span: Span) -> Citation:
    said = report.text[span.start : span.end]
    start, quote = span.end - len(said.lstrip()), said.strip()
    return Citation(
        report_id=report.report_id, date=report.date, start=start, end=start + len(quote), quote=quote
    )
