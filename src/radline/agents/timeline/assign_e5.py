"""Assignment by embedding: each finding goes to the nearest name of its own organ."""

from dataclasses import dataclass

from radline.domain.findings import Link
from radline.domain.hashing import code_digest, digest, source_digest
from radline.domain.timelines import Grouping, History, Member, ProposedGroup
from radline.models.e5 import E5
from radline.nlp.phrases import phrase_organ, phrase_tags
from radline.nlp.words.profiles import whole_organ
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
        return digest(
            code_digest(__name__, E5.__module__),
            source_digest(phrase_organ.__module__),
            self.embedder.name,
            self._instruction,
        )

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
        organs = [_organ(history, group) for group in named.groups]
        # A name that gives no organ, such as "mass", has a group in each.
        members: dict[tuple[int, str], list[Member]] = {}
        for index, query in enumerate(queries):
            organ = whole_organ(history.findings[index].organ)
            cosines = {
                at: sum(a * b for a, b in zip(query, target, strict=True))
                for at, target in enumerate(targets)
                if organs[at] in (organ, None)
            }
            if cosines:  # or else it is left for the check, which links it by the rules
                nearest = max(cosines, key=cosines.__getitem__)
                link = Link(reason=f"nearest name by {method}, cosine {cosines[nearest]:.2f}")
                members.setdefault((nearest, organ), []).append(Member(index=index, link=link))
        groups = (ProposedGroup(name=names[at], members=tuple(members[at, o])) for at, o in sorted(members))
        return Grouping(groups=tuple(groups), method=method)


def _organ(history: History, named: ProposedGroup) -> str | None:
    if named.members:
        return whole_organ(named.members[0].organ or history.findings[named.members[0].index].organ)
    return phrase_organ(phrase_tags(named.name))
