"""Lets an addendum win where it corrects its report."""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass

from radline.domain.findings import Finding, Measurement, Place
from radline.domain.reports import Span
from radline.nlp.layout.sections import Passage
from radline.nlp.places import on_side, read_place
from radline.nlp.text.quantities import lengths_mm
from radline.nlp.text.tags import Tags, tag
from radline.nlp.words.kinship import family, is_vague
from radline.nlp.words.patterns import one_of, whole_words

_MAX_CORRECTIONS = 20
_HEADING_CHARACTERS = 16
_NATURES = ("tumor", "metastasis")
_WRONG = re.compile(
    rf"\b{one_of('addenda', 'wrong')} (?:{one_of('addenda', 'filler')} ){{0,3}}[\"“']?", re.IGNORECASE
)
_SHOULD_READ, _ADDS = whole_words("addenda", "should-read"), whole_words("addenda", "adds")
_OF_A_VALUE = whole_words("addenda", "value")
_DEFINITE = re.compile(rf"\b{one_of('addenda', 'definite')} ", re.IGNORECASE)


@dataclass(slots=True)
class _Remark:
    """A sentence of an addendum, with the places and sizes that it gives and those that it takes back."""

    span: Span
    right: Tags
    wrong: Tags


def apply_addenda(
    text: str, addenda: list[Passage], findings: list[Finding], denied: list[Finding]
) -> list[Finding]:
    """Drops what the addenda deny, or restate with another place or size."""
    remarks = [_remark(text, passage) for passage in addenda[:_MAX_CORRECTIONS]]
    words = "\n".join(_with_heading(text, passage) for passage in addenda[:_MAX_CORRECTIONS])
    corrects = tag(words).has("correction") or any(remark.wrong for remark in remarks)
    added = [f for f in findings if f.section == "addendum"]
    body = [f for f in findings if f.section != "addendum"]
    kept = [f for f in body if not any(_denies(denial, f) for denial in denied[:_MAX_CORRECTIONS])]
    if corrects and not added:
        amended = _amended(kept, remarks)
        if amended == kept and tag(words).has("side"):
            # It corrects a side without naming the finding: the impression has strayed from the findings.
            amended = _without_strays(kept)
        return amended
    for at, correction in enumerate(added):
        remark = next((r for r in remarks if r.span.start <= correction.span.end <= r.span.end), None)
        wrong = list(_corrected(correction, remark, kept, corrects)) if remark else []
        if wrong and remark:
            correction = _completed(correction, wrong, remark)
        kept = [*(f for f in kept if all(f is not other for other in wrong)), correction]
        if at == _MAX_CORRECTIONS:
            return kept + added[at + 1 :]
    return kept


def unapplied(
    text: str, passages: list[Passage], before: list[Finding], after: list[Finding]
) -> list[Passage]:
    """The addenda's sentences that correct a size or a place, when nothing came of any of them."""
    if not before or after != before or any(f.section == "addendum" for f in after):
        return []
    addenda = [passage for passage in passages if passage.section == "addendum"][:_MAX_CORRECTIONS]
    return [
        passage
        for passage in addenda
        if (remark := _remark(text, passage)).wrong
        or (
            (remark.right or _OF_A_VALUE.search(text, remark.span.start, remark.span.end))
            and tag(_with_heading(text, passage)).has("correction")
        )
    ]


def _with_heading(text: str, passage: Passage) -> str:
    lead = text[max(0, passage.start - _HEADING_CHARACTERS) : passage.start] if passage.opens_field else ""
    return lead.rpartition(".")[2] + text[passage.start : passage.sentence.end]


def _remark(text: str, passage: Passage) -> _Remark:
    start, end = passage.sentence.start, passage.sentence.end
    values, wrong = tag(text, start, end).among("side", "level", "unit", "size"), Tags()
    for found in _WRONG.finditer(text, start, end):
        rejected = values.within(found.end(), end)
        if rejected and rejected[0].start == found.end():
            wrong += [t for t in rejected if t.first <= rejected[0].last + 2]
    if turn := _SHOULD_READ.search(text, start, end):
        later = {t.kind for t in values.within(turn.end(), end)}
        wrong += [t for t in values.within(start, turn.start()) if t.kind in later]
    return _Remark(Span(start=start, end=end), values.without(wrong), wrong)


def _corrected(
    correction: Finding, remark: _Remark, earlier: list[Finding], corrects: bool
) -> Iterator[Finding]:
    rivals = [f for f in earlier if _same_kind(f, correction)]
    is_definite = _DEFINITE.search(correction.text) is not None and not _ADDS.search(correction.text)
    named = [f for f in rivals if _has_wrong_value(f, remark)]
    if (named or is_definite) and _is_one_lesion(meant := named or rivals):
        is_moved = any(correction.place.sites and f.place.sites and not _agrees(f, correction) for f in meant)
        is_resized = correction.size_mm and {f.size_mm for f in meant} - {None, correction.size_mm}
        is_compared = correction.change or (correction.measurement and correction.measurement.previous_mm)
        is_restated = is_resized and _DEFINITE.match(correction.text) and not (is_moved or is_compared)
        if is_restated or (corrects and (is_moved or is_resized)):
            yield from (
                f for f in rivals if _is_one_lesion([f, *meant]) and not _is_one_lesion([f, correction])
            )
            return
    described = [f for f in rivals if f.section == "findings"]
    for finding in rivals if corrects else ():
        is_supported = finding.section != "findings" and any(_agrees(finding, f) for f in described)
        is_settled = finding.section == "findings" and any(_agrees(f, correction) for f in described)
        if _resizes(correction, finding) or _moves(correction, finding, is_supported or is_settled):
            yield finding


def _has_wrong_value(finding: Finding, remark: _Remark) -> bool:
    sizes = {max(lengths_mm(t.value)) for t in remark.wrong.of("size")}
    sides, levels = ({t.value for t in remark.wrong.of(kind)} for kind in ("side", "level"))
    stated: list[tuple[Set[object], Set[object]]] = [
        (sizes, {finding.size_mm}),
        (sides, {finding.place.side}),
        (levels, {s.level for s in finding.place.sites}),
    ]
    return bool(remark.wrong) and all(wrong & own for wrong, own in stated if wrong)


def _is_one_lesion(findings: list[Finding]) -> bool:
    values: list[Set[object]] = [
        {f.place.side for f in findings},
        {site.level for f in findings for site in f.place.sites},
        {f.size_mm for f in findings},
        {f.place.structures or None for f in findings},
        {f.organ for f in findings},
    ]
    return bool(findings) and all(len(stated - {None}) <= 1 for stated in values)


def _completed(correction: Finding, wrong: list[Finding], remark: _Remark) -> Finding:
    """What a correction leaves unsaid still holds, on the words of the report."""
    old = max(wrong, key=lambda f: (f.size_mm is not None, len(f.place.sites)))
    if not _is_one_lesion(wrong):
        return correction
    update: dict[str, object] = {
        "place": _placed(old.place, remark.right)
        if remark.wrong or not correction.place.sites
        else correction.place
    }
    if correction.place.structures:
        update["place"] = correction.place
    if not correction.size_mm or remark.wrong.has("size"):
        update |= _sized(old, remark.right)
    if correction.is_organ_guessed or correction.needs_row:
        update |= {"organ": old.organ, "is_organ_guessed": old.is_organ_guessed, "needs_row": old.needs_row}
    if old.density and not correction.density:
        update |= {"density": old.density, "type": old.type}
    update["is_change_hedged"] = (correction if correction.change else old).is_change_hedged
    update |= {"change": correction.change or old.change, "evidence": (*correction.evidence, old.span)}
    return correction.model_copy(update=update)


def _amended(findings: list[Finding], remarks: list[_Remark]) -> list[Finding]:
    """For a correction that names no finding, as in: "right" should read "left"."""
    for remark in remarks:
        if remark.wrong:
            meant = [f for f in findings if _has_wrong_value(f, remark)]
        else:
            meant = [f for f in findings if f.size_mm] if remark.right.has("size") else []
        is_clear = _is_one_lesion(meant) and all(_same_kind(f, meant[0]) for f in meant)
        if remark.right and is_clear and not any(_bears_out(f, meant[0], remark) for f in findings):
            findings = [_restated(f, remark) if f in meant else f for f in findings]
    return findings


def _bears_out(finding: Finding, meant: Finding, remark: _Remark) -> bool:
    """Whether the report has the right side elsewhere, so that only a slip needs dropping."""
    return _same_kind(finding, meant) and remark.right.has("side", finding.place.side or "none")


def _restated(finding: Finding, remark: _Remark) -> Finding:
    update = {"place": _placed(finding.place, remark.right), "evidence": (*finding.evidence, remark.span)}
    return finding.model_copy(update=update | _sized(finding, remark.right))


def _placed(place: Place, right: Tags) -> Place:
    stated = read_place(right)
    if any(site.level for site in stated.sites):
        return on_side(stated, place.side) if place.side and not stated.side else stated
    if stated.side is None:
        return place
    sites = tuple(site.model_copy(update={"side": stated.side}) for site in place.sites) or stated.sites
    return place.model_copy(update={"sites": sites})


def _sized(finding: Finding, right: Tags) -> dict[str, object]:
    if size := right.first("size"):
        lengths = lengths_mm(size.value)
        return {"size_mm": max(lengths), "measurement": Measurement(axes_mm=tuple(lengths))}
    return {"size_mm": finding.size_mm, "measurement": finding.measurement}


def _without_strays(findings: list[Finding]) -> list[Finding]:
    described = [f for f in findings if f.section == "findings" and f.size_mm][:_MAX_CORRECTIONS]
    return [
        f
        for f in findings
        if f.section != "impression"
        or any(_agrees(f, other) for other in described)
        or not any(_same_kind(f, other) and _moves(other, f, needs_proof=False) for other in described)
    ]


def _same_kind(one: Finding, other: Finding) -> bool:
    return family(one.concepts[0]) == family(other.concepts[0])


def _agrees(finding: Finding, correction: Finding) -> bool:
    return bool(set(finding.place.sites) & set(correction.place.sites))


def _denies(denial: Finding, finding: Finding) -> bool:
    if not _same_kind(denial, finding) or denial.change == "new" or {"other", "another"} & set(denial.traits):
        return False
    if denial.concepts[0] != finding.concepts[0] and not _is_another_name(denial, finding):
        return False  # "no malignancy" says what a nodule is not, and leaves it there
    if denial.density and finding.density and denial.density != finding.density:
        return False
    sides = denial.place.side in (None, finding.place.side)
    levels = {s.level for s in denial.place.sites} - {None}
    return sides and (not levels or bool(levels & {s.level for s in finding.place.sites}))


def _is_another_name(denial: Finding, finding: Finding) -> bool:
    """ "There is no left lower lobe nodule" takes back the lesion reported there."""
    return bool(denial.place.sites) and is_vague(finding.concepts[0]) and denial.concepts[0] not in _NATURES


def _resizes(correction: Finding, finding: Finding) -> bool:
    sizes = {correction.size_mm, finding.size_mm}
    segments = set(finding.place.segment), set(correction.place.segment)
    is_apart = all(segments) and not segments[0] & segments[1]
    return _agrees(finding, correction) and len(sizes - {None}) == 2 and not is_apart


def _moves(correction: Finding, finding: Finding, needs_proof: bool) -> bool:
    if {correction.place.side, finding.place.side} != {"left", "right"}:
        return False
    levels = [{site.level for site in f.place.sites} for f in (correction, finding)]
    same_size = correction.size_mm == finding.size_mm
    return levels[0] == levels[1] and (
        same_size or (not needs_proof and None in (correction.size_mm, finding.size_mm))
    )
