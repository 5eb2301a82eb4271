"""Which patient a document belongs to, and the decisions that people have made on that."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, combinations, count, groupby

from radline.domain.corrections import Signature
from radline.domain.ledger import Doubt, Filing
from radline.store.identity import Identity, compare, evidence, plain_number

_STANDING_FILINGS = """
FROM filings LEFT JOIN files ON files.number = filings.file
WHERE json_extract(filing, '$.undone') IS NULL AND NOT coalesce(is_replaced, 0)
"""
_MOST_NUMBERS_OF_A_PERSON = 4
"""A name and birth date that more patients have are a stand-in."""
_IN_USE = """
SELECT DISTINCT plain, home, identity FROM identities JOIN files ON files.number = identities.file
WHERE NOT is_replaced AND EXISTS (SELECT 1 FROM documents WHERE documents.home = identities.home)
"""


class Registry:
    """A patient's id is given once, and is the `home` of their documents. A merge changes only its owner."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def admit(self, identity: Identity, file: int, content: str) -> str:
        """The home for a document: of the one patient whom it fits, or else a new one. It never guesses."""
        written = identity.model_dump_json(exclude_defaults=True, exclude={"phone"})
        plains = {plain_number(number) for number, _ in identity.numbers}
        known = [row for plain in plains for row in self._known(plain, content)]
        # The reading that this one replaces cannot contradict it.
        others = [(home, text) for home, text, is_replaced in known if text == written or not is_replaced]
        home = self._fitting(identity, written, others) or self._new_home(identity, content)
        if any(other != home for other, *_ in known):
            self._db.executemany("INSERT OR IGNORE INTO shared_numbers VALUES (?)", zip(plains))
        rows = [(plain, written, home, file) for plain in plains]
        for key in identity.personal_keys:  # they never join two patients, but they can raise a doubt
            text = (
                written if key == identity.name_and_birth else identity.model_dump_json(exclude_defaults=True)
            )
            rows.append((key, text, home, file))
            self._db.execute(
                "INSERT OR IGNORE INTO shared_numbers"
                " SELECT plain FROM identities WHERE plain = ? AND home <> ? LIMIT 1",
                (key, home),
            )
        self._db.executemany("INSERT OR IGNORE INTO identities VALUES (?, ?, ?, ?)", rows)
        return home

    def owners(self) -> dict[str, str]:
        """For each patient who was merged into another, the id that they now go by."""
        into: dict[str, str] = {}

        def owner(home: str) -> str:
            while home in into:
                home = into[home]
            return home

        query = f"SELECT patient_id, other_id {_STANDING_FILINGS} AND kind = 'merge' ORDER BY filings.number"
        for retired, surviving in self._db.execute(query):
            if owner(retired) != owner(surviving):
                into[owner(retired)] = surviving
        return {home: owner(home) for home in into}

    def homes(self, patient_id: str) -> list[str]:
        """Their own id, and those of everyone who was merged into them."""
        return [patient_id, *(home for home, owner in self.owners().items() if owner == patient_id)]

    def doubts(self, patient_ids: Iterable[str] | None = None) -> list[Doubt]:
        """Those not yet settled, of these patients or of all."""
        owners, found = self.owners(), dict[tuple[str, ...], Doubt]()
        distinct = f"SELECT patient_id, other_id {_STANDING_FILINGS} AND kind = 'distinct'"
        settled = {tuple(sorted(owners.get(h, h) for h in pair)) for pair in self._db.execute(distinct)}
        wanted = None if patient_ids is None else set(patient_ids)
        for sharing in self._sharing_a_number(wanted, owners):
            for (home, one), (other_home, other) in combinations(sharing, 2):
                pair = tuple(sorted((owners.get(home, home), owners.get(other_home, other_home))))
                if pair[0] == pair[1] or pair in settled or (wanted is not None and wanted.isdisjoint(pair)):
                    continue
                likeness, reason = compare(one, other)
                if likeness != "different":
                    reason = reason or "they share a record number, and nothing tells whose some reports are"
                    found.setdefault(pair, Doubt(patient_id=pair[0], other_id=pair[1], reason=reason))
        return list(found.values())

    def add(self, filing: Filing, file: int | None = None) -> None:
        """`file` is the source's, when it was no person who decided."""
        row = (filing.kind, filing.patient_id, filing.other_id, file, filing.model_dump_json())
        self._db.execute("INSERT INTO filings VALUES (NULL, ?, ?, ?, ?, ?)", row)

    def filings(self, patient_id: str) -> list[Filing]:
        """All that ever concerned them, oldest first."""
        query = "SELECT number, filing FROM filings WHERE patient_id = ?1 OR other_id = ?1"
        rows = {row for home in self.homes(patient_id) for row in self._db.execute(query, (home,))}
        return [Filing.model_validate_json(text) for _, text in sorted(rows)]

    def take_back_merges(self, retired: str, signed: Signature) -> None:
        self._db.execute(
            "UPDATE filings SET filing = json_set(filing, '$.undone', json(?))"
            " WHERE kind = 'merge' AND patient_id = ? AND json_extract(filing, '$.undone') IS NULL",
            (signed.model_dump_json(), retired),
        )

    def take_back(self, filing: Filing, signed: Signature) -> None:
        self._db.execute(
            "UPDATE filings SET filing = json_set(filing, '$.undone', json(?)) WHERE kind = ?"
            " AND patient_id = ? AND other_id = ? AND json_extract(filing, '$.report_id') = ?"
            " AND json_extract(filing, '$.undone') IS NULL",
            (signed.model_dump_json(), filing.kind, filing.patient_id, filing.other_id, filing.report_id),
        )

    def was_parted(self, retired: str, surviving: str) -> bool:
        query = "SELECT 1 FROM filings WHERE kind = 'merge' AND patient_id = ? AND other_id = ?"
        rows = self._db.execute(
            f"{query} AND json_extract(filing, '$.undone') NOT NULL", (retired, surviving)
        )
        return bool(rows.fetchone())

    def drop_filings_of_nobody(self) -> None:
        """Once an import is undone, a merge into one of its patients would rename someone who stays."""
        is_known = (
            "(EXISTS (SELECT 1 FROM identities WHERE home = {0})"
            " OR EXISTS (SELECT 1 FROM documents WHERE home = {0}))"
        ).format
        both = f"{is_known('filings.patient_id')} AND {is_known('filings.other_id')}"
        self._db.execute(f"DELETE FROM filings WHERE kind IN ('merge', 'distinct') AND NOT ({both})")

    def _known(self, plain: str, content: str) -> list[tuple[str, str, bool]]:
        return self._db.execute(
            "SELECT home, identity, min(content IS ? AND is_replaced)"
            " FROM identities JOIN files ON files.number = file WHERE plain = ? GROUP BY home, identity",
            (content or None, plain),
        ).fetchall()

    def _fitting(self, identity: Identity, written: str, known: list[tuple[str, str]]) -> str | None:
        """The home that fits best, of those in which nothing speaks against it."""
        texts: dict[str, set[str]] = defaultdict(set)
        for home, text in known:
            texts[home].add(text)
        if len(texts) == 1 and written in texts[known[0][0]]:
            return known[0][0]
        scores = {}
        for home, own in texts.items():
            theirs = list(map(Identity.model_validate_json, own))
            if written in own or all(compare(identity, other)[0] == "same" for other in theirs):
                scores[home] = max(evidence(identity, other) for other in theirs)
        best = [home for home, score in scores.items() if score == max(scores.values())]
        if len(best) > 1 and len({self.owners().get(home, home) for home in best}) > 1:
            # It could be either's, so it joins only reports that said just as little.
            best = [home for home in best if texts[home] == {written}]
        return next(iter(best), None)

    def _new_home(self, identity: Identity, content: str) -> str:
        number = identity.number
        with_issuer = [f"{number}@{identity.issuer}"] if identity.issuer else []
        query = "SELECT 1 FROM identities JOIN files ON files.number = file WHERE home = ?"
        query += " AND (content IS NOT ? OR NOT is_replaced)"
        return next(
            home
            for home in chain([number], with_issuer, (f"{number}~{n}" for n in count(2)))
            if not self._db.execute(query, (home, content or None)).fetchone()
        )

    def _sharing_a_number(
        self, patient_ids: set[str] | None, owners: dict[str, str]
    ) -> Iterator[list[tuple[str, Identity]]]:
        shared = "SELECT plain FROM shared_numbers"
        homes: list[str] = []
        if patient_ids is not None and len(patient_ids) == 1:  # a store may have many doubts
            homes = [*patient_ids, *(home for home, owner in owners.items() if owner in patient_ids)]
            shared = f"SELECT plain FROM identities WHERE home IN ({', '.join('?' * len(homes))})"
        rows = self._db.execute(f"{_IN_USE} AND plain IN ({shared}) ORDER BY plain, home", homes)
        for plain, group in groupby(rows, key=lambda row: row[0]):
            sharing = [(home, Identity.model_validate_json(text)) for _, home, text in group]
            if plain not in sharing[0][1].personal_keys or len(dict(sharing)) <= _MOST_NUMBERS_OF_A_PERSON:
                yield sharing
