"""The features that speak for or against a mention's continuing a row.

A feature is a name. benchmarks/fit_linker.py gives each its weights, so run it after any change here.
"""

from bisect import bisect
from functools import lru_cache

from radline.domain.findings import Site
from radline.nlp.linking.geometry import SAME_LOBE, agreement, are_opposite, segments_differ
from radline.nlp.linking.mentions import (
    CELL_DEPTH,
    PLACELESS,
    STATED,
    Mention,
    Row,
    Sites,
    can_be_in,
    said_side,
)
from radline.nlp.linking.model import Choice, Joining
from radline.nlp.linking.vetoes import SUBSOLID, has_left_its_place, is_vetoed, repeats_a_measure
from radline.nlp.words.anatomy import SAME_STRUCTURE, kinship_of
from radline.nlp.words.kinship import CLOSE_KIN, SAME_FAMILY, Families, closeness, has_habit, is_vague

EARLIER, RESTATED, BESIDE = "earlier report", "earlier section", "same section"
_KINSHIPS = (
    (0.01, 1, CLOSE_KIN, SAME_FAMILY),
    ("another kind", "distant kind", "related kind", "close kind", "same kind"),
)
_RATIOS = (0.3, 0.6, 0.85, 1.18, 1.7, 3.3), (
    "far smaller", "much smaller", "smaller", "similar size", "larger", "much larger", "far larger"
)  # fmt: skip
_SIZES = (6, 10, 30), ("tiny", "small", "sizeable", "large")
_IMAGES = (9, 17), ("nearby image", "image fairly near", "distant image")


def band(value: float, bands: tuple[tuple[float, ...], tuple[str, ...]]) -> str:
    return bands[1][bisect(bands[0], value)]


def organ_of(mention: Mention, row: Row) -> str:
    """That of the two together: the better known, and of equals the row's."""
    return mention.organ if mention.certainty > row.certainty else row.organ


def opening(mention: Mention) -> Choice:
    """The choice of a new row. Its features are those of the mention alone."""
    finding = mention.finding
    features = [
        "bias",
        f"called {finding.change or 'nothing'}",
        f"organ {mention.organ}",
        f"family {mention.family}",
        "in the findings" if finding.section == "findings" else "in the impression",
        f"opens with {mention.opening}",
        *[f"trait {trait}" for trait in mention.traits],
        *mention.common,
    ]
    for feature, holds in (
        ("measured", finding.size_mm),
        ("gives a previous size", mention.previous_mm),
        ("placed", mention.is_placed),
        ("organ guessed", mention.certainty != STATED),
        ("placeless", mention.certainty == PLACELESS),
        ("needs a row", finding.needs_row),
        ("uncertain", finding.uncertain),
        ("several", finding.plural),
        ("counted", finding.count),
        ("in the first report", not mention.turn),
        ("one of several such", mention.peers > 1),
    ):
        if holds:
            features.append(feature)
    region = "new, lung" if mention.organ == "lung" else "new, elsewhere"
    return Choice(("new", region, "new, focal" if mention.is_focal else "new, diffuse"), features)


def joining(mention: Mention, row: Row) -> Choice | None:
    """The choice of this row; None where it is vetoed, or next to nothing speaks for it."""
    if row.side and are_opposite(mention.side, row.side):
        return None
    organ, now, was = row.organ, mention.outline, row.outline
    is_hinted = row.size_mm is not None and _sizes_hint(mention, row.size_mm)
    is_hinted = is_hinted or not mention.rare.isdisjoint(row.rare)
    if mention.organ != organ:
        organ = organ_of(mention, row)
        if not (is_hinted or _may_move(mention, row, organ)):
            return None
        now, was = mention.outline_in(organ), was if organ == row.organ else row.latest.outline_in(organ)
    is_lung = organ == "lung"
    kinship, kind = _kind(was.families, now.families, is_lung)
    if is_lung and not (kinship or is_hinted or row.cell[0].turn == mention.turn):
        return None
    nearness, place = (
        _place_in_lung(now.sites, was.sites) if is_lung else _place_in_tree(now.structures, was.structures)
    )
    if (nearness < 0 and not kinship) or (is_lung and not is_hinted and _is_far(mention, kinship, nearness)):
        return None
    if is_vetoed(mention, row, kinship) or (nearness < 0 and has_left_its_place(mention, row, now, was)):
        return None
    features = [*kind, *place, "bias"]
    _side(mention, row, kind[0], nearness, features)
    _words(mention, row, features)
    _name(mention, row, features)
    _position(mention, row, features)
    _look(mention, row, features)
    _size(mention, row, kind[0], features)
    when = _when(mention, row, kind[0], features)
    shape = "device" if organ == "device" else "focal" if mention.is_focal or row.is_focal else "diffuse"
    setting = Joining("join", "lung" if is_lung else "elsewhere", shape, when)
    if mention.organ == row.organ:
        return Choice(setting, features)
    return Choice((*setting, "another organ"), features + _move(mention, row, organ))


def _sizes_hint(mention: Mention, before: float) -> bool:
    """Whether the sizes make a row worth comparing, whatever it was called."""
    now = mention.finding.size_mm
    if mention.previous_mm or before in mention.figures:
        return True
    return now is not None and (now == before or mention.finding.change is not None)


def _may_move(mention: Mention, row: Row, organ: str) -> bool:
    """Whether the two would be akin in that organ, and the one that has to move there can."""
    guess, earlier = (
        (mention, row.outline.families) if organ == row.organ else (row.latest, row.latest.families_in(organ))
    )
    return bool(_kind(earlier, mention.families_in(organ), organ == "lung")[0]) and can_be_in(
        guess.finding, organ
    )


def _is_far(mention: Mention, kinship: float, nearness: float) -> bool:
    """In the lung, another kind needs the same place, and only what spreads can be in another lobe."""
    if not kinship:
        return nearness <= 1
    return nearness < 0 and not (
        mention.side == "both" or has_habit("widespread", (mention.family,)) or "diffuse" in mention.traits
    )


def _when(mention: Mention, row: Row, kind: str, features: list[str]) -> str:
    """Where the row was last spoken of, which decides what else there is to compare."""
    last = row.cell[-1]
    if last.turn != mention.turn:
        _course(mention, row, kind, features)
        return EARLIER
    _same_report(mention, row, features)
    if last.finding.section != mention.finding.section:
        return RESTATED
    _same_section(mention, last, kind, features)
    return BESIDE


def _move(mention: Mention, row: Row, organ: str) -> list[str]:
    guess, whose = (mention, "the mention moves") if organ == row.organ else (row.latest, "the row moves")
    features = [whose, f"guessed {guess.organ}", f"moves to {organ}"]
    if guess.certainty == PLACELESS:
        features.append("placeless")
    if not can_be_in(guess.finding, organ):
        features.append("unlike that organ")
    return features


def _side(mention: Mention, row: Row, kind: str, nearness: float, features: list[str]) -> None:
    side = "one" if mention.side in ("left", "right") else mention.side or "none"
    near = "apart" if nearness < 0 else "near" if nearness > 1 else "anywhere"
    features += [f"side {side}, was {row.sides}", f"{kind}, {near}"]
    if nearness < 0 or side == "both" or "both" in row.sides:
        features.append(f"{mention.family} {'apart' if nearness < 0 else 'on both sides'}")
    said = None if row.side and mention.side else said_side(mention.side, mention.common)
    if said and are_opposite(said, said_side(row.side, row.common)):
        features.append("names the other side")


@lru_cache(maxsize=8192)
def _kind(earlier: Families, later: Families, is_lung: bool) -> tuple[float, tuple[str, ...]]:
    """The degree of kinship is the first feature."""
    kinship = closeness(earlier, later, is_lung)
    was, now, degree = earlier[0][0], later[0][0], band(kinship, _KINSHIPS)
    if was == now:
        return kinship, (degree, "same main kind", f"both {now}")
    features = (degree, f"{was} becomes {now}", f"was {was}", f"becomes {now}")
    return kinship, (*features, "some kinship") if kinship else features


@lru_cache(maxsize=20_000)
def _place_in_lung(these: Sites, those: Sites) -> tuple[float, tuple[str, ...]]:
    now, was = ([Site(side=a, level=b, is_lobe=c) for a, b, c in sites] for sites in (these, those))
    nearness = agreement(now, was)
    degree = band(
        nearness,
        (
            (0, 1, 1.3, SAME_LOBE),
            ("another lobe", "no common place", "same side", "same region", "same lobe"),
        ),
    )
    now_level, was_level = (
        "lobe" if any(s.is_lobe for s in sites) else "zone" if any(s.level for s in sites) else "no level"
        for sites in (now, was)
    )
    return nearness, (degree, f"{degree}: {now_level}, was {was_level}", *_extent(these, those))


@lru_cache(maxsize=20_000)
def _place_in_tree(these: tuple[str, ...], those: tuple[str, ...]) -> tuple[float, tuple[str, ...]]:
    if not (these and those):
        return 0, ("structure first named" if these else "structure unsaid" if those else "no structure",)
    nearness, organ = kinship_of(these, those), those[0].partition("/")[0]
    if nearness >= 0:
        degree = "same structure" if nearness >= SAME_STRUCTURE else "same region"
        return nearness, (degree, f"same part of {organ}", *_extent(these, those))
    are_near = not {path.split("/")[1] for path in these}.isdisjoint(path.split("/")[1] for path in those)
    degree = "neighbouring structure" if are_near else "far structure"
    return nearness, ("another structure", degree, f"another part of {organ}", *_extent(these, those))


def _extent(these: tuple[object, ...], those: tuple[object, ...]) -> tuple[str, ...]:
    if len(these) < 2 and len(those) < 2:
        return ()
    return (
        "same places"
        if set(these) == set(those)
        else "more places"
        if len(these) > len(those)
        else "other places",
    )


def _words(mention: Mention, row: Row, features: list[str]) -> None:
    features += mention.common & row.common
    if shared := len(mention.rare & row.rare):
        features.append("a rare word in common")
        if shared > 1:
            features.append("rare words in common")
        if 2 * shared >= len(mention.rare):
            features.append("most rare words in common")
    elif mention.rare and row.rare:
        features.append("other rare words")


def _name(mention: Mention, row: Row, features: list[str]) -> None:
    finding, concept, was = mention.finding, mention.finding.concepts[0], row.latest.finding.concepts[0]
    if concept == was:
        features.append("same concept")
    else:
        features.append(f"{was} renamed {concept}")
        if is_vague(concept):
            features.append("vague now")
        if is_vague(was):
            features.append("vague before")
    if not row.concepts.isdisjoint(finding.concepts):
        features.append("a concept in common")
    elif row.is_focal:
        features.append(f"now called {concept}")
    if finding.type in row.types:
        features.append("same type")
    if finding.plural and row.is_many:
        features.append("several, of many")
    elif finding.plural:
        features.append("many, of one" if "many" in mention.traits else "several, of one")
    elif row.is_many:
        features.append("one, of many")


def _position(mention: Mention, row: Row, features: list[str]) -> None:
    finding = mention.finding
    if finding.place.segment and row.segment:
        segment = set(finding.place.segment)
        if segments_differ(segment, row.segment):
            features.append("another segment")
        elif shared := segment & row.segment:
            features.append("both basal" if shared == {"basal"} else "same segment")
    if mention.numbers and row.numbers:
        features.append("same number" if mention.numbers == row.numbers else "another number")
    if finding.image and row.image:
        features.append(band(abs(finding.image - row.image), _IMAGES))


def _look(mention: Mention, row: Row, features: list[str]) -> None:
    now, was = mention.finding.density, row.density
    if now and was:
        features.append(
            "same density" if now == was else "both subsolid" if {now, was} <= SUBSOLID else "another density"
        )
    if now or was:
        features.append(f"density {now or 'unsaid'}, was {was or 'unsaid'}")
    features += [f"{'also' if trait in row.traits else 'now'} {trait}" for trait in mention.traits]


def _size(mention: Mention, row: Row, kind: str, features: list[str]) -> None:
    finding, before, stated = mention.finding, row.size_mm, mention.previous_mm
    now, is_later = finding.size_mm, row.cell[0].turn != mention.turn
    if now and before and not is_later and repeats_a_measure(finding, row.latest.finding):
        before = now
    if not before:
        if now:
            features.append("previous size, never measured" if stated else "first measured")
    elif stated and is_later:
        features += _previous_size(stated, before, row.sizes)
    elif before in mention.figures and is_later:
        features += ["previous size matches", "previous size is implied"]
    elif now:
        ratio = "similar size" if abs(now - before) <= 1 else band(now / before, _RATIOS)
        features += [ratio, f"{ratio}, called {finding.change or 'nothing'}", f"both measured, {kind}"]
        if now == before:
            features.append("same size")
        elif ratio != "similar size":
            trend = "worse" if now > before else "better"
            features.append("size follows the trend" if finding.change == trend else "another size")
    else:
        size = band(before, _SIZES)
        features.append(f"unmeasured, was {size}")
        if finding.concepts[0] in ("mass", "tumor", "metastasis"):
            features.append(f"{finding.concepts[0]}, was {size}")


def _previous_size(stated: float, last: float, earlier: set[float]) -> list[str]:
    if stated == last or stated in earlier:
        return [
            "previous size matches",
            f"previous size is {'the last' if stated == last else 'an earlier one'}",
        ]
    if abs(stated - last) <= max(1, 0.1 * last):
        return ["previous size is near"]
    return (
        ["previous size differs"]
        if 0.6 < stated / last < 1.7
        else ["previous size differs", "previous size is far off"]
    )


def _course(mention: Mention, row: Row, kind: str, features: list[str]) -> None:
    change = mention.finding.change or "nothing"
    features.append(f"called {change}")
    if change not in ("nothing", "new"):
        features.append(f"compared, {kind}")
    if "called-new" in mention.traits:
        features.append("called new outright")
    if row.is_resolved:
        features += ["it had resolved", f"called {change} after resolving"]
        if has_habit("recurring", (mention.family,)):
            features.append("it comes and goes")
    features.append(
        band(
            mention.turn - row.cell[0].turn,
            ((2, 3), ("in the last report", "missed one report", "missed reports")),
        )
    )
    if mention.report.exam in row.exams:
        features.append("seen on such an exam")
    if row.cells > 1:
        features.append("followed before")
    if len(row.cell) > 1:
        features.append("was restated")
    if mention.finding.section != "findings":
        features.append("only in the impression")
    if mention.peers > 1 and mention.peers == row.latest.peers:
        features.append("same order" if mention.rank == row.latest.rank else "another order")


def _same_report(mention: Mention, row: Row, features: list[str]) -> None:
    finding, cell = mention.finding, [said.finding for said in row.cell[-CELL_DEPTH:]]
    changes = {other.change for other in cell} - {None}
    if finding.change and changes:
        features.append("same trend" if finding.change in changes else "another trend")
    elif finding.change or changes:
        features.append(f"adds {finding.change}" if finding.change else "trend unsaid")
    if finding.change == "new" and row.cells > 1:
        features.append("called new, but old")
    elif finding.change not in (None, "new") and row.cells == 1:
        features.append("compared, but first seen")
    if finding.size_mm and any(other.size_mm for other in cell):
        features.append("measured again")
    if cell[0].section != cell[-1].section == finding.section:
        features.append("restated twice")


def _same_section(mention: Mention, other: Mention, kind: str, features: list[str]) -> None:
    first, second = sorted((mention, other), key=lambda one: one.finding.span.start)
    end, start = first.finding.span.end, second.finding.span.start
    if start < end:
        gap = "same words"
    elif start - end > 80:
        gap = "far off"
    else:
        between = mention.report.text[end:start]
        gap = (
            "next line"
            if "\n" in between
            else "same sentence"
            if "." not in between
            else "next sentence"
            if len(between) <= 6
            else "close by"
        )
    features += [gap, f"{gap}, {kind}", f"then {second.opening}"]
    if second.is_placed:
        features.append("placed again")
