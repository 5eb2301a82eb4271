"""The tables of what guidelines and RECIST work out."""

from typing import NamedTuple

from radline.domain.response import Response, Target, TargetSize, TimePoint
from radline.views.tables.columns import Column, Table, dated, several


class _Timed(NamedTuple):
    response: Response
    point: TimePoint


class _Counted(NamedTuple):
    response: Response
    point: TimePoint
    target: Target
    size: TargetSize


ASSESSMENTS = Table(
    "assessments",
    "One row per guideline's arithmetic on an exam; it is neither the radiologist's word nor advice",
    lambda timeline, _: dated(timeline, timeline.assessments),
    (
        Column("report_id", "The report", lambda pair: pair[0].report_id),
        Column("date", "That exam's date", lambda pair: pair[1]),
        Column(
            "guideline", "fleischner, bts, lung-rads, incidental or recist", lambda pair: pair[0].guideline
        ),
        Column("organ", "As in findings; none for RECIST", lambda pair: pair[0].organ),
        Column(
            "finding_id", "The tracked finding that decides it, if one does", lambda pair: pair[0].group_id
        ),
        Column("category", "What the findings give, such as 4A or PD", lambda pair: pair[0].category),
        Column("stated_category", "What the report itself gives", lambda pair: pair[0].stated),
        Column(
            "earliest_months",
            "To the next exam; none for no follow-up, for work-up now, and for RECIST",
            lambda pair: pair[0].months and pair[0].months[0],
        ),
        Column(
            "latest_months", "The interval's other end", lambda pair: pair[0].months and pair[0].months[1]
        ),
        Column("optional", "The guideline only offers that exam", lambda pair: pair[0].optional),
        Column(
            "work_up", "It asks for, or accepts, a PET, a biopsy or a referral", lambda pair: pair[0].work_up
        ),
        Column(
            "agreement",
            "How the report's own advice compares: agrees, sooner, later, missing or not_needed",
            lambda pair: pair[0].agreement,
        ),
        Column(
            "gives", "The plan in words; none when pseudonymised, as for the rest", lambda pair: pair[0].gives
        ),
        Column("reason", "The facts that it rests on", lambda pair: pair[0].reason),
        Column(
            "unknown",
            "What the reports leave unsaid, and could change it; several are parted by |",
            lambda pair: several(pair[0].unknown),
        ),
        Column("source", "The guideline's publication", lambda pair: pair[0].source),
    ),
)
RESPONSES = Table(
    "responses",
    "One row per baseline and time point: RECIST 1.1's arithmetic, and not the radiologist's word",
    lambda timeline, _: (_Timed(one, point) for one in timeline.responses for point in one.points),
    (
        Column("baseline_date", "The baseline that it is compared with", lambda s: s.response.points[0].date),
        Column("report_id", "The time point's last report", lambda s: s.point.report_id),
        Column("date", "That exam's date", lambda s: s.point.date),
        Column(
            "stated", "The response that the report gives", lambda s: s.point.stated and s.point.stated.words
        ),
        Column(
            "category", "CR, PR, SD, PD or NE as worked out; none at the baseline", lambda s: s.point.category
        ),
        Column("disagrees", "The report gives another category", lambda s: s.point.disagrees),
        Column("sum_mm", "Of the targets, if each can be counted", lambda s: s.point.sum_mm),
        Column("baseline_mm", "The baseline's sum", lambda s: s.response.points[0].sum_mm),
        Column("nadir_mm", "The smallest earlier sum", lambda s: s.point.nadir_mm),
        Column("from_baseline_percent", "The sum's change", lambda s: s.point.from_baseline_percent),
        Column("from_nadir_percent", "The same from the nadir", lambda s: s.point.from_nadir_percent),
        Column(
            "new_lesions",
            "Tracked findings that are unequivocally new since the baseline",
            lambda s: sum(not one.is_equivocal for one in s.point.new_lesions),
        ),
        Column(
            "equivocal_lesions",
            "Those that are new and equivocal",
            lambda s: sum(one.is_equivocal for one in s.point.new_lesions),
        ),
        Column(
            "non_target_progression",
            "The other disease has progressed unequivocally",
            lambda s: bool(s.point.non_target_progression),
        ),
        Column("reason", "What gives the category", lambda s: s.point.reason),
        Column(
            "unknown",
            "What was assumed or unsaid; several are parted by |",
            lambda s: several(s.point.unknown),
        ),
    ),
)
TARGETS = Table(
    "targets",
    "One row per RECIST target and row of responses",
    lambda timeline, _: (
        _Counted(one, point, *pair)
        for one in timeline.responses
        for point in one.points
        for pair in zip(one.targets, point.sizes, strict=True)
    ),
    (
        *RESPONSES.columns[:3],
        Column("finding_id", "As in findings", lambda s: s.target.group_id),
        Column("is_node", "Its short axis is counted", lambda s: s.target.is_node),
        Column("chosen", "A person made it a target; the others are proposed", lambda s: s.target.is_chosen),
        Column("counted_mm", "What it adds to the sum", lambda s: s.size.mm),
        Column(
            "basis",
            "measured, unchanged, still normal, too small, gone, merged, removed or not assessed",
            lambda s: s.size.basis,
        ),
    ),
)
