"""JSON schemas in the one plain form that every provider accepts."""

from functools import lru_cache
from typing import Any

from pydantic import BaseModel

_BOUNDS = ("maxItems", "maxLength")


@lru_cache(maxsize=256)
def flat_schema(shape: type[BaseModel], most_items: int | None, bounded: bool) -> dict[str, Any]:
    """No references, every field required, and bounds only where they are allowed."""
    root = shape.model_json_schema()

    def flatten(node: dict[str, Any]) -> dict[str, Any]:
        node = root["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node
        flat = {key: node[key] for key in ("type", "enum", *(_BOUNDS if bounded else ())) if key in node}
        if "anyOf" in node:
            flat["anyOf"] = [flatten(option) for option in node["anyOf"]]
        if "items" in node:
            flat |= {"items": flatten(node["items"])} | (
                {"maxItems": most_items} if bounded and most_items else {}
            )
        if "properties" in node:
            fields = {name: flatten(field) for name, field in node["properties"].items()}
            flat |= {"properties": fields, "required": list(fields), "additionalProperties": False}
        return flat

    return {"title": root["title"], **flatten(root)}
