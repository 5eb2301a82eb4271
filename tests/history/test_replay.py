"""Random corrections, undos and imports, against what must hold whatever people do."""

import datetime
from collections import Counter
from operator import attrgetter
from random import Random
from typing import get_args

import pytest

from radline import Report, build_timeline
from radline.domain.corrections import CorrectionKind, Edit, Signature
from radline.domain.errors import InputError
from radline.domain.worklists import Acts
from radline.history.corrections.edits import as_correction
from radline.history.finishing import finish
from radline.history.grid import grid

SIGNED = Signature(by="Tester", at=datetime.datetime(2030, 1, 1))
PLACES = ("right upper lobe", "right middle lobe", "right lower lobe", "left lower lobe", "left adrenal")
TWINS = "Two left upper lobe nodules, measuring 3 mm and 11 mm."
KINDS = (*get_args(CorrectionKind), *["merge"] * 12, *["move"] * 4, *["type", "certainty"] * 2)


def random_report(random, year, count):
    sentences = [
        f"A {random.choice(['', '5 mm ', '5 mm ', '9 mm ', '14 mm '])}{place} nodule."
        for place in random.sample(PLACES[: count + 2], count)
    ]
    sentences += random.sample(
        ["The nodules are stable.", "Follow-up CT in 6 months.", "An odd look.", TWINS], 1
    )
    text, date = " ".join(sentences), datetime.date(year, 1, 1)
    return Report(patient_id="P1", report_id=f"R{year}", date=date, exam="CT CHEST ABDOMEN", text=text)


def random_edit(random, timeline, reports):
    group = random.choice(timeline.groups)
    report_id = random.choice(group.findings).report_id
    text = next(report.text for report in reports if report.report_id == report_id)
    return Edit(
        kind=random.choice(KINDS),
        row_id=group.id,
        report_id=report_id,
        to_row_id=random.choice([None, *[other.id for other in timeline.groups if other != group] * 3]),
        name=random.choice(["nodule", "left upper lobe nodule", "cyst", "ground-glass nodule", "scar"]),
        certainty=random.choice(["definite", "possible"]),
        size_mm=random.choice([None, 5, 7]),
        start=0,
        end=text.index("."),
        change=random.choice([None, "worse", "resolved"]),
        organ=random.choice([None, None, "lung", "liver"]),
        place=random.choice([None, "left", "right lower lobe"]),
        date=reports[-1].date,
        advice=random.choice([None, *timeline.followups, *timeline.referrals]),
        test=random.choice(["MRI", "biopsy"]),
    )


def words(finding):
    return finding.report_id, finding.span


def judged(corrections, *kinds):
    standing = (one for one in corrections if one.kind in kinds and not one.undone)
    return {words(anchor.finding) for one in standing for anchor in one.cell}


def check_nothing_is_hidden(proposal, timeline, corrections):
    cells = [cell for row in grid(timeline) for cell in row.mentioned]
    dismissed, resized = judged(corrections, "dismiss"), judged(corrections, "resize")
    for read in (cell for row in grid(proposal) for cell in row.mentioned):
        own = read.measured or read.findings[0]
        sizes = [cell.size_mm for cell in cells if words(own) in map(words, cell.findings)]
        is_shown = own.size_mm in sizes or (sizes and (own.size_mm is None or words(own) in resized))
        assert is_shown or words(own) in dismissed
    # Two lesions share a cell only where somebody saw their report and put them there.
    joins = [one for one in corrections if one.kind in ("merge", "move", "add", "confirm") and not one.undone]
    seen = {anchor.finding.report_id for one in joins for anchor in (*one.cell, *one.row)}
    for cell in (cell for cell in cells if cell.exam.report_id not in seen):
        assert len({f.span for f in cell.findings if not f.plural}) < 2
    advice = {(one.report_id, one.evidence[0]) for one in (*timeline.followups, *timeline.referrals)}
    for one in proposal.followups:
        assert (one.report_id, one.evidence[0]) in advice | judged(corrections, "dismiss-advice")


def check_only_its_own_rows_changed(edit, before, after):
    def contents(timeline):
        values = attrgetter("report_id", "span", "size_mm", "type", "uncertain")
        return {group.id: Counter(map(values, group.findings)) for group in timeline.groups}

    then, now = contents(before), contents(after)
    assert all(now.get(one) == then[one] for one in then if one not in (edit.row_id, edit.to_row_id))
    if edit.kind in ("type", "certainty"):
        row = next(group for group in after.groups if group.id == edit.row_id)
        cell = [finding for finding in row.findings if finding.report_id == edit.report_id]
        assert {f.type if edit.kind == "type" else f.uncertain for f in cell} == {
            edit.name if edit.kind == "type" else edit.certainty == "possible"
        }
        assert (len(now), now[row.id].total()) == (len(then), then[row.id].total())


@pytest.mark.parametrize("seed", range(15))
def test_every_finding_is_visible_or_dismissed_and_undoing_all_gives_the_original(seed):
    random = Random(seed)
    # The first to arrive have one nodule each, so that rows are joined which a later report tells apart.
    years = random.sample(range(2018, 2024), 5)
    waiting = [random_report(random, year, count) for year, count in zip(years, (4, 3, 3, 1, 1), strict=True)]
    reports, corrections = [], []

    def finished():
        return finish({"proposal": proposal, "reports": reports, "acts": Acts(corrections=corrections)})[
            "timeline"
        ]

    def undo(logged):
        for number in (logged.number, *logged.dependents):
            corrections[number - 1] = corrections[number - 1].model_copy(update={"undone": SIGNED})

    for step in range(25):
        if step in (0, 1, 7, 13, 19):
            reports = sorted([*reports, waiting.pop()], key=lambda report: report.date)
            proposal = build_timeline(reports)
            timeline = finished()
        elif (standing := [c for c in timeline.corrections if not c.undone]) and random.random() < 0.15:
            undo(random.choice(standing))
            timeline = finished()
        elif timeline.groups:
            edit = random_edit(random, timeline, reports)
            try:
                corrections.append(as_correction(edit, timeline, reports, SIGNED))
            except InputError:
                continue
            before, timeline = timeline, finished()
            check_only_its_own_rows_changed(edit, before, timeline)
            assert timeline.corrections[-1].flag is None
        assert len({group.id for group in timeline.groups}) == len(timeline.groups)
        check_nothing_is_hidden(proposal, timeline, corrections)
    for logged in timeline.corrections:
        undo(logged)
    assert finished().model_copy(update={"corrections": ()}) == proposal
