"""Refuses a call to the API that names what its route does not take, such as a misspelt filter."""

from contextlib import suppress

from fastapi import HTTPException, Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute

from radline.domain.arguments import refuse_unknown
from radline.domain.errors import InputError


async def refuse_unknown_parameters(request: Request) -> None:
    route: APIRoute = request.scope["route"]
    if not route.include_in_schema:  # a page
        return
    in_query = [one.alias for one in get_flat_params(route.dependant) if one.alias not in request.path_params]
    try:
        refuse_unknown(request.query_params, in_query, "query parameter")
        if route.body_field:
            fields = getattr(route.body_field.field_info.annotation, "model_fields", {})
            refuse_unknown(await _sent(request), fields, "field")
    except InputError as error:
        raise HTTPException(422, str(error)) from None


async def _sent(request: Request) -> list[str]:
    """FastAPI has read the body by now, and goes on to refuse one of the wrong shape."""
    if "json" not in request.headers.get("content-type", "").lower():
        return list(await request.form())
    with suppress(ValueError):
        if isinstance(body := await request.json(), dict):
            return list(body)
    return []
