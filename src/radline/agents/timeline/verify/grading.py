"""Makes a finding of what a leading model claims, and grades each value against the rules' reading."""

from collections.abc import Sequence

from radline.agents.timeline.verify.evidence import Evidence, UnsupportedError
from radline.agents.timeline.verify.grades import absent_by_the_rules, graded
from radline.agents.timeline.verify.kinds import (
    CANCERS,
    are_kin,
    are_two_things,
    concepts_named,
    names_a_cancer,
    uncapitalised,
)
from radline.domain.findings import Change, Claim, Finding, Grade, Measurement, Place, Side, Site
from radline.domain.reports import Span
from radline.nlp.kinds import density_of
from radline.nlp.layout.sections import STATES_FINDINGS
from radline.nlp.linking.geometry import agreement, are_opposite
from radline.nlp.measurements import read_measurement
from radline.nlp.phrases import place_in
from radline.nlp.places import on_side, place_words, read_place
from radline.nlp.syntax.negated_trends import settle_negated_trends
from radline.nlp.text.numbers import possible_lengths
from radline.nlp.text.quantities import is_range, lengths_mm
from radline.nlp.text.tags import Tags, tag
from radline.nlp.trends import read_change
from radline.nlp.words.anatomy import has_sides, kinship_of
from radline.nlp.words.lexicon import concepts
from radline.nlp.words.profiles import CHEST, profiles, whole_organ

_OTHER_SIZES = {"previous": "previous_mm", "short axis": "short_mm", "solid part": "solid_mm"}
_LONGEST_TYPE = 80


def _mm(size: float | None) -> str | None:
    return None if size is None else f"{size:g} mm"


class Grader:
    """A value that its words contradict is listed in `faults`, and the rules' takes its place."""

    def __init__(
        self, evidence: Evidence, claim: Claim, span: Span, ours: Finding | None, rivals: Sequence[Claim]
    ) -> None:
        """`ours` is the rules' finding in the same words, and `rivals` are the other claims to it."""
        self._evidence, self._claim, self._span, self._ours, self._rivals = (
            evidence,
            claim,
            span,
            ours,
            rivals,
        )
        self._context = evidence.sides_of(claim.organ)
        self._grades: list[Grade] = []
        self.faults: list[str] = []

    def finding(self, method: str) -> Finding:
        claim, span, evidence = self._claim, self._span, self._evidence
        organ, is_guessed = self._organ()
        kind, names = self._kind(organ)
        is_of_several = claim.several and not any(remark.says == "merged" for remark in claim.remarks)
        place, measurement = self._place(organ), self._measurement(is_of_several)
        change, remarks = self._change(measurement), self._remarks()
        if "possible" in remarks or (self._ours and self._ours.uncertain):
            hedge = "possible" if self._ours and self._ours.uncertain else None
            stated = "possible" if "possible" in remarks else "certain"
            self._grades.append(graded("certainty", stated, hedge, remarks.get("possible")))
        section = evidence.section_at(span)
        if section not in STATES_FINDINGS:
            self._grades.append(absent_by_the_rules("history, advice or boilerplate"))
        described = self._ours if self._ours and not self._rivals_fit_better(names) else None
        traits = {*(described.traits if described else ())} - {"relative"}
        if change == "resolved" and tag(evidence.text, span.start, span.end).has("trait", "resected"):
            traits.add("resected")
        return Finding(
            report_id=evidence.report.report_id,
            text=evidence.text[span.start : span.end],
            evidence=(span,),
            type=kind,
            size_mm=measurement.largest_mm if measurement else None,
            change=change,
            uncertain="possible" in remarks,
            method=method,
            section=section if section in STATES_FINDINGS else "findings",
            organ=self._part_of_the_chest(names) if organ == "lung" else organ,
            is_organ_guessed=is_guessed,
            concepts=names,
            place=place,
            measurement=measurement,
            density=density_of(tag(kind)) or (described.density if described else None),
            traits=tuple(sorted(traits)),
            series=described.series if described else None,
            image=described.image if described else None,
            plural=is_of_several,
            count=described.count if described and is_of_several else None,
            grades=tuple(self._grades),
            is_merged="merged" in remarks,
            is_out_of_view="not imaged" in remarks,
            side_correction=remarks.get("side corrected"),
        )

    def _rivals_fit_better(self, names: Sequence[str]) -> bool:
        """The rules may take a nodule and the scar beside it for one finding, which is then not the scar."""
        return bool(self._ours and self._rivals and not are_kin(names, self._ours.concepts[:1]))

    def _words(self, words: str, what: str) -> Span:
        if (found := self._evidence.locate(words, self._span)) is None:
            raise UnsupportedError(f"the words given for its {what} are not in the report")
        return found

    def _organ(self) -> tuple[str, bool]:
        """The finding's organ, and whether that is a guess which an earlier row may overrule."""
        ours = whole_organ(self._ours.organ) if self._ours else None
        stated = ours if self._ours and not self._ours.is_organ_guessed else None
        if self._claim.organ not in profiles():
            return ours or "lung", stated is None
        is_taken = any(rival.organ == stated for rival in self._rivals) and stated != self._claim.organ
        self._grades.append(graded("organ", self._claim.organ, None if is_taken else stated, None))
        return self._claim.organ, stated != self._claim.organ

    def _kind(self, organ: str) -> tuple[str, tuple[str, ...]]:
        kind, text = uncapitalised(" ".join(self._claim.type.split()))[:_LONGEST_TYPE], self._evidence.text
        names = concepts_named(kind, organ)
        ours = self._ours if self._ours and whole_organ(self._ours.organ) == organ else None
        tags = tag(kind)
        if tags.has("size") or are_opposite(read_place(tags).side, self._claim.side):
            self.faults.append("its type holds a size or another side")
            kind = ""
        elif set(names) & set(CANCERS) and not self._names_a_cancer():
            self.faults.append("the report names no cancer")
            kind, names = "", ()
        if ours and not (kind and names):
            return kind or ours.type, ours.concepts
        names = names or concepts_named(text[self._span.start : self._span.end], organ)
        names = names or ("lesion" if self._claim.size_mm else kind.lower() or "finding",)
        if ours is None or self._rivals_fit_better(names):
            self._grades.append(graded("type", kind, None, None))
        elif are_kin(names, ours.concepts):
            self._grades.append(graded("type", kind, kind, None))
            names = ours.concepts if are_kin(names[:1], ours.concepts[:1]) else names
        else:
            rival = ours.type if are_two_things(names, ours.concepts, organ) else None
            self._grades.append(graded("type", kind, rival, None))
        return kind or names[0], names

    def _names_a_cancer(self) -> bool:
        return names_a_cancer(self._evidence.text) or bool(self._evidence.quotes.find(self._claim.type))

    def _part_of_the_chest(self, names: Sequence[str]) -> str:
        if self._ours and self._ours.organ in CHEST and are_kin(names, self._ours.concepts):
            return self._ours.organ
        concept = concepts().get(names[0])
        return concept.organ if concept and concept.organ in CHEST else "lung"

    def _place(self, organ: str) -> Place:
        claim = self._claim
        ours = self._ours.place if self._ours and whole_organ(self._ours.organ) == organ else Place()
        place = place_in(organ, claim.place) if claim.place else Place()
        side = claim.side or place.side
        words = self._evidence.locate(claim.place_words, self._span)
        if words is None:
            self.faults.append("the words given for its place are not in the report")
        if organ != "lung" and not has_sides(organ, place.structures or ours.structures):
            side = None
        elif side and not self._bears(side, ours.side, words):
            return Place() if are_opposite(side, ours.side) and self._rivals else ours
        if _is_exact(place):
            theirs = on_side(place, side) if side in ("left", "right") else place
            rival = ours if _is_exact(ours) and not (self._rivals or are_opposite(side, ours.side)) else None
            agree = (
                agreement(theirs.sites, ours.sites) >= 0
                and kinship_of(theirs.structures, ours.structures) >= 0
            )
            self._grades.append(graded("place", claim.place, rival and place_words(rival), words, agree))
        elif not (self._rivals or are_opposite(side, ours.side)):
            place = ours
        if side in ("left", "right"):
            return on_side(place, side)
        if side == "both" and place.side != "both":
            return place.model_copy(update={"sites": (Site(side="both"),)})
        return place

    def _bears(self, side: Side, ours: Side | None, words: Span | None) -> bool:
        """A side that its sentence lacks must be the only one around. Without it, its row still has one."""
        evidence = self._evidence
        stated = evidence.sides(self._span) or evidence.sides(evidence.sentences(self._span))
        if words and evidence.section_at(words) == "addendum":
            stated |= evidence.sides(words)
        is_named = side in stated or "both" in stated or (side == "both" and len(stated) != 1)
        if self._ours and are_opposite(side, ours) and not any(rival.side == ours for rival in self._rivals):
            is_its_own = (
                evidence.sides(self._ours.span) == {ours} and self._ours.size_mm == self._claim.size_mm
            )
            is_named &= not is_its_own or bool(words and evidence.section_at(words) == "addendum")
        if not (is_named or side == ours or (not stated and self._context == {side})):
            if stated and side != "both":
                self.faults.append(
                    f"its side is not {side}: the words say {' and '.join(sorted(stated - {side}))}"
                )
            return False
        is_taken = any(rival.side == ours for rival in self._rivals) and side != ours
        rival = ours if ours == side or (are_opposite(side, ours) and not is_taken) else None
        self._grades.append(graded("side", side, rival, words))
        return True

    def _measurement(self, is_of_several: bool) -> Measurement | None:
        claim, ours = self._claim, self._ours
        known = ours.measurement if ours else None
        ours_mm = ours.size_mm if ours else None
        if ours_mm != claim.size_mm and any(rival.size_mm == ours_mm for rival in self._rivals):
            known, ours_mm = None, None
        try:
            words = self._size_words(claim.size_mm, claim.size_words, known) if claim.size_mm else None
        except UnsupportedError as error:
            self.faults.append(str(error))
            return known
        if claim.size_mm or ours_mm:
            self._grades.append(graded("size", _mm(claim.size_mm or None), _mm(ours_mm), words))
        measurement = known if known and ours_mm == claim.size_mm else self._axes(words, is_of_several)
        if measurement.is_bound and self._ours and self._ours.plural and not is_of_several:
            measurement = measurement.model_copy(update={"is_bound": False})  # the size is one lesion's own
        for size in claim.other_sizes:
            try:
                self._size_words(size.mm, size.words, known)
                measurement = measurement.model_copy(update={_OTHER_SIZES[size.of]: size.mm})
            except UnsupportedError as error:
                self.faults.append(str(error))
        return measurement if measurement.lengths_mm or measurement.volume_mm3 else None

    def _size_words(self, size_mm: float, words: str, known: Measurement | None) -> Span:
        evidence, span = self._evidence, self._words(words, "size")
        if round(size_mm, 2) not in possible_lengths(evidence.text, span, evidence.sentences(span)):
            raise UnsupportedError(f"its words do not give {_mm(size_mm)}")
        if not evidence.speaks_of(span, self._span) and not (known and size_mm in known.lengths_mm):
            raise UnsupportedError(f"{_mm(size_mm)} stands outside the sentences that were quoted")
        return span

    def _axes(self, words: Span | None, is_of_several: bool) -> Measurement:
        """The model gives the largest dimension, and the same figure of the report gives the rest."""
        size = self._claim.size_mm
        if not (size and words):
            return Measurement()
        tags = tag(self._evidence.text, words.start, words.end)
        figures = (t.value for t in tags.of("size"))
        axes = next(
            (lengths_mm(v) for v in figures if not is_range(v) and max(lengths_mm(v)) == size), [size]
        )
        return Measurement(
            axes_mm=tuple(axes), is_bound=is_of_several or (words != self._span and tags.has("bound"))
        )

    def _change(self, measurement: Measurement | None) -> Change | None:
        theirs, ours = self._claim.change, self._ours.change if self._ours else None
        if not self._ours or (ours != theirs and any(rival.change == ours for rival in self._rivals)):
            ours = theirs and (self._change_in_the_quote() or ours)
        try:
            words = self._words(self._claim.change_words, "trend") if theirs else None
        except UnsupportedError as error:
            self.faults.append(str(error))
            return ours
        # Writers differ on whether "persists" is a trend, and leaving out a "stable" hides nothing.
        if theirs or ours not in (None, "stable"):
            is_there = theirs == "resolved" and (self._ours or measurement)
            self._grades.append(graded("trend", theirs, ours or ("still there" if is_there else None), words))
        return theirs

    def _change_in_the_quote(self) -> Change | None:
        text, around = self._evidence.text, self._evidence.sentences(self._span)
        sentences = settle_negated_trends(tag(text, around.start, around.end))
        tags = Tags(t for t in sentences if t.start < self._span.end and self._span.start < t.end)
        return read_change(tags, read_measurement(text, tags, self._claim.several), self._claim.organ)

    def _remarks(self) -> dict[str, Span]:
        found: dict[str, Span] = {}
        for remark in self._claim.remarks:
            try:
                words = self._words(remark.words, f'remark "{remark.says}"')
                if remark.says == "side corrected" and not self._evidence.sides(
                    self._evidence.sentences(words)
                ):
                    raise UnsupportedError("the words given for its corrected side name no side")
                found[remark.says] = words
            except UnsupportedError as error:
                self.faults.append(str(error))
        return found


def _is_exact(place: Place) -> bool:
    return bool(place.structures) or any(site.level for site in place.sites)
