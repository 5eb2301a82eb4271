"""Finds the rows that a subject means, and says which of its words no row explains."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from radline.domain.findings import Finding, Site
from radline.domain.timelines import Exam
from radline.history.chart import Chart, wording
from radline.history.descriptions import feature
from radline.history.grid import Row
from radline.history.growth import growth, solid_mm
from radline.history.questions.kinds import AKIN, SAME, nearness, stands_for_all
from radline.history.questions.parsing import parse
from radline.history.questions.query import Subject
from radline.history.questions.spelling import affirms, uses
from radline.nlp.linking.geometry import are_opposite
from radline.nlp.phrases import concept_in
from radline.nlp.text.tags import Tag
from radline.nlp.words.anatomy import innermost, kinship_of, read_structures, structure_tags
from radline.nlp.words.kinship import continuity, family, is_vague

_TIE, _OFTEN = 0.8, 0.3
_PAIRS = (("upper", "lower"), ("anterior", "posterior"), ("medial", "lateral"), ("proximal", "distal"))
_OPPOSITES = (*_PAIRS, *((b, a) for a, b in _PAIRS), ("vein", "artery"), ("dvt", "artery"))
_SUBSOLID = {"ground-glass", "part-solid", "subsolid"}
_CHANGES = {"grew": "worse", "shrank": "better", "stable": "stable", "new": "new", "resolved": "resolved"}


@dataclass(frozen=True)
class Fit:
    row: Row
    kind: int
    """As `nearness` gives it. SAME where the subject names no kind."""
    score: float
    missing: tuple[str, ...]
    """The subject's words that are not the row's."""

    @property
    def is_exact(self) -> bool:
        return self.kind == SAME and not self.missing


def fits(chart: Chart, subject: Subject) -> list[Fit]:
    """Every row that it could mean, the best first."""
    if subject.row_ids:
        return [Fit(row, SAME, 0, ()) for row in chart.rows if row.group.id in subject.row_ids]
    rows = [row for row in chart.rows if row.group.id not in subject.not_ids]
    if "originating" in subject.epithets:
        primaries = [row for row in rows if _is_a_primary(row)]
        if own := [*filter(None, (_fit(chart, subject, row, SAME) for row in primaries))]:
            return sorted(own, key=lambda fit: -fit.score)
        rows = [row for row in rows if not _is_a_metastasis(row)]
    found = (_fit(chart, subject, row) for row in rows)
    ranked = sorted(filter(None, found), key=lambda fit: -fit.score)
    if (head := subject.head) and not stands_for_all(head, head.value):  # a schwannoma is not just any mass
        noun = head.text.split()[-1]
        return [f for f in ranked if f.is_exact or (not f.missing and uses(f.row.group.name, noun))] or ranked
    return ranked


def best(found: list[Fit], exams: Collection[Exam] = (), is_sized: bool = False) -> list[Fit]:
    """The fits that tie for best. A row that the exams show, or measure, is the likelier."""
    ids = {exam.report_id for exam in exams}

    def score(fit: Fit) -> float:
        cells = [c for c in fit.row.mentioned if c.exam.report_id in ids]
        return fit.score + 2 * bool(cells) + 2.5 * (is_sized and any(c.size_mm for c in cells))

    top = max(map(score, found), default=0)
    return sorted((fit for fit in found if score(fit) > top - _TIE), key=score, reverse=True)


def rows_named(chart: Chart, words: str) -> list[Row]:
    """The rows that a few words stand for, such as "the RUL nodule" or "liver"."""
    subject = parse(words, chart.days).subject
    found = [fit for fit in fits(chart, subject) if subject.heads or not fit.missing] if subject else []
    return [fit.row for fit in (best(found) if subject.heads else found)]


def own_findings(row: Row) -> list[Finding]:
    """The row's findings, without plural ones such as "the nodules are stable" unless it has no other."""
    return [f for f in row.group.findings if not f.plural] or list(row.group.findings)


def row_words(row: Row) -> str:
    return " ".join(dict.fromkeys([row.group.name, *(f"{f.type} {f.text}" for f in row.group.findings)]))


def _is_a_metastasis(row: Row) -> bool:
    if (known := row.group.outcome) and known.diagnosis:
        return known.diagnosis.text.lower().startswith("metasta")
    return any("metastasis" in f.concepts[:1] and not f.uncertain for f in own_findings(row))


def _is_a_primary(row: Row) -> bool:
    """By its pathology or its reports' word, though they may describe only a thickening."""
    known = row.group.outcome
    is_called = any(affirms(f.naming, "primary") and not f.uncertain for f in own_findings(row))
    is_proven = known is not None and known.result == "malignant"
    return (is_called or is_proven) and row.group.organ != "node" and not _is_a_metastasis(row)


def _fit(chart: Chart, subject: Subject, row: Row, kind: int = 0) -> Fit | None:
    organ, head = row.group.organ, subject.head
    kind = kind or (nearness(head, organ, row.group.findings) if head else SAME)
    if not kind:
        return None
    words = row_words(row)
    where = _in_the_lung(subject, row, words) if organ == "lung" else _elsewhere(subject, row, words, kind)
    if where is None:
        return None
    score, unplaced = where
    others = [
        t.text for t in subject.heads if t is not head and nearness(t, organ, row.group.findings) < AKIN
    ]
    densities = {f.density for f in own_findings(row)}
    others += [t.text for t in subject.tags.of("density") if not _has_density(t, densities, head)]
    overruled = others if all(f.is_type_corrected for f in own_findings(row)) else ()
    asked = [*unplaced, *others]
    texts = [row.group.name, *(f"{f.type} {f.text}" for f in row.group.findings)]
    attributes = subject.text[: head.start].split() if head else ()  # "non-obstructing" is not "obstructing"
    unmet = {w for w in subject.words if w in attributes and not any(affirms(text, w) for text in texts)}
    if not head and not subject.sites:  # a word in passing does not name the row
        unmet |= {word for word in subject.words if not _is_called(row, word)}
    unmet |= {word for word in overruled if not uses(own_findings(row)[-1].type, word)}
    missing = tuple(word for word in asked if word in unmet or not uses(words, word))
    if not head and missing and len(missing) == len(asked) and score <= 0:
        return None
    score += 2 * kind - 2.5 * len(missing) + 0.7 * sum(uses(row.group.name, word) for word in asked)
    score += 2 * sum(uses(row.group.name, t.text) for t in subject.tags.of("density"))
    if head:
        score += 0.9 * uses(row.group.name, head.text) + 1.6 * _share(row, lambda f: _is_headed(head, f))
        if not is_vague(head.value):
            score += 2 * _share(row, lambda f: concept_in(organ, head) in f.concepts[:1])
    elif subject.stand_in == "one":
        score += 1.5 * row.is_lesion
    return Fit(row, kind, score + _described(chart, subject, row), missing)


def _is_called(row: Row, word: str) -> bool:
    return uses(row.group.name, word) or _share(row, lambda f: uses(f.text, word)) >= _OFTEN


def _has_density(asked: Tag, densities: set[str | None], head: Tag | None) -> bool:
    is_the_head = head is not None and head.text == asked.text and head.value != "nodule"
    return (
        is_the_head or asked.value in densities or (asked.value == "subsolid" and bool(densities & _SUBSOLID))
    )


def _is_headed(head: Tag, finding: Finding) -> bool:
    return family(head.value) in map(family, finding.concepts[:1])


def _share(row: Row, holds: Callable[[Finding], bool]) -> float:
    """The share of the row's reports in which it holds, so that one stray word counts for little."""
    return sum(any(map(holds, cell.findings)) for cell in row.mentioned) / len(row.mentioned)


def _in_the_lung(subject: Subject, row: Row, words: str) -> tuple[float, list[str]] | None:
    """How well its place fits, and the words that are left. None when it is in another place."""
    sites = [t.text for t in subject.sites if t.value != "segment"]
    if subject.is_elsewhere and not (sites and all(uses(row.group.name, site) for site in sites)):
        return None
    asked, placed = subject.place, [f.place for f in own_findings(row) if f.place.sites]
    # Averaged over the mentions, so that one stray word does not move it to another lobe.
    near = [max(_site_fit(a, site) for a in asked.sites for site in p.sites) for p in placed if asked.sites]
    if near and (max(near) <= -2 or sum(near) < -len(near)):
        return None
    traits = {trait for f in own_findings(row) for trait in f.traits}
    left = [*subject.words, *sites, *(t.text for t in subject.traits if t.value not in traits)]
    left = [
        word
        for word in dict.fromkeys(left)
        if not any(t.text == word and t.value in traits for t in subject.traits)
    ]
    if asked.sites and max(near, default=0) <= 0:
        left += [t.text for t in subject.tags.among("side", "level", "zone")][:1]
    segments, wanted = {part for f in own_findings(row) for part in f.place.segment}, set(asked.segment)
    score = sum(near) / max(len(near), 1) + 1.2 * subject.is_of_the_lung
    if wanted:
        score += 2 * len(wanted & segments) / len(wanted)
        if not wanted & segments and (segments or "lingular" in wanted or not asked.sites):
            left += [t.text for t in subject.tags.of("segment")][:1]
    elif "lingular" in segments and asked.sites and asked.sites[0].level:
        score -= 1
    return score, left


def _site_fit(asked: Site, site: Site) -> float:
    is_elsewhere = asked.level and site.level and asked.level != site.level
    if are_opposite(asked.side, site.side) or (is_elsewhere and asked.is_lobe and site.is_lobe):
        return -2
    is_its_side = asked.side is not None and site.side is not None
    side = (1 if asked.side == site.side else 0.3) if is_its_side else 0
    return side + (-1 if is_elsewhere else 1.5 if asked.level and site.level else 0)


def _elsewhere(subject: Subject, row: Row, words: str, kind: int) -> tuple[float, list[str]] | None:
    """A row of another organ may fit by its words: a "mediastinal mass" is often a node."""
    organ, own = row.group.organ, own_findings(row)
    parts = structure_tags(organ, subject.text, 0, len(subject.text))
    is_its_organ = subject.organ == organ
    if subject.organ and not is_its_organ:
        named = words if subject.head or subject.stand_in == "one" else row.group.name
        is_worded = bool(subject.sites) and all(uses(named, t.text) for t in subject.sites)
        is_only_implied = not subject.sites and kind == SAME and subject.organ not in ("device", "lung")
        if organ == "device" or not (is_worded or is_only_implied):
            return None
    near = kinship_of(innermost(t.value for t in parts), [s for f in own for s in f.place.structures])
    sides = {f.place.side for f in own} - {None}
    is_sided = any(t.kind == "side" and not _is_within(t, parts) for t in subject.tags)
    is_named = bool(parts) and all(uses(row.group.name, t.text) for t in parts)
    if (near < 0 and not is_named) or (
        is_sided and sides and all(are_opposite(subject.place.side, s) for s in sides)
    ):
        return None
    if any(
        uses(subject.text, a) and uses(row.group.name, b) and not uses(row.group.name, a)
        for a, b in _OPPOSITES
    ):
        return None
    placing = [t for t in subject.tags.among("level", "zone", "unit", "segment", "chest", "side") if t.text]
    placing = [t for t in placing if not (t.kind == "side" and sides) and not _is_within(t, subject.heads)]
    sites = [t for t in subject.sites if t.value != organ and not _is_within(t, subject.heads)]
    left = [t.text for t in (*placing, *sites) if not _is_within(t, parts)]
    left += [word for word in subject.words if not any(word in t.text.split() for t in parts)]
    left += [t.text for t in parts if near <= 0 and t.value.count("/") > (organ == "kidney")]
    score = 2 * is_its_organ + max(near, 0) + (is_sided and subject.place.side in sides)
    score -= 2 * (kinship_of(innermost(t.value for t in parts), read_structures(organ, row.group.name)) < 0)
    return score, list(dict.fromkeys(left))


def _is_within(one: Tag, others: Iterable[Tag]) -> bool:
    return any(other.start < one.end and one.start < other.end for other in others)


def _described(chart: Chart, subject: Subject, row: Row) -> float:
    """What the subject's picks, size and date add. People ask about what was followed, and seldom about
    an old granuloma."""
    sizes = [cell.size_mm for cell in row.mentioned if cell.size_mm]
    score = min(len(row.mentioned), 5) / 4 + 3 * (subject.size_mm in sizes)
    score += sum(uses(row_words(row), word) for word in subject.epithets)
    score += 3 * sum(is_picked(chart, row, pick) for pick in subject.picks)
    if any(f.density == "calcified" or f.concepts[:1] == ("granuloma",) for f in own_findings(row)):
        score -= 1
    if subject.picks & {"small", "shrank"} and sizes:
        score += 4 / (1 + max(sizes) / 5)
    if "large" in subject.picks or (subject.head and subject.head.value == "tumor"):
        score += min(max(sizes, default=0), 40) / 15
    if row.group.organ == subject.near_organ:
        score += 1.5 + 2.5 * (row.group.id in subject.near_ids)
    if subject.seen_in:
        score += 3 * any(subject.seen_in.holds(cell.exam.date) for cell in row.mentioned)
        score += subject.seen_in.holds(row.mentioned[0].exam.date)
    return score


def unmet_picks(chart: Chart, subject: Subject, row: Row) -> list[str]:
    """What the subject says of its finding, and the row does not bear out."""
    unmet = sorted(
        pick for pick in subject.picks & {"grew", "shrank", "resolved"} if not is_picked(chart, row, pick)
    )
    if subject.size_mm and all(abs(subject.size_mm - (cell.size_mm or 0)) > 1 for cell in row.mentioned):
        unmet.append(f"{subject.size_mm:g} mm")
    return unmet


def is_picked(chart: Chart, row: Row, pick: str) -> bool:
    if pick == "grew" and any(step.grew for step in growth(chart, row).steps):
        return True
    if pick in _CHANGES:
        return any(cell.change == _CHANGES[pick] for cell in row.mentioned)
    if pick == "solid-part":
        return any(map(solid_mm, row.mentioned))
    if pick in ("suspicious", "malignant", "benign", "avid"):
        said = wording(pick) if pick == "benign" else feature("suspicious" if pick == "malignant" else pick)
        return any(next(chart.find_in(said, cell), None) for cell in row.mentioned)
    return pick == "removed" and row.outcome in ("resected", "removed")


def is_harmless(row: Row) -> bool:
    """A cyst outside the lung, or what its name or its only report calls benign."""
    findings = row.group.findings
    is_a_cyst = row.group.organ != "lung" and all(f.concepts == ("cyst",) for f in findings)
    return (
        is_a_cyst or wording("benign").search(row.group.name if findings[1:] else row_words(row)) is not None
    )


def may_be_one(row: Row, other: Row) -> bool:
    """Whether nothing in their places or kinds tells two rows of an organ apart."""
    these, those = own_findings(row), own_findings(other)
    if all(are_opposite(a.place.side, b.place.side) for a in these for b in those):
        return False
    if kinship_of(*([s for f in own for s in f.place.structures] for own in (these, those))) < 0:
        return False
    kinds = [{family(f.concepts[0]) for f in own if f.concepts} for own in (these, those)]
    return any(continuity(a, b, False) or continuity(b, a, False) for a in kinds[0] for b in kinds[1])
