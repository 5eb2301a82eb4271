"""Assigns each finding to the row or rows that it speaks of."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

from radline.domain.findings import Finding, Link
from radline.domain.timelines import History, Member
from radline.nlp.linking import reasons
from radline.nlp.linking.geometry import are_opposite
from radline.nlp.linking.groups import OpenGroup, behaves, is_focal, main_family
from radline.nlp.linking.matching import EARLIER, joining, opening, organ_of
from radline.nlp.linking.mentions import PLACELESS, STATED, Mention, Row, in_organ, separate_places
from radline.nlp.linking.model import NOTHING, Choice, Model, shipped_model, softmax
from radline.nlp.linking.rivals import Candidate, covering, may_cover_several, standings
from radline.nlp.linking.vetoes import may_resolve_too, must_join
from radline.nlp.places import on_side
from radline.nlp.words.profiles import whole_organ

_DOUBT_BELOW = {"lung": 0.9, "elsewhere": 0.75}
"""For a link across reports. Each marks about 7% of right links, as `fit_linker.py --check` shows."""
_DOUBT_OF_A_NEW_ROW, _DOUBT_WITHIN_A_REPORT = 0.75, 0.5
"""For a first mention that could continue an older row, and for a choice within one report."""
_OTHER_SIDE_ODDS, _OTHER_SIDE_ODDS_IF_GONE = 0.3, 0.05
"""A mention with no side joins no row while the other side has these odds. Ending a wrong row costs most."""
_MAX_CANDIDATES = 80
"""Only the most recently mentioned rows are compared, which keeps a pathological report linear."""
_UNSURE = "rows of a guessed organ"
_FIRST = Link(reason=reasons.FIRST, probability=1)
_ORGAN_UNKNOWN = Link(reason=reasons.ORGAN_UNKNOWN, doubtful=True)
_SIDE_UNKNOWN = Link(reason=reasons.SIDE_UNKNOWN, doubtful=True)


def link_findings(history: History) -> Sequence[OpenGroup]:
    return Linker(history, shipped_model()).link()


class Linker:
    """Goes through the reports a section at a time, and makes the likeliest choice for each mention."""

    def __init__(self, history: History, model: Model) -> None:
        self._history, self._model = history, model
        self._rows: dict[Row, None] = {}
        self._recent: dict[str, dict[Row, None]] = defaultdict(dict)
        """By organ, and under _UNSURE as well until a mention states it."""
        self._kinds: dict[tuple[str, str], list[Mention]] = {}
        """The section's mentions, by organ and family."""
        self._compared: dict[Mention, dict[Row, tuple[int, Candidate | None]]] = {}
        """A comparison holds for as long as its row has that many mentions."""

    def link(self) -> list[Row]:
        reports = {report.report_id: (report, turn) for turn, report in enumerate(self._history.reports)}
        sections = groupby(_in_order(self._history.findings), key=lambda f: (f[1].report_id, f[1].section))
        for (report_id, _), findings in sections:
            parts = ((part, index) for index, finding in findings for part in self._parts(finding))
            self._link_section(
                [Mention(*part, *reports[report_id], self._model.common_words) for part in parts]
            )
        return list(self._rows)

    def choose(
        self,
        mention: Mention,
        choices: list[Choice],
        scores: list[float],
        rows: list[Row],
        covered: list[Row],
    ) -> int:
        """The first choice takes no row, and each other takes one of `rows`. Fitting asks the labels here."""
        return scores.index(max(scores))

    @cached_property
    def _one_sided(self) -> set[tuple[str, str]]:
        return {
            (whole_organ(f.organ), main_family(f))
            for f in self._history.findings
            if any(s.side in ("left", "right") for s in f.place.sites)
        }

    def _parts(self, finding: Finding) -> list[Finding]:
        """Bilateral effusions are two rows if any report speaks of one side alone."""
        if finding.plural and is_focal(finding) and (places := separate_places(finding)):
            return [finding.model_copy(update={"place": place, "plural": False}) for place in places]
        if (
            finding.place.side == "both"
            and behaves("paired", finding)
            and (whole_organ(finding.organ), main_family(finding)) in self._one_sided
        ):
            return [
                finding.model_copy(update={"place": on_side(finding.place, side)})
                for side in ("right", "left")
            ]
        return [finding]

    def _link_section(self, mentions: list[Mention]) -> None:
        self._kinds, self._compared = defaultdict(list), defaultdict(dict)
        for mention in mentions:
            self._kinds[mention.organ, mention.family].append(mention)
        for peers in self._kinds.values():
            for rank, mention in enumerate(peers):
                mention.rank, mention.peers = rank, len(peers)
        for mention in sorted(mentions, key=self._priority):
            self._link(mention)

    def _priority(self, mention: Mention) -> tuple[bool, float]:
        """The surest links go first, so that a vague mention cannot take a row from a precise one."""
        return mention.is_of_several, -max([0, *[one.score for one in self._candidates(mention)]])

    def _candidates(self, mention: Mention) -> list[Candidate]:
        """The most recently mentioned come first, and so win a tie."""
        rows = [*reversed(self._recent[mention.organ])]
        for key in (
            (_UNSURE,) if mention.certainty == STATED else [key for key in self._recent if key != _UNSURE]
        ):
            rows += [row for row in reversed(self._recent[key]) if row.organ != mention.organ]
        compared, found = self._compared[mention], []
        for row in rows:
            size, candidate = compared.get(row, (0, None))
            if size != len(row.mentions):
                choice = joining(mention, row)
                candidate = Candidate(row, choice, self._model.score(*choice)) if choice else None
                compared[row] = len(row.mentions), candidate
            if candidate:
                found.append(candidate)
        return found

    def _link(self, mention: Mention) -> None:
        candidates = self._candidates(mention)
        del self._compared[mention]
        if not candidates:
            self._open(mention, _FIRST)
            return
        for one, features in zip(candidates, standings(mention, candidates, self._kinds), strict=True):
            one.choice.features.extend(features)
            one.score += self._model.score(one.choice.setting, features)
        new, rows = opening(mention), [one.row for one in candidates]
        scores = [self._model.score(*new), *[one.score for one in candidates]]
        chosen = self.choose(mention, [new, *[one.choice for one in candidates]], scores, rows, [])
        new_chance, *chances = softmax(scores)
        chosen = chosen or next((at for at, row in enumerate(rows, 1) if must_join(mention, row)), 0)
        if chosen:
            best = candidates[chosen - 1]
            covered = self._covered(mention, best, candidates, scores[0])
            self._join(mention, covered, dict(zip(candidates, chances, strict=True)))
        else:
            is_older = max(candidates, key=lambda one: one.score).setting.when == EARLIER
            is_doubtful = new_chance < (_DOUBT_OF_A_NEW_ROW if is_older else _DOUBT_WITHIN_A_REPORT)
            reason = reasons.FIRST_IN_DOUBT if is_doubtful else reasons.FIRST
            self._open(mention, Link(reason=reason, doubtful=is_doubtful, probability=round(new_chance, 2)))

    def _covered(
        self, mention: Mention, best: Candidate, candidates: list[Candidate], new_score: float
    ) -> dict[Candidate, float]:
        """The rows that the mention speaks of, each with its chance given that the best is right."""
        covered, organ = {best: 1.0}, organ_of(mention, best.row)
        if len(candidates) == 1 or organ != best.row.organ or not may_cover_several(mention):
            return covered
        for other in sorted(candidates, key=lambda one: -one.score):
            if other is best or other.row.organ != organ or other.kinship == "another kind":
                continue
            if mention.finding.change != "resolved" or may_resolve_too(mention, other.row):
                choice = covering(mention, other, best, len(covered), new_score)
                scores = [0, self._model.score(*choice)]
                if self.choose(mention, [NOTHING, choice], scores, [other.row], [one.row for one in covered]):
                    covered[other] = softmax(scores)[1]
        return covered

    def _join(
        self, mention: Mention, covered: dict[Candidate, float], rivals: dict[Candidate, float]
    ) -> None:
        chance, best = sum([rivals.pop(one) for one in covered]), next(iter(covered))
        if mention.side is None and best.row.side:
            opposite = sum(
                [other for one, other in rivals.items() if are_opposite(one.row.side, best.row.side)]
            )
            is_one_gone = mention.finding.change == "resolved" and not mention.finding.plural
            if opposite > (_OTHER_SIDE_ODDS_IF_GONE if is_one_gone else _OTHER_SIDE_ODDS) * chance:
                self._open(mention, _SIDE_UNKNOWN)
                return
        if not best.row.is_many and _has_a_side_to_spare(mention, [one.row for one in covered]):
            self._open(mention, _FIRST)
            return
        organ = organ_of(mention, best.row)
        is_shared = len(covered) > 1 or (mention.is_of_several and not best.row.is_many)
        for one, further in covered.items():
            row, probability = one.row, chance * further
            is_doubtful = probability < (
                _DOUBT_BELOW[one.setting.region] if one.setting.when == EARLIER else _DOUBT_WITHIN_A_REPORT
            )
            reason = reasons.COVERED if is_shared else reasons.grounds(one.choice.features)
            if is_doubtful:
                has_a_rival = 2 * sum(rivals.values()) > 1 - probability
                reason += reasons.doubts([] if is_shared else one.choice.features, has_a_rival)
            elif one.setting.when != EARLIER and (first := row.members[-len(row.cell)].link).doubtful:
                is_doubtful, probability = True, probability * (first.probability or 0)
                reason += reasons.RESTATES_A_DOUBT
            link = Link(reason=reason, doubtful=is_doubtful, probability=round(probability, 2))
            self._add(row if row.organ == organ else self._moved(row, organ), mention, organ, link, is_shared)

    def _open(self, mention: Mention, link: Link) -> None:
        if not mention.finding.needs_row:
            self._add(
                Row(), mention, mention.organ, _ORGAN_UNKNOWN if mention.certainty == PLACELESS else link
            )

    def _moved(self, row: Row, organ: str) -> Row:
        """The row began in a guessed organ, and a mention has now named a better one."""
        moved, first_organ = Row(), row.members[0].link.first_organ or row.organ
        for rows in (self._rows, self._recent[row.organ], self._recent[_UNSURE]):
            rows.pop(row, None)
        for mention, member, is_shared in zip(row.mentions, row.members, row.shared, strict=True):
            link = _FIRST if member.link is _ORGAN_UNKNOWN else member.link
            self._add(moved, mention, organ, link.model_copy(update={"first_organ": first_organ}), is_shared)
        return moved

    def _add(self, row: Row, mention: Mention, organ: str, link: Link, is_shared: bool = False) -> None:
        finding, whole = mention.finding, self._history.findings[mention.index]
        if organ != mention.organ:
            finding = finding.model_copy(update=in_organ(finding, organ))
        member = Member(
            index=mention.index,
            link=link,
            place=None if finding.place is whole.place else finding.place,
            organ=None if organ == mention.organ else organ,
        )
        row.take(mention, finding, member, is_shared)
        self._rows[row] = None
        self._recent[_UNSURE].pop(row, None)
        for key in (organ,) if row.certainty == STATED else (organ, _UNSURE):
            recent = self._recent[key]
            recent.pop(row, None)
            recent[row] = None
            if len(recent) > _MAX_CANDIDATES:
                del recent[next(iter(recent))]


def _has_a_side_to_spare(mention: Mention, rows: list[Row]) -> bool:
    """Whether "nodules in both lungs" would go to the rows of one lung, and the other's be in none."""
    is_plain = not mention.finding.needs_row and mention.finding.change in (None, "new")
    is_one_sided = {row.side for row in rows} in ({"left"}, {"right"})
    return mention.is_of_several and mention.side == "both" and is_plain and is_one_sided


def _in_order(findings: Sequence[Finding]) -> list[tuple[int, Finding]]:
    """What an addendum corrects comes before the impression, which speaks of it too."""
    impressions = {f.report_id: at for at, f in reversed([*enumerate(findings)]) if f.section == "impression"}

    def position(pair: tuple[int, Finding]) -> float:
        at, finding = pair
        is_a_correction = finding.section == "addendum" and len(finding.evidence) > 1
        return min(at, impressions.get(finding.report_id, at) - 0.5) if is_a_correction else at

    return sorted(enumerate(findings), key=position)
