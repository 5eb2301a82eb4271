"""Lets an addendum win where it corrects its report."""

from radline.domain.findings import Finding
from radline.nlp.text.tags import tag
from radline.nlp.words.kinship import family, is_vague

_MAX_CORRECTIONS = 20
_NATURES = ("tumor", "metastasis")


def apply_addenda(addenda: str, findings: list[Finding], denied: list[Finding]) -> list[Finding]:
    """Drops what the addenda deny, or restate with another side or size."""
    added = [f for f in findings if f.section == "addendum"]
    body = [f for f in findings if f.section != "addendum"]
    corrections = added[:_MAX_CORRECTIONS] if tag(addenda).has("correction") else []
    if not added and tag(addenda).has("correction") and tag(addenda).has("side"):
        # It corrects a side without naming the finding: the impression has strayed from the findings.
        corrections = [f for f in body if f.section == "findings" and f.size_mm][:_MAX_CORRECTIONS]
        body = [f for f in body if f.section == "impression" and not any(_agrees(f, c) for c in corrections)]
    wrong = {id(f) for f in body if any(_denies(denial, f) for denial in denied[:_MAX_CORRECTIONS])}
    for correction in corrections:
        rivals = [f for f in body if _same_kind(f, correction)]
        described = [f for f in rivals if f.section == "findings"]
        for finding in rivals:
            is_supported = finding.section != "findings" and any(_agrees(finding, f) for f in described)
            is_settled = finding.section == "findings" and any(_agrees(f, correction) for f in described)
            if _resizes(correction, finding) or _moves(correction, finding, is_supported or is_settled):
                wrong.add(id(finding))
    return [f for f in findings if id(f) not in wrong]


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
