"""Everything public, a line each. `python -m support.surface`, in tests, prints a new release's."""

import argparse
import inspect
import re

import radline
from radline.cli.main import parser
from radline.views.tables.sheets import TABLES
from radline.web.app import create_app
from radline.web.guard import Access
from support import ROOT


def commands(command, name="radline"):
    for action in command._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, inner in action.choices.items():
                yield f"command {name} {word}"
                yield from commands(inner, f"{name} {word}")
        elif "--help" not in action.option_strings:
            for flag in action.option_strings:
                yield f"flag {name} {flag}"
                yield from (f"choice {name} {flag} {choice}" for choice in action.choices or ())


def python_names():
    for name in radline.__all__:
        yield f"name {name}"
        if inspect.isfunction(thing := getattr(radline, name)):
            for at, one in enumerate(inspect.signature(thing).parameters.values()):
                place = "keyword" if one.kind is one.KEYWORD_ONLY else at
                need = "required" if one.default is one.empty else "optional"
                yield f"argument {name} {one.name} {place} {need}"


def fields(spec):
    """Of those that the manual promises, the ones that exist."""
    schemas = spec["components"]["schemas"] | radline.Worklist.model_json_schema()["$defs"]
    section = (ROOT / "docs/compatibility.md").read_text("utf-8").partition("## Output fields")[2]
    for name, promised in re.findall(r"^\| (\w+) \| (`.*) \|$", section, re.MULTILINE):
        present = schemas[name]["properties"]
        yield from (f"field {name} {field}" for field in re.findall(r"\w+", promised) if field in present)
    yield from (f"column {table.name} {column}" for table in TABLES for column in table.header)


def routes(spec):
    for path, methods in spec["paths"].items():
        for method, route in methods.items():
            yield f"route {method.upper()} {path}"
            bodies = (
                body["schema"]["$ref"] for body in route.get("requestBody", {}).get("content", {}).values()
            )
            sent = [
                f for ref in bodies for f in spec["components"]["schemas"][ref.split("/")[-1]]["properties"]
            ]
            for field in [*(parameter["name"] for parameter in route.get("parameters", [])), *sent]:
                yield f"parameter {method.upper()} {path} {field}"


def surface():
    spec = create_app(radline.Settings(), Access()).openapi()
    settings = (f"setting RADLINE_{name.upper()}" for name in radline.Settings.model_fields)
    return [*commands(parser()), *settings, *python_names(), *routes(spec), *fields(spec)]


if __name__ == "__main__":
    print(*surface(), sep="\n")
