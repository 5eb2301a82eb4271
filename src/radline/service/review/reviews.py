"""Reviews, each of which vouches for the organs that its reviewer was shown and for no others."""

from collections.abc import Iterable, Sequence

from radline.domain.reports import Report
from radline.domain.timelines import Review, Timeline
from radline.history.scope import Organs, in_both, only_rows_of
from radline.nlp.layout.exams import concerns
from radline.nlp.words.profiles import profiles


def best_review(reviews: Iterable[Review], organs: Organs) -> Review | None:
    """The one that vouches for the most of these organs, and then the latest."""
    fitting = [review for review in reviews if _shared(review, organs)]
    return max(reversed(fitting), key=lambda review: len(_shared(review, organs)), default=None)


def has_changed(review: Review, timeline: Timeline, reports: Sequence[Report]) -> bool:
    """Whether the rows or the reports of the organs that both hold are other than the reviewer saw."""
    organs = in_both(review.timeline.organs, timeline.organs)
    return _seen(review.timeline, review.reports, organs) != _seen(timeline, reports, organs)


def as_gold(reviews: Sequence[Review]) -> Review:
    """One patient's widest review, with the other organs of those that were made on the same reports."""
    gold = best_review(reviews, None)
    assert gold
    for review in reversed(reviews):
        more = tuple(organ for organ in _shared(review, None) if organ not in _shared(gold, None))
        if more and review.reports == gold.reports:
            own, added = gold.timeline, only_rows_of(review.timeline, more)
            fields = ("organs", "groups", "followups", "referrals")
            joined = own.model_copy(
                update={name: getattr(own, name) + getattr(added, name) for name in fields}
            )
            gold = gold.model_copy(update={"timeline": joined})
    return gold


def _shared(review: Review, organs: Organs) -> tuple[str, ...]:
    shared = in_both(review.timeline.organs, organs)
    return tuple(profiles()) if shared is None else shared


def _seen(timeline: Timeline, reports: Sequence[Report], organs: Organs) -> object:
    """The rows' names and cells. Where a quote ends is left out, as another organ's finding can move that."""
    rows = {
        (
            group.name,
            frozenset(
                (f.report_id, f.size_mm, f.change, f.uncertain, f.is_type_corrected and f.type)
                for f in group.findings
            ),
        )
        for group in only_rows_of(timeline, organs).groups
    }
    own = (r for r in reports if organs is None or concerns(r.exam, r.text, organs))
    return rows, {(r.report_id, r.date, r.exam, r.text) for r in own}
