"""Answers on what imaging does not show, such as a blood test or a drug, by looking for its words."""

import re

from radline.agents.chat.rules import treatments
from radline.agents.chat.rules.asking import Asking, UnsureError, quoted, reply, said, unknown, unread
from radline.domain.answers import Answer, Citation
from radline.history.chart import wording
from radline.history.questions.mentions import overlap
from radline.history.questions.spelling import uses
from radline.history.questions.times import trace_of
from radline.nlp.words.profiles import profiles
from radline.nlp.words.screening import Phrases


def beyond_imaging(asking: Asking) -> Answer | None:
    """None for a question on a finding. An unknown word is more often a synonym than an absent thing,
    so it counts as absent only in a question on a drug or a result that names no finding."""
    query, subject = asking.query, asking.subject
    if "judgement" in query.signs:
        raise UnsureError("That is a clinical judgement")
    if query.topics:
        if query.ask == "cause" and query.times and not subject:
            return None  # "what caused the pain in May?" asks what that exam showed
        is_a_preamble = "pause" in query.signs and subject.head and re.search(r"\W any ", query.text)
        if query.ask == "cause" or is_a_preamble:
            raise unread(query.topics)
        if query.form == "amount" and query.ask is None and query.moment not in ("peak", "nadir"):
            raise unread(query.topics)  # "PSA" is also a pseudoaneurysm
        return quoted_value(asking, list(query.topics), is_anyones=query.form in (None, "open"))
    if answer := treatments.given(asking):
        return answer
    is_biopsied = query.quality is not None and query.quality.text == "biopsied"
    if is_biopsied and not any(trace_of("sampled").search(c.quote) for c in asking.tools.sentences):
        return unknown("none tells of a biopsy")
    if (
        subject.head
        or subject.row_ids
        or subject.stand_in
        or query.score
        or query.guideline
        or not subject.words
    ):
        return None
    if query.signs & {"taking", "value"} and query.ask != "pathology":
        both = [one for one in (query.alternative, subject) if one and one.words]
        return [quoted_value(asking, [" ".join(one.words)], is_anyones=False) for one in both][-1]
    return None


def quoted_value(asking: Asking, names: list[str], is_anyones: bool) -> Answer:
    """`is_anyones` says that whichever sentence gives a value for the name answers the question."""
    names = [re.sub(r"^(?:which|what|how many) ", "", name) for name in dict.fromkeys(names)]
    named = [c for c in asking.tools.sentences if all(_has(c.quote, name) for name in names)]
    markers = [cited for report in asking.chart.timeline.pathology for cited in report.markers]
    is_a_value = asking.query.form != "yes/no" or "value" in asking.query.signs
    valued = [
        c
        for c in named
        if _gives_a_value(c, names[-1])
        or any(overlap(c, one) for one in markers)
        or not (is_a_value or wording("in-prospect").search(c.quote))
    ]
    # A grade or a score may be written in its scheme's own words.
    is_graded = names[-1] in ("grade", "stage") and (named or asking.subject.tags)
    is_scored = asking.query.score and any(
        uses(c.quote, names[-1].split()[0]) for c in asking.tools.sentences
    )
    if not valued and (is_graded or is_scored):
        raise UnsureError(f"I found no “{names[-1]}”")
    if not valued and markers and all(trace_of("any-marker").search(name) for name in names):
        raise UnsureError("I can only quote the biomarkers", *map(quoted, markers))
    if not valued:
        traces = [
            trace_of(kind)
            for kind in ("microbes", "tissue")
            if any(trace_of(f"any-{kind}").search(n) for n in names)
        ]
        if like := [cited for cited in asking.tools.sentences if any(t.search(cited.quote) for t in traces)]:
            raise UnsureError("I can only quote what may bear on that", quoted(like[-1]))
        return unknown(f"none gives “{' '.join(names)}”")
    exams = asking.exams_at(asking.query.moment)
    sampled = () if asking.query.times or asking.query.moment else asking.chart.timeline.pathology
    of_then = [c for c in valued if asking.chart.exam(c.report_id) in (*exams, *sampled)]
    of_then = [c for c in of_then if asking.chart.exam(c.report_id) in sampled] or of_then
    own = [c for c in of_then if all(uses(c.quote, word) for word in asking.subject.words)]
    if is_anyones and not asking.span.undated and len({c.date for c in own}) == 1:
        return reply(map(quoted, own[::-1]))
    raise UnsureError(f"I can only quote what is said of “{' '.join(names)}”", *map(quoted, valued[::-1]))


def _has(sentence: str, name: str) -> bool:
    return uses(sentence, name) and (" " not in name or _pattern(name).search(sentence) is not None)


def _pattern(name: str) -> Phrases:
    return Phrases(r"\w*\W{0,2}".join(re.findall(r"[a-z]+|\d+", name)) + r"\w*")


def _gives_a_value(cited: Citation, name: str) -> bool:
    ends = (found.end() for found in _pattern(name).finditer(cited.quote))
    return any(wording("value").search(cited.quote[end : end + 18]) for end in ends)


def unfollowed(asking: Asking, organ: str) -> Answer:
    """The timeline leaves the organ out, so the latest sentence on it is all that can be given."""
    why = said(f"This timeline leaves out “{profiles()[organ].title}”, so it cannot say.")
    return reply([why, *(quoted(mention.citation) for mention in asking.mentions[-1:])], "unknown")
