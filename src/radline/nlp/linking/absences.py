"""Ties a later denial, such as "no pneumothorax", to the group that it speaks of."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from radline.domain.findings import Finding, Reading
from radline.domain.reports import Report
from radline.domain.timelines import Absence, Group
from radline.nlp.layout.exams import lies_in, modality, reaches, regions
from radline.nlp.linking.geometry import are_opposite
from radline.nlp.linking.groups import is_focal
from radline.nlp.words.kinship import family
from radline.nlp.words.lexicon import word_list
from radline.nlp.words.profiles import whole_organ

_IN_EVERY_REGION = ("node", "bone", "vessel")
"""No exam shows all of these."""
_Kind = tuple[str, str]
"""An organ and a family."""
_Denials = dict[_Kind, list[tuple[Finding, Absence]]]
"""Each with the one absence that all its groups share."""


def with_absences(
    groups: Sequence[Group], reports: Sequence[Report], readings: Sequence[Reading]
) -> tuple[Group, ...]:
    denials: _Denials = defaultdict(list)
    for reading in readings:
        for denial in reading.denied:
            # A report that also asserts such a finding may mean the group, however it was linked.
            if not any(
                _kind(f) == _kind(denial) and not are_opposite(f.place.side, denial.place.side)
                for f in reading.findings
            ):
                absence = Absence(report_id=denial.report_id, text=denial.text, evidence=denial.evidence)
                denials[_kind(denial)].append((denial, absence))
    exams = {report.report_id: (index, report) for index, report in enumerate(reports)}
    regions_of = cache(lambda key: regions(exams[key][1].exam, exams[key][1].text))
    absences = (
        {one.report_id: one for one in _absences(group, denials, exams, regions_of)} for group in groups
    )
    return tuple(
        group.model_copy(update={"absent": tuple(found.values())}) if found else group
        for group, found in zip(groups, absences, strict=True)
    )


def _kind(finding: Finding) -> _Kind:
    return whole_organ(finding.organ), family(finding.concepts[0]) if finding.concepts else finding.type


def _absences(
    group: Group,
    denials: _Denials,
    exams: dict[str, tuple[int, Report]],
    regions_of: Callable[[str], frozenset[str]],
) -> Iterator[Absence]:
    first, mentioned = group.findings[0], {finding.report_id for finding in group.findings}
    seen_on = {modality(exams[report_id][1].exam) for report_id in mentioned}
    for denial, absence in denials.get(_kind(first), ()):
        index, report = exams[denial.report_id]
        if index < exams[first.report_id][0] or denial.report_id in mentioned:
            continue
        # A film that misses what a CT found says nothing of it.
        can_see = modality(report.exam) in seen_on or (modality(report.exam) == "CT" and not is_focal(first))
        if (
            can_see
            and _is_the_same(denial, group)
            and _covers(denial, group)
            and _is_in_view(group, regions_of(denial.report_id))
        ):
            yield absence


def _is_in_view(group: Group, seen: frozenset[str]) -> bool:
    """A chest CT's "no aortic aneurysm" says nothing of the abdomen."""
    if group.organ == "lung" and is_focal(group.findings[0]):
        return not seen or "chest" in seen
    lies = lies_in(group.name) if group.organ in _IN_EVERY_REGION else frozenset()
    return not (lies and seen) or reaches(seen, lies)


def _is_the_same(denial: Finding, group: Group) -> bool:
    """ "No opacity" denies a consolidation, but "no mass" does not deny a nodule."""
    concept = denial.concepts[0]
    is_general = group.organ == "node" or concept in word_list("kinship")["asked"]["for_their_family"]
    return is_general or any(concept in finding.concepts for finding in group.findings)


def _covers(denial: Finding, group: Group) -> bool:
    """Whether the place that the denial names, if any, holds the whole of the group."""
    places = [finding.place for finding in group.findings]
    sides = {place.side for place in places} - {None}
    if denial.place.side in ("left", "right") and sides != {denial.place.side}:
        return False
    if levels := {site.level for site in denial.place.sites} - {None}:
        return any(site.level in levels for place in places for site in place.sites)
    if denial.place.structures or group.organ in _IN_EVERY_REGION:
        outer = tuple(f"{path}/" for path in denial.place.structures)
        inner = [f"{path}/" for place in places for path in place.structures]
        return any(path.startswith(outer) for path in inner) if inner else not outer
    return True
