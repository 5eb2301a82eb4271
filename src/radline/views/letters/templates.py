"""Finds a letter's template, and fills it in a sandbox."""

import re
import traceback
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, get_args

from jinja2 import StrictUndefined, TemplateSyntaxError, meta
from jinja2.exceptions import SecurityError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from radline.domain.errors import InputError
from radline.domain.worklists import Party
from radline.readers.files import decode
from radline.views.letters.facts import LISTS

_LONGEST_LETTER = 100_000


class _Sandbox(ImmutableSandboxedEnvironment):
    """A letter needs no multiplying and no ranges, and a slip with either could fill the memory."""

    intercepted_binops = frozenset(("*", "**"))

    def __init__(self) -> None:
        super().__init__(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
        self.globals.clear()

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        raise SecurityError(f"a letter cannot use {operator}")


def own_templates() -> dict[str, str]:
    """By file name."""
    return {f"{to}.txt": (files(__package__) / f"{to}.txt").read_text("utf-8") for to in get_args(Party)}


def fill(to: Party, folder: Path | None, facts: Mapping[str, Any]) -> str:
    """The site's template is read each time, so an edit shows at once."""
    name, source = _template(f"{to}.txt", folder)
    sandbox, text = _Sandbox(), ""
    try:
        used = meta.find_undeclared_variables(sandbox.parse(source))
        if unknown := used - facts.keys():
            raise InputError(f"{name}: there is no `{min(unknown)}`; a letter has {', '.join(facts)}.")
        if left_out := [one for one in LISTS if facts[one] and one not in used]:
            raise InputError(
                f"{name} does not use `{left_out[0]}`, so it would leave out one of these items."
            )
        for piece in sandbox.from_string(source).generate(facts):
            if len(text := text + piece) > _LONGEST_LETTER:
                raise InputError(f"{name} makes a letter of more than {_LONGEST_LETTER:,} characters.")
    except InputError:
        raise
    except TemplateSyntaxError as error:
        raise InputError(f"{name}, line {error.lineno}: {error.message}") from None
    except Exception as error:  # a template is a program, and may raise anything
        lines = [at.lineno for at in traceback.extract_tb(error.__traceback__) if at.filename == "<template>"]
        cause = str(error).replace("'dict object' has no attribute", "an item has no")
        raise InputError(f"{name}{f', line {lines[-1]}' if lines else ''}: {cause}") from None
    return re.sub(r"\n\s*\n", "\n\n", text).strip()


def _template(name: str, folder: Path | None) -> tuple[str, str]:
    """A site may replace only one of the two."""
    if folder is None:
        return name, own_templates()[name]
    try:
        if not {path.name for path in folder.iterdir()} & own_templates().keys():
            raise InputError(f"RADLINE_LETTERS: {folder} holds neither {' nor '.join(own_templates())}.")
        path = folder / name
        return (str(path), decode(path.read_bytes())) if path.exists() else _template(name, None)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", f"{name} is not plain text")
        raise InputError(f"RADLINE_LETTERS: cannot read {folder}: {cause}.") from None
