"""The built-in engine: every step, by rules, with no model."""

from functools import cache
from importlib.resources import files

from radline.domain.findings import Reading
from radline.domain.hashing import digest, digest_folder
from radline.domain.reports import Report
from radline.domain.timelines import Grouping, History, ProposedGroup
from radline.nlp.linking.linker import link_findings
from radline.nlp.linking.names import name_groups
from radline.nlp.reading import read_report


@cache
def engine_fingerprint() -> str:
    return digest(*(digest_folder(files(f"radline.{name}")) for name in ("agents", "nlp", "domain")))


class BuiltIn:
    @property
    def fingerprint(self) -> str:
        return engine_fingerprint()

    def extract(self, report: Report) -> Reading:
        return read_report(report)

    def check(self, report: Report, proposed: Reading) -> Reading:
        quoted = tuple(f for f in proposed.findings if f.text == report.text[f.span.start : f.span.end])
        return proposed.model_copy(update={"findings": quoted})

    def check_groups(self, history: History, proposed: Grouping) -> Grouping:
        return proposed

    def name(self, history: History) -> Grouping:
        """Rules cannot name a lesion without following it, so these names come with their members."""
        groups = link_findings(history)
        named = zip(name_groups(groups), groups, strict=True)
        return Grouping(
            groups=tuple(ProposedGroup(name=name, members=tuple(group.members)) for name, group in named)
        )

    def assign(self, history: History, named: Grouping) -> Grouping:
        return named if any(group.members for group in named.groups) else self.name(history)
