"""Narrows a finished timeline to some organs."""

from collections.abc import Collection, Iterable

from radline.domain.corrections import Correction
from radline.domain.errors import SettingsError
from radline.domain.response import Choices
from radline.domain.timelines import Absence, Pathology, Timeline
from radline.history.chart import Chart
from radline.history.finishing import Finishing, follow_up, summarise
from radline.history.overview import Overview
from radline.nlp.aims import is_for
from radline.nlp.layout.exams import concerns
from radline.nlp.words.profiles import profiles, whole_organ

Organs = tuple[str, ...] | None
"""In the order of profiles.toml. None stands for all of them."""


def chosen_organs(names: Iterable[str] | None) -> Organs:
    if names is None:
        return None
    wanted = {name.strip().lower() for name in names} - {""}
    unknown = wanted - {"all", *profiles()}
    if unknown or not wanted:
        fault = f"There is no organ {min(unknown)!r}" if unknown else "No organ is named"
        raise SettingsError(
            f"{fault}; --organs and RADLINE_ORGANS take all, or any of {', '.join(profiles())}."
        )
    if "all" in wanted or wanted == set(profiles()):
        return None
    return tuple(organ for organ in profiles() if organ in wanted)


def in_both(these: Organs, those: Organs) -> Organs:
    if these is None or those is None:
        return those if these is None else these
    return tuple(organ for organ in these if organ in those)


def narrow(whole: Finishing, organs: Organs) -> Finishing | None:
    """Given the finished timeline, its reports, pathology and acts. None when no exam concerns the organs.

    Rows and their outcomes are the whole timeline's. The worklist and the summary are worked out again.
    """
    if organs is None:
        return whole
    timeline, reports = only_rows_of(whole["timeline"], organs), whole["reports"]
    if not timeline.organs:
        return None
    pathology = whole.get("pathology", ())
    acts = zip(timeline.corrections, whole["acts"].corrections, strict=False)
    corrections = {logged: correction for logged, correction in acts if touches(correction, organs)}
    kept = {
        *(report.report_id for report in reports if concerns(report.exam, report.text, organs)),
        *(report.report_id for report in pathology if concerns(report.exam, report.text, organs, True)),
        *(a.finding.report_id for one in corrections.values() for a in one.cell if a.finding.organ),
        *_cited(timeline),
    }
    if not (exams := tuple(exam for exam in timeline.reports if exam.report_id in kept)):
        return None
    timeline = _only_exams(timeline, kept).model_copy(
        update={"reports": exams, "corrections": tuple(corrections), "handled": ()}
    )
    state: Finishing = {**whole, "overview": Overview(Chart(timeline, reports))}
    for step in (follow_up, summarise):
        state |= step(state)
    return state


def only_rows_of(timeline: Timeline, organs: Organs) -> Timeline:
    """With its advice for those organs, and still every exam."""
    if organs is None:
        return timeline
    return timeline.model_copy(
        update={
            "organs": in_both(organs, timeline.organs),
            "groups": tuple(group for group in timeline.groups if group.organ in organs),
            "followups": tuple(one for one in timeline.followups if is_for(one, organs)),
            "referrals": tuple(one for one in timeline.referrals if is_for(one, organs)),
            "pathology": tuple(_own_advice(report, organs) for report in timeline.pathology),
            "overruled": tuple(one for one in timeline.overruled if one.organ in organs),
            "assessments": tuple(one for one in timeline.assessments if one.organ in organs),
            "unplaced": tuple(one for one in timeline.unplaced if may_be_of(one.organ, organs)),
            "summary": (),
            "responses": (),  # they sum up every organ
            "response_choices": Choices(),
        }
    )


def _own_advice(report: Pathology, organs: Collection[str]) -> Pathology:
    advice = tuple(one for one in report.advice if is_for(one, organs))
    unplaced = tuple(one for one in report.unplaced if may_be_of(one.organ, organs))
    return report.model_copy(update={"advice": advice, "unplaced": unplaced})


def touches(correction: Correction, organs: Collection[str]) -> bool:
    before = (anchor.finding.organ for anchor in (*correction.cell, *correction.row))
    after = filter(None, (correction.organ, correction.advice.organ if correction.advice else None))
    advice = filter(None, (anchor.advice for anchor in correction.cell))
    return any(may_be_of(one, organs) for one in (*before, *after)) or any(is_for(a, organs) for a in advice)


def may_be_of(organ: str | None, organs: Collection[str]) -> bool:
    return not organ or whole_organ(organ) in organs


def _cited(timeline: Timeline) -> set[str]:
    """The reports that its rows, its advice and the unplaced words of its organs rest on."""
    cited = {advice.report_id for advice in timeline.advice}
    cited.update(item.report_id for item in timeline.unplaced if item.organ)
    for group in timeline.groups:
        cited.update(finding.report_id for finding in group.findings)
        for statement in (group.outcome.resected, group.outcome.diagnosis) if group.outcome else ():
            cited.update(citation.report_id for citation in (statement.citations if statement else ()))
    return cited


def _only_exams(timeline: Timeline, kept: set[str]) -> Timeline:
    """Drops the pathology, denials, unplaced words, details and rejections of every other report."""

    def only_kept(said: tuple[Absence, ...]) -> tuple[Absence, ...]:
        return tuple(one for one in said if one.report_id in kept)

    groups = (
        group.model_copy(
            update={"absent": only_kept(group.absent), "not_imaged": only_kept(group.not_imaged)}
        )
        for group in timeline.groups
    )
    details = timeline.details and timeline.details.model_copy(
        update={"exams": {key: value for key, value in timeline.details.exams.items() if key in kept}}
    )
    return timeline.model_copy(
        update={
            "groups": tuple(groups),
            "pathology": tuple(
                _own_specimens(one, timeline) for one in timeline.pathology if one.report_id in kept
            ),
            "unplaced": tuple(one for one in timeline.unplaced if one.report_id in kept),
            "details": details,
            "rejections": tuple(one for one in timeline.rejections if one.report_id in kept),
        }
    )


def _own_specimens(report: Pathology, timeline: Timeline) -> Pathology:
    """A specimen that is tied to a row goes with it. One of no known organ stays."""
    rows, organs = {group.id for group in timeline.groups}, timeline.organs or ()
    specimens = (
        one
        for one in report.specimens
        if (one.group_id in rows if one.group_id else may_be_of(one.organ, organs))
    )
    return report.model_copy(update={"specimens": tuple(specimens)})
