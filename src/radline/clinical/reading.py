"""Reads a whole report."""

from itertools import takewhile

from radline.clinical.addenda import apply_addenda
from radline.clinical.discourse import Discourse
from radline.clinical.findings import to_findings
from radline.clinical.organs import CHEST, UNSURE
from radline.clinical.recommendations import read_recommendations
from radline.clinical.sections import read_passages
from radline.domain.findings import Finding, Reading
from radline.domain.reports import Report


def read_report(report: Report) -> Reading:
    """The findings of the lungs, airways and pleura, and the recommendations."""
    passages = read_passages(report.text)
    discourse = Discourse(report.text)
    for passage in passages:
        discourse.read(passage)
    stated: list[Finding] = []
    retracted: list[Finding] = []
    for clause in discourse.clauses:
        if clause.organ in (*CHEST, UNSURE) and (not clause.denied or clause.section == "addendum"):
            (retracted if clause.denied else stated).extend(to_findings(report, clause))
    body = list(takewhile(lambda passage: passage.section != "addendum", passages))
    addenda = report.text[body[-1].sentence.end :] if 0 < len(body) < len(passages) else ""
    return Reading(
        findings=tuple(apply_addenda(addenda, stated, retracted) if addenda else stated),
        recommendations=tuple(read_recommendations(report, passages)),
    )
