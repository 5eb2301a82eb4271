"""A reply's shape as the one plain JSON schema that every provider accepts, and as a llama.cpp grammar."""

import json
from functools import lru_cache
from typing import Any

from pydantic import BaseModel

_BOUNDS = ("maxItems", "maxLength")
_MOST_REPEATS = 1000
_SCALARS = {
    "null": '"null"',
    "integer": "[0-9]{1,6}",
    "number": '[0-9]{1,6} ("." [0-9]{1,3})?',
    "boolean": '("true" | "false")',
}
_CHARACTER = r'char ::= [^"\\\x00-\x1f] | "\\" (["\\/nrt] | "u" [0-9a-fA-F]{4})'


@lru_cache(maxsize=256)
def flat_schema(shape: type[BaseModel], most_items: int | None, bounded: bool) -> dict[str, Any]:
    """No references, every field required, and bounds only where they are allowed."""
    root = shape.model_json_schema()

    def flatten(node: dict[str, Any]) -> dict[str, Any]:
        node = root["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node
        flat = {key: node[key] for key in ("type", "enum", *(_BOUNDS if bounded else ())) if key in node}
        if "const" in node:
            flat["enum"] = [node["const"]]
        if "anyOf" in node:
            flat["anyOf"] = [flatten(option) for option in node["anyOf"]]
        if "items" in node:
            flat |= {"items": flatten(node["items"])} | (
                {"maxItems": most_items} if bounded and most_items and "maxItems" not in node else {}
            )
        if "properties" in node:
            fields = {name: flatten(field) for name, field in node["properties"].items()}
            flat |= {"properties": fields, "required": list(fields), "additionalProperties": False}
        return flat

    return {"title": root["title"], **flatten(root)}


def to_grammar(schema: dict[str, Any]) -> str:
    """Written here because llama-cpp-python's converter spells a bound as nested groups, and llama.cpp
    crashes past 256 of them."""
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
