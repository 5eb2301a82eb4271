"""Assignment by embedding: each finding goes to the nearest name."""

from dataclasses import dataclass

from radline.domain.findings import Link
from radline.domain.hashing import code_digest, digest
from radline.domain.timelines import Grouping, History, Member, ProposedGroup
from radline.models.e5 import E5
from radline.prompts import prompt


@dataclass(frozen=True)
class E5Assigner:
    embedder: E5
    is_specific: bool
    """The specific instruction goes on findings and names alike; the general one on findings only."""

    @property
    def _instruction(self) -> str:
        return prompt("e5_specific" if self.is_specific else "e5_general")

    @property
    def fingerprint(self) -> str:
        return digest(code_digest(__name__, E5.__module__), self.embedder.name, self._instruction)

    def assign(self, history: History, named: Grouping) -> Grouping:
        e5, method = self.embedder, f"e5:{self.embedder.name}"
        names = [group.name for group in named.groups]
        if not names or not history.findings:
            return Grouping(method=method)
        targets = e5.embed_documents(
            [e5.as_query(n, self._instruction) if self.is_specific else e5.as_passage(n) for n in names]
        )
        queries = e5.embed_documents(
            [e5.as_query(" ".join(f.text.split()), self._instruction) for f in history.findings]
        )
        members: list[list[Member]] = [[] for _ in names]
        for index, query in enumerate(queries):
            cosines = [sum(a * b for a, b in zip(query, target, strict=True)) for target in targets]
            link = Link(reason=f"nearest name by {method}, cosine {max(cosines):.2f}")
            members[cosines.index(max(cosines))].append(Member(index=index, link=link))
        return Grouping(
            groups=tuple(
                ProposedGroup(name=n, members=tuple(own))
                for n, own in zip(names, members, strict=True)
                if own
            ),
            method=method,
        )
