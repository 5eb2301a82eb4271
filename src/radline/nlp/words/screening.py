"""Spares a pattern the texts that lack a word which it needs.

`re` tries every choice of a long list at every letter, which takes a hundred times as long as looking for
their words. Most lists are about something that few reports mention.
"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import chain
from sys import maxsize

_PIECE = re.compile(
    r"""(?P<opening>\((?:\?(?:P<\w+>|[a-z-]*:|(?P<looks><?[=!]|P=)))?)
    | (?P<letters>[A-Za-z0-9]+(?![?*{])|[A-Za-z0-9])
    | (?P<optional>(?:[?*]|\{0?,\d*}|\{0})[?+]?)
    | \{[\d,]+} | \[\^?]?(?:\\.|[^]\\])*] | \\(?:u.{4}|x..|.) | .""",
    re.VERBOSE | re.DOTALL,
)
_Need = frozenset[str]
"""Runs of letters, of which every match holds one. The empty run stands for any text at all."""
_NOTHING: _Need = frozenset([""])


class Phrases:
    """Works as the compiled pattern does, ignoring case. It is compiled when a text first may match."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    @cached_property
    def _needs(self) -> list[_Need]:
        return sorted(set(_group(_PIECE.finditer(self.pattern))) - {_NOTHING}, key=_commonness)

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.IGNORECASE)

    def search(self, text: str, start: int = 0, end: int = maxsize) -> re.Match[str] | None:
        return _search(self, text, start, end)

    def finditer(self, text: str, start: int = 0, end: int = maxsize) -> Iterator[re.Match[str]]:
        first = _search(self, text, start, end)
        return self._compiled.finditer(text, first.start(), end) if first else iter(())

    def match(self, text: str, start: int = 0, end: int = maxsize) -> re.Match[str] | None:
        return self._compiled.match(text, start, end)

    def fullmatch(self, text: str, start: int = 0, end: int = maxsize) -> re.Match[str] | None:
        return self._compiled.fullmatch(text, start, end)

    def findall(self, text: str) -> list[str]:
        return self._compiled.findall(text)

    def split(self, text: str, maxsplit: int = 0) -> list[str]:
        return self._compiled.split(text, maxsplit)

    def sub(self, replacement: str | Callable[[re.Match[str]], str], text: str, count: int = 0) -> str:
        return self._compiled.sub(replacement, text, count)


@lru_cache(maxsize=1024)
def _search(phrases: Phrases, text: str, start: int, end: int) -> re.Match[str] | None:
    """Cached, because each lesion of a report asks much the same of it."""
    holds = text[start:end].casefold().__contains__
    for need in phrases._needs:
        if not any(map(holds, need)):
            return None
    return phrases._compiled.search(text, start, end)


def _group(pieces: Iterator[re.Match[str]]) -> list[_Need]:
    """Reads to the end of a group. Where it has choices, it needs the rarest part of one of them."""
    choices: list[list[list[_Need]]] = [[[_NOTHING]]]
    for piece in pieces:
        parts = choices[-1]
        if piece[0] == ")":
            break
        if piece[0] == "|":
            choices.append([[_NOTHING]])
        elif piece["opening"]:
            inside = _group(pieces)
            parts.append([] if piece["looks"] else inside)
        elif piece["optional"]:
            parts[-1] = [_NOTHING]
        else:
            parts.append([frozenset([piece[0].lower()])] if piece["letters"] else [])
    needs = [list(chain(*parts)) for parts in choices]
    return needs[0] if len(needs) == 1 else [frozenset(chain(*(min(one, key=_commonness) for one in needs)))]


def _commonness(need: _Need) -> float:
    """Each letter makes a run a few times rarer."""
    return sum(4.0 ** -len(run) for run in need)
