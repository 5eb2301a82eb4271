"""Finds the resource that a FHIR reference names (references.html, and bundle.html#references)."""

import json
import re
import sqlite3
import weakref
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath
from typing import Any, NamedTuple
from urllib.parse import parse_qs

from radline.readers.files import DAMAGE, Source, UnreadableError, decode
from radline.readers.tables.objects import json_lines

Resource = dict[str, Any]
REPORTS = ("DiagnosticReport", "DocumentReference")
_REFERRED_TO = (
    "Patient",
    "Observation",
    "Binary",
    "Media",
    "ServiceRequest",
    "Practitioner",
    "PractitionerRole",
)
_KEPT_OF_A_REPORT = ("resourceType", "id", "meta", "identifier", "status", "subject")
_LITERAL = re.compile(r"(?:(.*)/)?([A-Z][A-Za-z]+)/([^/]+?)(?:/_history/[^/]+)?/?")
_LISTED = "listed "
_MOST_COMPARED = 50
MALFORMED = (AttributeError, KeyError, TypeError, ValueError)
"""What comes of an element that is not of its type."""


def is_fhir(value: object) -> bool:
    return isinstance(value, dict) and "resourceType" in value


def listed(value: Any) -> list[Resource]:
    """Before R4, some lists were single values."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def words(concept: Any) -> str:
    first = next(iter(listed(concept)), {})
    displays = (coding.get("display") for coding in listed(first.get("coding")))
    return str(first.get("text") or next(filter(None, displays), ""))


def codes(concept: Any) -> list[str]:
    """The codes of a CodeableConcept, or the plain code that older FHIR versions have in its place."""
    if isinstance(concept, str):
        return [concept]
    return [str(coding.get("code", "")) for one in listed(concept) for coding in listed(one.get("coding"))]


def identifiers(resource: Resource) -> list[Resource]:
    return listed(resource.get("masterIdentifier")) + listed(resource.get("identifier"))


def version(resource: Resource) -> tuple[int, str]:
    meta = next(iter(listed(resource.get("meta"))), {})
    number = str(meta.get("versionId", ""))
    return int(number) if number.isdecimal() else 0, str(meta.get("lastUpdated", ""))


class Address(NamedTuple):
    """What a reference says. An id is unique only within its server and type."""

    server: str = ""
    type: str = ""
    id: str = ""
    system: str = ""
    value: str = ""
    """With `system`, the identifier that a logical or conditional reference gives in place of an id."""

    @classmethod
    def of(cls, reference: Resource, expected: str) -> "Address":
        url, _, query = str(reference.get("reference") or "").partition("?")
        if literal := _LITERAL.fullmatch(url):
            server = re.sub(r"^https?://", "https://", (literal[1] or "").lower())
            return cls(server, literal[2], literal[3])
        kind = str(reference.get("type") or expected).rpartition("/")[2]
        if query:
            system, _, value = parse_qs(query).get("identifier", [""])[0].rpartition("|")
            return cls("", url.rpartition("/")[2], "", system, value)
        if url:
            return cls("", kind, url.rpartition("/")[2].removeprefix("urn:uuid:"))
        identifier = reference.get("identifier") or {}
        return cls("", kind, "", str(identifier.get("system") or ""), str(identifier.get("value") or ""))

    @property
    def key(self) -> str:
        return f"{self.type}/{self.id}" if self.id else f"{self.type}?{self.system}|{self.value}"


class Member(NamedTuple):
    """A resource, and its `fullUrl` if it is in a bundle."""

    url: str
    resource: Resource

    @property
    def type(self) -> str:
        return str(self.resource["resourceType"])

    @property
    def server(self) -> str:
        return Address.of({"reference": self.url}, "").server

    @property
    def keys(self) -> list[str]:
        keys = [f"{self.type}/{self.resource['id']}"] if "id" in self.resource else []
        if self.url:
            keys.append(Address.of({"reference": self.url}, self.type).key)
        for one in listed(self.resource.get("identifier")):
            if one.get("value") and (one.get("system") or self.type != "Patient"):
                keys.append(f"{self.type}?{one.get('system') or ''}|{one['value']}")
        return list(dict.fromkeys(keys))


def members(resource: Resource, url: str = "") -> Iterator[Member]:
    yield Member(url, resource)
    for entry in listed(resource.get("entry")) if resource["resourceType"] == "Bundle" else ():
        if is_fhir(entry.get("resource")):
            yield from members(entry["resource"], str(entry.get("fullUrl") or ""))


def links(bundle: Resource, relation: str) -> list[str]:
    return [str(link.get("url")) for link in listed(bundle.get("link")) if link.get("relation") == relation]


class Resources:
    """The FHIR resources in all the files of one import, since a bulk export has a file for each type.

    They are indexed when the first is asked for, in a temporary file that SQLite unlinks as it opens it.
    """

    def __init__(self, sources: Iterable[Source]) -> None:
        self._unread = iter(sources)

    def find(self, key: str, source: str, *, skip_own_file: bool = False) -> list[Member]:
        """Those in the same file; failing that, in the same folder; failing that, anywhere."""
        for unread in self._unread:
            self._index(unread)
        place = (key, str(PurePath(source).parent), source)
        for depth in (2,) if skip_own_file else (3, 2, 1):
            where = " AND ".join(("key = ?", "folder = ?", "source = ?")[:depth])
            rows = self._db.execute(
                f"SELECT url, body FROM keys JOIN bodies ON bodies.rowid = resource WHERE {where} LIMIT ?",
                (*map(_storable, place[:depth]), _MOST_COMPARED),
            ).fetchall()
            if rows:
                return [Member(url.decode(errors="replace"), json.loads(body)) for url, body in rows]
        return []

    @cached_property
    def _db(self) -> sqlite3.Connection:
        db = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, db.close)
        db.executescript(
            "PRAGMA journal_mode = OFF; CREATE TABLE bodies (url, body);"
            "CREATE TABLE keys (key, folder, source, resource);"
            "CREATE INDEX place ON keys (key, folder, source);"
        )
        return db

    def _index(self, source: Source) -> None:
        place = _storable(str(PurePath(str(source)).parent)), _storable(str(source))
        with suppress(UnreadableError, OSError, *DAMAGE):  # the file's own reading names the fault
            for url, resource, keys in _indexed(source):
                added = self._db.execute(
                    "INSERT INTO bodies VALUES (?, ?)", (_storable(url), json.dumps(resource))
                )
                rows = ((_storable(key), *place, added.lastrowid) for key in keys)
                self._db.executemany("INSERT INTO keys VALUES (?, ?, ?, ?)", rows)


def _storable(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _indexed(source: Source) -> Iterator[tuple[str, Resource, list[str]]]:
    values: Iterable[Any] = ()
    if source.suffix == ".json":
        values = listed(json.loads(decode(source.read())))
    elif source.suffix in (".jsonl", ".ndjson"):
        values = (value for _, value in json_lines(source))
    for value in filter(is_fhir, values):
        for member in members(value):
            lists = [*listed(member.resource.get("result")), *listed(member.resource.get("hasMember"))]
            if lists:
                yield "", {"resourceType": member.type}, [_LISTED + _result_key(one) for one in lists]
            if member.type in _REFERRED_TO:
                yield member.url, member.resource, member.keys
            elif member.type in REPORTS:
                kept = {name: member.resource[name] for name in _KEPT_OF_A_REPORT if name in member.resource}
                yield member.url, kept, member.keys
            elif pages := links(member.resource, "self"):
                yield "", {"resourceType": "Bundle"}, pages


def _result_key(reference: Resource) -> str:
    with suppress(*MALFORMED):
        return Address.of(reference, "Observation").key
    return ""


@dataclass
class Bundle:
    """What one JSON value holds: a bundle's entries, or a single resource."""

    source: str
    others: Resources
    members: list[Member]
    _by_key: dict[str, list[Member]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for member in self.members:
            for key in member.keys:
                self._by_key.setdefault(key, []).append(member)

    @cached_property
    def patients(self) -> list[Member]:
        return [member for member in self.members if member.type == "Patient"]

    def is_listed(self, result: Member) -> bool:
        """Whether any report of the import has it among its results."""
        return any(self.others.find(_LISTED + key, self.source) for key in result.keys)

    def holding(self, key: str, server: str) -> list[Member]:
        return _on_server(self._by_key.get(key, [])[:_MOST_COMPARED], server)

    def resolve(self, reference: Resource, expected: str, within: Member) -> Member | None:
        """None when the import lacks it, or holds several that it could be."""
        if (url := str(reference.get("reference") or "")).startswith("#"):
            inner = (
                one for one in listed(within.resource.get("contained")) if one.get("id") in (url[1:], url)
            )
            return next((Member("", one) for one in inner if one.get("resourceType") == expected), None)
        address = Address.of(reference, expected)
        if address.type != expected or not (address.id or address.value):
            return None
        server = address.server or within.server
        found = self.holding(address.key, server) or _on_server(
            self.others.find(address.key, self.source), server
        )
        newest = max((version(one.resource) for one in found), default=None)
        found = [one for one in found if version(one.resource) == newest]
        return found[0] if found and all(one.resource == found[0].resource for one in found) else None


def _on_server(found: list[Member], server: str) -> list[Member]:
    return [one for one in found if not server or one.server in ("", server)]
