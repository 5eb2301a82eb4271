"""Removes every trace of a patient."""

import json
import re
import sqlite3

from radline.nlp.layout import header_fields as fields
from radline.store.documents import Documents
from radline.store.identity import Identity, evidence, plain_number
from radline.store.index import INDEX_TABLES
from radline.store.registry import Registry

_THEIRS = "(SELECT value FROM json_each(:homes))"
_THEIR_DOCUMENTS = f"(SELECT digest FROM documents WHERE patient_id IN {_THEIRS})"
_THEIR_ITEMS = f"digest IN {_THEIR_DOCUMENTS} OR record_number IN (SELECT value FROM json_each(:numbers))"
_SHARED_WITH = f"""(
    SELECT patient_id FROM filings WHERE other_id IN {_THEIRS} AND kind <> 'distinct'
    UNION SELECT other_id FROM filings WHERE patient_id IN {_THEIRS} AND kind <> 'distinct'
)"""
_MISREAD = f"""(
    SELECT theirs.digest FROM items AS own JOIN files ON files.number = own.file
    JOIN files AS earlier ON earlier.content = files.content AND earlier.is_replaced
    JOIN items AS theirs ON theirs.file = earlier.number AND theirs.line = own.line
    WHERE own.digest IN {_THEIR_DOCUMENTS} AND NOT files.is_replaced
    AND NOT EXISTS (SELECT 1 FROM items WHERE digest = theirs.digest AND file = own.file)
)"""
_STATEMENTS = (
    # A replaced reading of their rows, by another column, may have filed them under another id.
    f"""UPDATE documents SET patient_id = :patient WHERE digest IN {_MISREAD}""",
    f"""DELETE FROM identities WHERE file IN (SELECT number FROM files WHERE is_replaced)
    AND json_extract(identity, '$.name') IN (
        SELECT json_extract(identity, '$.name') FROM identities WHERE home IN {_THEIRS}
    )""",
    # A report that was moved to someone else stays, without saying whose it was thought to be.
    f"""UPDATE documents SET origin = '', document = json_set(
        json_remove(document, '$.person', '$.issuer', '$.aliases'), '$.patient_id', patient_id
    ) WHERE origin IN {_THEIRS} AND patient_id NOT IN {_THEIRS}""",
    # Their reports may once have been someone else's, in whose cache or reviewed timeline they still are.
    f"DELETE FROM results WHERE patient_id IN {_SHARED_WITH}",
    f"""DELETE FROM acts WHERE kind = 'review' AND patient_id IN {_SHARED_WITH} AND EXISTS (
        SELECT 1 FROM json_each(act, '$.reports') AS report, documents WHERE documents.patient_id IN {_THEIRS}
        AND instr(json_extract(report.value, '$.text'), json_extract(document, '$.text'))
    )""",
    # So may an action that stayed behind quote one.
    f"""UPDATE acts SET act = json_remove(act, '$.item.citation')
    WHERE kind = 'handling' AND patient_id IN {_SHARED_WITH} AND NOT EXISTS (
        SELECT 1 FROM documents
        WHERE documents.patient_id = acts.patient_id AND report_id = json_extract(act, '$.item.report_id')
    ) AND EXISTS (
        SELECT 1 FROM documents WHERE documents.patient_id IN {_THEIRS}
        AND instr(json_extract(document, '$.text'), json_extract(act, '$.item.citation.quote'))
    )""",
    # A file that was theirs alone is often named after them.
    f"""UPDATE files SET source = :forgotten, content = '', notes = '[]'
    WHERE names_them(source) OR number IN (
        SELECT file FROM items WHERE {_THEIR_ITEMS}
        EXCEPT SELECT file FROM items
        WHERE NOT coalesce({_THEIR_ITEMS}, 0) AND (digest NOT NULL OR line NOT NULL)
    )""",
    f"DELETE FROM items WHERE {_THEIR_ITEMS} OR names_them(reason)",
    f"DELETE FROM effects WHERE digest IN {_THEIR_DOCUMENTS}",
    f"DELETE FROM identities WHERE home IN {_THEIRS}",
    "DELETE FROM shared_numbers WHERE plain NOT IN (SELECT plain FROM identities)",
    f"DELETE FROM filings WHERE other_id IN {_THEIRS}",
    *(
        f"DELETE FROM {table} WHERE patient_id IN {_THEIRS}"
        for table in ("filings", "documents", "results", "timelines", "standings", "stale", "acts", "images")
    ),
    *(
        f"DELETE FROM {table} WHERE patient_id IN {_THEIRS}"
        for table in ("narrowed", "doubts", "audit", *INDEX_TABLES)
    ),
    # An outdated copy of someone else's timeline may hold a report that has since been moved to them.
    """DELETE FROM standings
    WHERE (patient_id, scope) IN (SELECT patient_id, scope FROM narrowed WHERE NOT is_current)""",
    "DELETE FROM narrowed WHERE NOT is_current",
    "DELETE FROM event_totals WHERE NOT events",
    "DELETE FROM descriptions WHERE id NOT IN (SELECT description FROM facts)",
    # A full-text index only marks what is deleted from it.
    "INSERT INTO patient_words (patient_words) VALUES ('rebuild')",
)
_SHORTEST_TELLING = 3
"""A shorter id, such as 1, is in many a path by chance."""


def is_known(db: sqlite3.Connection, patient_id: str) -> bool:
    """An undone import leaves people's work behind, and a skipped row its record number."""
    places = (
        "identities WHERE home",
        "acts WHERE patient_id",
        "images WHERE patient_id",
        "audit WHERE patient_id",
        "items WHERE record_number",
    )
    return (
        bool(Documents(db).count(patient_id))
        or any(db.execute(f"SELECT 1 FROM {place} = ?", (patient_id,)).fetchone() for place in places)
        or bool(_waiting_elsewhere(db, {patient_id}, []))
    )


def _waiting_elsewhere(db: sqlite3.Connection, numbers: set[str], identities: list[Identity]) -> list[str]:
    """The digests of reports that wait under another patient though their own header names this one."""
    plain = set(map(plain_number, numbers))

    def is_theirs(text: str) -> bool:
        if plain_number(fields.header_field(fields.RECORD_NUMBER, text)) in plain:
            return True
        stated = Identity(number="", name=fields.patient_name(text))
        return len(re.findall(r"\w{2,}", stated.name)) > 1 and any(
            evidence(one, stated) for one in identities
        )

    query = """SELECT digest, json_extract(document, '$.text') FROM documents
    WHERE is_removed AND json_extract(document, '$.held') NOT NULL"""
    return [digest for digest, text in db.execute(query) if is_theirs(text)]


def delete_patient(db: sqlite3.Connection, patient_id: str) -> None:
    homes = Registry(db).homes(patient_id)
    arguments = {
        "patient": patient_id,
        "homes": json.dumps(homes),
        "forgotten": "(a forgotten patient's file)",
    }
    rows = db.execute(f"SELECT DISTINCT identity FROM identities WHERE home IN {_THEIRS}", arguments)
    identities = [Identity.model_validate_json(text) for (text,) in rows]
    numbers = {*homes, *(number for identity in identities for number, _ in identity.numbers)}
    telling = [re.escape(number) for number in numbers if len(number) >= _SHORTEST_TELLING]
    naming = re.compile(rf"(?<![^\W_])(?:{'|'.join(telling) or '(?!)'})(?![^\W_])")
    db.create_function("names_them", 1, lambda text: bool(naming.search(text)))
    strays = ((patient_id, digest) for digest in _waiting_elsewhere(db, numbers, identities))
    db.executemany("UPDATE documents SET patient_id = ? WHERE digest = ?", strays)
    for statement in _STATEMENTS:
        db.execute(statement, {**arguments, "numbers": json.dumps(sorted(numbers))})
