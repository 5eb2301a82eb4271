"""Questions across patients, answered from the store's index."""

import datetime
from typing import TYPE_CHECKING, Any, get_args

from radline.domain.arguments import checked_arguments
from radline.domain.cohorts import Filter, Found, Match, Unsure
from radline.domain.errors import InputError
from radline.domain.settings import Settings
from radline.history.cohort.hits import as_hit
from radline.history.cohort.terms import understood, unlisted_types
from radline.history.scope import Organs, chosen_organs
from radline.history.worklist.ranking import item_on
from radline.service.audit import record
from radline.service.earlier import index_on
from radline.service.stores import existing_store, notices, require_store
from radline.store.index import Index, Search, Verdict

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

PAGE = 50
_UNSURE: tuple[Unsure, ...] = get_args(Unsure)


@checked_arguments
def find(
    filter: Filter | str | None = None,
    settings: Settings | None = None,
    *,
    as_of: datetime.date | None = None,
    offset: int = 0,
    limit: int | None = PAGE,
    unsure: bool = False,
    llm: "BaseChatModel | str | None" = None,
    **conditions: Any,
) -> Found:
    """Finds the stored patients with a finding that meets every condition.

    Args:
        filter: A `Filter`, or a question for a model to turn into one.
        settings: In place of those in the environment.
        as_of: The day to judge by, in place of today. Later reports and actions are ignored.
        offset: The patients to pass over.
        limit: The most patients to give; None gives all.
        unsure: List the patients who cannot be ruled out, in place of those who match.
        llm: For a question: a LangChain chat model of your own, or a name, in place of the settings'.
        **conditions: The fields of a `Filter`, in place of one.

    Returns:
        The filter as it was understood, a page of patients with their evidence, and the counts.

    Example:
        >>> import radline
        >>> _ = radline.run_timelines("examples/reports.csv")
        >>> found = radline.find(organ="lung", type="nodule", min_mm=6, growth="grew")
        >>> found.patients[0].hits[0].growth
        'grew'
    """
    if filter is not None and conditions:
        raise InputError("Give a filter or a question, or else conditions, and not both.")
    if offset < 0 or (limit is not None and limit < 0):
        raise InputError("The offset and the limit cannot be negative.")
    settings, day = settings or Settings(), as_of or datetime.date.today()
    scope = chosen_organs(settings.organs)
    if isinstance(filter, str):
        filter = _from_question(filter, settings, llm, day)
    with existing_store(settings) as store:  # a wrong filter is refused before an earlier day is waited for
        asked = understood(filter or Filter.of(**conditions), store.index.has)
    _check_scope(asked, scope)
    with index_on(day, settings) as index:
        store, search = index.store, Search(asked, day, scope)
        earned = store.index.verdicts(search)
        redone = index.redone.verdicts(search) if index.redone else {}
        for verdict, own in earned.items():
            own -= index.later
            own |= redone.get(verdict, set())
        earned["failed"] |= index.behind
        hits, counts = earned["hit"], {}
        seen = set(hits)
        for reason in _UNSURE:
            counts[reason] = len(earned[reason] - seen)
            seen |= earned[reason]
        shown: tuple[Verdict, ...] = _UNSURE if unsure else ("hit",)
        page = sorted(seen - hits if unsure else hits)[offset:][:limit]
        record(settings, "saw in a list", page)
        return Found(
            filter=asked,
            as_of=day,
            patients=tuple(_match(index.of(one), one, search, asked, shown, day) for one in page),
            total=len(hits),
            offset=offset,
            searched=store.index.patients(),
            gone=len(earned["gone"] - hits),
            unsure=counts,
            lists_unsure=unsure,
            notices=(*notices(store), *_remarks(asked, scope)),
        )


def _from_question(
    question: str, settings: Settings, llm: "BaseChatModel | str | None", day: datetime.date
) -> Filter:
    # LangChain is slow to load, and a filter needs none of it.
    from radline.models.own import with_llm
    from radline.service.find_model import Questions

    require_store(settings)
    return Questions(with_llm(settings, llm)).to_filter(question, day)


def _check_scope(asked: Filter, scope: Organs) -> None:
    if scope and (beyond := [organ for organ in asked.organ if organ not in scope]):
        raise InputError(f"Only {', '.join(scope)} is shown, and not {beyond[0]} (--organs all shows it).")


def _remarks(asked: Filter, scope: Organs) -> list[str]:
    said = [f"Only these organs are shown: {', '.join(scope)}."] if scope else []
    return said + [
        f"The lists give “{name}” no synonyms, so a report that has another word for it is missed."
        for name in unlisted_types(asked)
    ]


def _match(
    index: Index,
    patient_id: str,
    search: Search,
    asked: Filter,
    shown: tuple[Verdict, ...],
    day: datetime.date,
) -> Match:
    if (own := index.facts(patient_id)) is None:
        return Match(patient_id=patient_id)
    met = index.met(search, patient_id, shown)
    hits = [as_hit(own.facts[number], asked, verdict == "unstated") for number, verdict in met]
    pending = [own.pending[at] for at in index.items(search, patient_id)]
    items = (one.item for one in pending if search.is_of_items or any(map(one.concerns, hits)))
    return Match(patient_id=patient_id, hits=tuple(hits), items=tuple(item_on(item, day) for item in items))
