"""Reads advice of further chest imaging, a biopsy or a referral."""

import re
from collections.abc import Iterator
from typing import Literal

from radline.clinical.lexicon import vocabulary
from radline.clinical.organs import CHEST, named_organ
from radline.clinical.quantities import INTERVAL, interval
from radline.clinical.sections import Passage
from radline.clinical.tags import Tag, Tags, tag
from radline.domain.findings import Recommendation
from radline.domain.reports import Report, Span

Kind = Literal["imaging", "biopsy", "referral"]
_KINDS: tuple[Kind, ...] = ("imaging", "biopsy", "referral")
_PAST_INTERVAL = re.compile(r"\b(?:over|for|since|past|last|than|than the)\s$", re.IGNORECASE)
_CLAUSE_BREAK = re.compile(r"[,;]|\.(?!\d)|\s(?:and|but)\s", re.IGNORECASE)
_WEAK_CUES = ("next", "continued", "due", "return", "repeat", "continue", "planned", "requested")
_MENTIONS_CHEST = re.compile(r"chest|thora|lung|pulmon|\bcap\b|\btap\b", re.IGNORECASE)


def read_recommendations(report: Report, passages: list[Passage]) -> Iterator[Recommendation]:
    for passage in passages:
        if passage.section not in ("context", "footer"):
            yield from _in_sentence(report, passage)


def _in_sentence(report: Report, passage: Passage) -> Iterator[Recommendation]:
    text, start, end = report.text, passage.sentence.start, passage.sentence.end
    words = tag(text, start, end, vocabulary("advice"))
    if not words.among(*_KINDS, "advice"):
        return
    intervals = [
        m
        for m in INTERVAL.finditer(text, start, end)
        if not _PAST_INTERVAL.search(text, max(start, m.start() - 12), m.start())
    ]
    if not _gives_advice(words, passage, bool(intervals)):
        return
    language = tag(text, start, end)
    for kind in _KINDS:
        tests = Tags(t for t in words.of(kind) if _is_wanted(t, words, language))
        if kind == "imaging":
            tests = _chest_imaging(text, tests, words, language, bool(intervals))
        if not tests:
            continue
        test = next((t for t in tests if t.value != "imaging"), tests[0])
        timing = _timing(test, intervals, words) if kind == "imaging" else None
        earliest, days, months = interval(timing) if timing else (None, None, None)
        condition = next(iter(words.of("condition")), None)
        yield Recommendation(
            report_id=report.report_id,
            text=text[start:end],
            evidence=(Span(start=start, end=end),),
            kind=kind,
            test=test.value if test.kind == kind else "imaging",
            months=months,
            days=days,
            earliest_days=earliest,
            condition=_clause_from(text, condition.start, end) if condition else None,
            optional=words.has("advice", "optional"),
            urgent=words.has("urgent"),
        )


def _gives_advice(words: Tags, passage: Passage, has_interval: bool) -> bool:
    if words.has("guideline", "definition") and words.has("guideline", "source"):
        return False
    cues = words.of("advice", "firm", "optional")
    is_closing = passage.section in ("impression", "recommendation", "addendum")
    if (
        any(cue.text not in _WEAK_CUES for cue in cues)
        or (words.has("urgent")
        and words.has("advice"))
        or passage.section == "recommendation"
    ):
        return True
    if words.has("done", "done"):
        return False
    opens = bool(words) and words[0].first == 0 and words[0].kind == "advice"
    is_late = is_closing or passage.sentence.start > 100
    return (
        (has_interval
        and is_closing)
        or (is_late
        and opens
        and (has_interval or words[0].text == "repeat" or is_closing))
    )


def _is_wanted(test: Tag, words: Tags, language: Tags) -> bool:
    if (
        (language.before(test, 4).has("negation", "before")
        and not language.before(test, 4).among("joint", "purpose", "finding"))
        or (any(t.text == "no" for t in language.before(test, 4))
        and not language.before(test, 4).has("finding"))
    ):
        return False
    if any(
        t.text.startswith(("seen", "noted", "desc", "shown", "demon", "visib", "ident", "compar"))
        for t in words.before(test, 4).of("done")
    ):
        return False
    following = words.after(test, 7)
    verdict = next(iter(following.among("done", "advice")), None)
    return not (
        verdict and verdict.kind == "done" and not verdict.text.startswith("compar")
    ) and not language.before(test, 1).has("time", "previous")


def _chest_imaging(text: str, tests: Tags, words: Tags, language: Tags, has_interval: bool) -> Tags:
    if (
        not tests
        and has_interval
        and not words.among("imaging", "elsewhere", "done")
        and not any(t.text == "no" for t in language)
    ):
        tests = Tags(t for t in words.of("advice") if t.value == "follow" or t.text in ("repeat", "recall"))[
            :1
        ]  # "follow-up in six months" can only mean imaging
        return Tags(tests if named_organ(language) in (*CHEST, None) else [])
    chest = Tags()
    for test in tests:
        near = Tags([*language.before(test, 2), *language.after(test, 3)])
        nearby_text = text[max(0, test.start - 20) : test.end + 30]
        if _MENTIONS_CHEST.search(nearby_text) or test.value in ("low-dose CT", "PET/CT"):
            chest.append(test)
        elif not near.has("organ") and named_organ(language) in (*CHEST, None, "lymph nodes", "mediastinum"):
            if test.value != "imaging" or not words.has("elsewhere"):
                chest.append(test)
    return chest


def _timing(test: Tag, intervals: list[re.Match[str]], words: Tags) -> re.Match[str] | None:
    """The interval beside the test. Of "annual CT, next in 6 months", the number counts."""
    numbered = [m for m in intervals if not m["named"]] or intervals
    following = [m for m in numbered if m.end() > test.start - 25]
    return following[0] if following else numbered[-1] if numbered else None


def _clause_from(text: str, start: int, end: int) -> str:
    stop = _CLAUSE_BREAK.search(text, start, end)
    return " ".join(text[start : stop.start() if stop else end].split())
