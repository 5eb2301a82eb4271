"""What a person is told when a patient has changed under them."""

import datetime
from collections.abc import Iterator, Sequence

from radline.domain.corrections import Signature
from radline.domain.dates import minute
from radline.domain.timelines import Timeline
from radline.domain.worklists import LogLine
from radline.views.worklist import log_words

_LATELY = datetime.timedelta(days=1)
_MOST_TOLD = 3


def conflict_words(timeline: Timeline, log: Sequence[LogLine], now: datetime.datetime) -> str:
    """A revision does not say when it was read, so this gives the latest deeds, each with its time."""
    name = timeline.details and timeline.details.name
    whom = f"{name} ({timeline.patient_id})" if name else timeline.patient_id
    deeds = sorted((one for one in _deeds(timeline, log) if now - one[0].at < _LATELY), key=lambda d: d[0].at)
    told = [f"{signed.by}, {minute(signed.at)}: {what.rstrip('.')}." for signed, what in deeds[-_MOST_TOLD:]]
    cause = "" if told else ", by an import or by someone else"
    opening = f"Not saved: {whom} has changed since you looked{cause}."
    return "\n".join([opening, *reversed(told), "Look again, then retry if it is still needed."])


def _deeds(timeline: Timeline, log: Sequence[LogLine]) -> Iterator[tuple[Signature, str]]:
    made = [(one.signed, one.undone, one.description) for one in timeline.corrections]
    for signed, undone, what in (*made, *((one.signed, one.undone, log_words(one)) for one in log)):
        yield (undone, f"undid “{what}”") if undone else (signed, what)
