"""Our flat JSON schemas as llama.cpp grammars.

llama-cpp-python's converter spells a bound as nested groups, and llama.cpp crashes past 256 of them.
"""

import json
from typing import Any

_MOST_REPEATS = 1000
_SCALARS = {
    "null": '"null"',
    "integer": "[0-9]{1,6}",
    "number": '[0-9]{1,6} ("." [0-9]{1,3})?',
    "boolean": '("true" | "false")',
}
_CHARACTER = r'char ::= [^"\\\x00-\x1f] | "\\" (["\\/nrt] | "u" [0-9a-fA-F]{4})'


def to_grammar(schema: dict[str, Any]) -> str:
    rules = [_CHARACTER]

    def rule(node: dict[str, Any]) -> str:
        if "anyOf" in node:
            return f"({' | '.join(map(rule, node['anyOf']))})"
        if "enum" in node:
            return f"({' | '.join(map(_literal, node['enum']))})"
        match node["type"]:
            case "string":
                return f'"\\"" char{_up_to(node.get("maxLength"))} "\\""'
            case "array":
                item = rule(node["items"])
                rules.append(f"item{len(rules)} ::= {item}")
                name, most = f"item{len(rules) - 1}", node.get("maxItems")
                return f'"[" ({name} ("," " "? {name}){_up_to(most and most - 1)})? "]"'
            case "object":
                fields = (
                    f'{_literal(key)} ":" " "? {rule(value)}' for key, value in node["properties"].items()
                )
                return '"{" ' + ' "," " "? '.join(fields) + ' "}"'
        return _SCALARS[node["type"]]

    root = rule(schema)
    return "\n".join([f"root ::= {root}", *rules])


def _literal(text: str) -> str:
    return json.dumps(json.dumps(text))


def _up_to(bound: int | None) -> str:
    return "*" if bound is None or bound > _MOST_REPEATS else f"{{0,{bound}}}"
