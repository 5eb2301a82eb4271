"""Reads a guideline's table, and finds the first of its rules that some facts meet.

A rule's `when` gives each fact a value, a list of words of which it must be one, or a range from its first
number up to, and not including, its second. Of `mm` and `mm3`, only the one that the facts hold is tried.
"""

from collections.abc import Mapping
from functools import cache

from radline.domain.reports import Frozen
from radline.nlp.words.lexicon import word_list

Facts = Mapping[str, str | float | bool | None]
_SIZES = {"mm", "mm3"}


class Plan(Frozen):
    gives: str
    months: tuple[float, float] | None = None
    from_first: bool = False
    """The months run from the exam since which it has been stable."""
    optional: bool = False
    work_up: bool = False
    any_plan: bool = False
    """It needs a plan, and the guideline sets no time."""

    @property
    def asks_for_something(self) -> bool:
        return bool(self.months or self.work_up or self.any_plan)


class Rule(Plan):
    when: dict[str, bool | str | list[str] | tuple[float, float]] = {}  # noqa: RUF012 (pydantic copies it)
    gives: str = ""
    category: str | None = None
    """Its plan is then that category's."""
    source: str | None = None

    def is_met(self, facts: Facts) -> bool:
        names = self.when.keys() - (_SIZES - facts.keys() if self.when.keys() >= _SIZES else ())
        return all(_fits(facts.get(name), self.when[name]) for name in names)


class Table(Frozen):
    title: str
    source: str
    rules: tuple[Rule, ...]
    categories: dict[str, Plan] = {}  # noqa: RUF012

    def rule_for(self, facts: Facts) -> Rule | None:
        return next((rule for rule in self.rules if rule.is_met(facts)), None)


@cache
def table(name: str) -> Table:
    return Table.model_validate(word_list(name, __package__))


def _fits(fact: object, wanted: bool | str | list[str] | tuple[float, float]) -> bool:
    if isinstance(wanted, tuple):
        return isinstance(fact, int | float) and wanted[0] <= fact < wanted[1]
    return fact in wanted if isinstance(wanted, list) else fact == wanted
