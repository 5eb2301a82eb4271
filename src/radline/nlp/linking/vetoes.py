"""Links that no weight can bring about, and the few that none can prevent.

The labelled cases hold too few look-alike lesions to teach these, and each would hide a lesion.
"""

from radline.domain.findings import Finding
from radline.nlp.linking.geometry import agreement, are_opposite, segments_differ
from radline.nlp.linking.groups import OpenGroup, behaves, families_of, is_focal
from radline.nlp.linking.mentions import CELL_DEPTH, Mention, Outline, Row
from radline.nlp.words.anatomy import is_a_disc, kinship_of
from radline.nlp.words.kinship import CLOSE_KIN, SAME_FAMILY, closeness, family, has_habit, is_vague
from radline.nlp.words.lexicon import word_list
from radline.nlp.words.profiles import whole_organ

SUBSOLID = frozenset({"ground-glass", "subsolid", "part-solid"})
_OUT_OF_SCALE = 5
_BARE_WORDS = 3
_MASS_MM = 30
"""What is called a mass in the lung is at least this large."""
_COURSES = ("stable", "worse", "better")


def is_vetoed(mention: Mention, row: Row, kinship: float) -> bool:
    """Given that their organs and sides agree."""
    finding = mention.finding
    if row.density == "calcified" and finding.density in SUBSOLID:
        return True
    if _is_the_organ_itself(mention) and row.latest.family != "enlargement":
        return True
    if _would_be_hidden(mention, row) or _says_too_little(mention, row):
        return True
    if row.cell[0].turn != mention.turn:
        if finding.change == "resolved":
            return not _names_it(mention, row, kinship)
        return (finding.change == "new" and _is_a_new_lesion(mention, row)) or _is_out_of_scale(mention, row)
    if (row.cell[0].finding.change == "resolved") != (finding.change == "resolved"):
        return True
    if all(_are_two_things(finding, said.finding, kinship) for said in row.cell[-CELL_DEPTH:]):
        return True
    return bool(finding.size_mm or finding.change) and any(
        _are_two_lesions(mention, said) for said in row.cell[-CELL_DEPTH:]
    )


def must_join(mention: Mention, row: Row) -> bool:
    """Where a row of its own would never be closed. A side has one pneumothorax, wherever its air lies."""
    other = row.latest
    if mention.family == other.family == "pneumothorax":
        return mention.side is not None and mention.side == row.side
    if _sums_up_metastases(mention) and "metastasis" in row.concepts and row.organ == mention.organ:
        return True
    if mention.organ != "device" or other.turn != mention.turn:
        return False
    # "Post drain" only announces the tube that the report goes on to describe.
    first = min(mention, other, key=lambda one: one.finding.span.start).finding
    is_bare = len(first.text.split()) <= _BARE_WORDS and not (
        first.place.side or first.change or first.plural
    )
    return is_bare and kinship_of(mention.outline.structures, row.structures) > 0


def _is_the_organ_itself(mention: Mention) -> bool:
    """A worksheet gives the uterus's size at every exam, and that is never its fibroid's."""
    size = mention.finding.measurement
    return mention.organ == "pelvis" and "normal-size" in mention.traits and bool(size and size.axes_mm[2:])


def _sums_up_metastases(mention: Mention) -> bool:
    """ "The liver mets are smaller" compares what is known, and brings in nothing."""
    finding = mention.finding
    is_bare = mention.is_of_several and not (finding.size_mm or mention.is_placed or finding.traits)
    return is_bare and finding.concepts[0] == "metastasis" and finding.change in _COURSES


def _names_it(mention: Mention, row: Row, kinship: float) -> bool:
    """Whether what has resolved can be this row. A consolidation that clears takes no nodule with it."""
    if row.organ != "lung" and _is_only_its_feature(mention, row):
        return False
    if row.is_focal and kinship < CLOSE_KIN and mention.finding.concepts[0] != "measurement":
        is_echoed = not row.concepts.isdisjoint(mention.finding.concepts)  # the row was once "an opacity"
        return is_echoed or (is_vague(mention.finding.concepts[0]) and not mention.rare.isdisjoint(row.rare))
    return bool(kinship) or not mention.rare.isdisjoint(row.rare)


def _is_only_its_feature(mention: Mention, row: Row) -> bool:
    """The edema around a tumor and the thrombus in an aneurysm can go, and leave it there."""
    if mention.is_focal or is_vague(mention.finding.concepts[0]):
        return False
    things = [
        said
        for said in row.cell[-CELL_DEPTH:]
        if (said.is_focal and (said.finding.size_mm or said is row.mentions[0]))
        or said.finding.concepts[0] in ("calculus", "aneurysm")
    ]
    gone = mention.families_in(row.organ)
    return (
        bool(things)
        and has_habit("descriptive", [mention.family])
        and not any(closeness(said.families_in(row.organ)[:1], gone, False) for said in things)
    )


def _would_be_hidden(mention: Mention, row: Row) -> bool:
    """As a metastasis would be in the row of an operation, or an effusion in that of a scar."""
    finding, host = mention.finding, row.latest.family
    if "cord compression" in (mention.family, host):
        return mention.family != host
    if is_vague(finding.concepts[0]) or finding.change == "resolved":
        return False
    return (mention.is_focal and host == "surgery") or (
        host == "scar" and has_habit("pleural", [family(finding.concepts[0])])
    )


def _says_too_little(mention: Mention, row: Row) -> bool:
    """With no place or size, "progression in the liver" and "the collection" revive no earlier tumor."""
    finding = mention.finding
    if mention.is_placed or finding.size_mm or row.organ == "lung" or not row.is_focal:
        return False
    is_silent = row.cell[0].turn != mention.turn
    if finding.concepts == ("measurement",):
        return finding.section == "impression" and (is_silent or row.cells == 1)
    if finding.concepts == ("uptake",):  # a bare "disease"
        return finding.section == "impression" and is_silent
    return is_silent and "collection" in finding.concepts and "metastasis" in row.concepts


def _is_out_of_scale(mention: Mention, row: Row) -> bool:
    """A 5 cm mass is not the 4 mm nodule, unless the report says that it grew or puts it in that lobe."""
    finding = mention.finding
    size = finding.size_mm or (_MASS_MM if finding.concepts[0] == "mass" else None)
    if not (size and row.size_mm and mention.is_focal and row.is_focal) or row.organ != "lung":
        return False
    is_tied = finding.change in ("worse", "better") or agreement(finding.place.sites, row.best_sites) > 1
    return not is_tied and max(size, row.size_mm) > _OUT_OF_SCALE * min(size, row.size_mm)


def _is_a_new_lesion(mention: Mention, row: Row) -> bool:
    is_known = mention.previous_mm or mention.opening == "the"  # "the mass has a new cavity"
    return "called-new" in mention.traits and mention.is_focal and row.is_focal and not is_known


def _are_two_things(one: Finding, other: Finding, kinship: float) -> bool:
    """Osteopenia is no part of a spondylosis, though swelling may be. Nor is an effusion part of a scar."""
    if one.section != other.section:
        return False
    if whole_organ(one.organ) == "lung" and _is_in_the_pleural_space(one) != _is_in_the_pleural_space(other):
        return True
    names = one.concepts[0], other.concepts[0]
    if set(names) == {"mass", "metastasis"} and one.place.sites and other.place.sites:
        return one.place.sites != other.place.sites
    kinds = [family(name) for name in names]
    if "bowel obstruction" in names and "nodule" in kinds:
        return True  # a tumor is not the obstruction that it causes
    is_a_look = any(is_vague(name) or name == "measurement" for name in names)
    may_describe = has_habit("descriptive", kinds) and {"operation", "calculus"}.isdisjoint(kinds)
    return not (kinship or is_a_look or may_describe)


def _is_in_the_pleural_space(finding: Finding) -> bool:
    return has_habit("sided", map(family, finding.concepts))


def _are_two_lesions(mention: Mention, said: Mention) -> bool:
    """A section gives a lesion one size and one course. A table of lesions may repeat them."""
    one, other = mention.finding, said.finding
    if one.section != other.section:
        return False
    if one.plural != other.plural:
        return "excepted" in (other if one.plural else one).traits
    if one.size_mm and other.size_mm:
        return (
            (one.size_mm != other.size_mm and not repeats_a_measure(one, other))
            or bool(one.image and other.image and one.image != other.image)
            or "another" in (one if one.span.start > other.span.start else other).traits
            or segments_differ(set(one.place.segment), set(other.place.segment))
        )
    are_lesions = mention.is_focal and said.is_focal and one.concepts[0] != other.concepts[0]
    return are_lesions and one.change != other.change and one.change in _COURSES and other.change in _COURSES


def repeats_a_measure(one: Finding, other: Finding) -> bool:
    """A node of "27 x 19 mm" is "19 mm" later in its report, and a nodule of "15 x 13 mm" is "14 mm"."""
    return other.size_mm in _other_measures(one) or one.size_mm in _other_measures(other)


def _other_measures(finding: Finding) -> set[float | None]:
    size = finding.measurement
    mean = size and (size.mean_mm or (round(sum(size.axes_mm[:2]) / 2, 1) if size.axes_mm[1:] else None))
    return {finding.short_axis_mm, mean if finding.organ == "lung" and mean else None} - {None}


def has_left_its_place(mention: Mention, row: Row, now: Outline, was: Outline) -> bool:
    """Given that the two places exclude each other. A lesion stays put, though a device may move."""
    if row.organ == "node" and now.structures and was.structures and _are_other_nodes(mention, row, now, was):
        return True
    if row.organ == "vessel" and _are_other_vessels(mention, now, was):
        return True
    if row.organ == "bone" and all(map(is_a_disc, (*now.structures, *was.structures))):
        return True
    if row.organ == "device":
        return _are_other_devices(now, was)
    is_one_lesion = mention.is_focal and row.is_focal and not (mention.finding.plural or row.is_many)
    if not is_one_lesion or (mention.previous_mm or -1) == row.size_mm:
        return False
    is_exact = len(now.structures) == len(was.structures) == 1
    is_exact = is_exact and (bool(mention.finding.size_mm) or row.organ == "node")
    return is_exact or not now.structures


def _are_other_nodes(mention: Mention, row: Row, now: Outline, was: Outline) -> bool:
    """Writers confuse neighbouring stations, but not in one list, and not the neck with the abdomen."""
    is_one_list = row.latest.turn == mention.turn and row.latest.finding.span == mention.finding.span
    return is_one_list or (
        _trunks(now).isdisjoint(_trunks(was)) and (mention.previous_mm or -1) != row.size_mm
    )


def _are_other_vessels(mention: Mention, now: Outline, was: Outline) -> bool:
    """A clot or a dissection may run on into the next vessel, and atherosclerosis is one row for them all."""
    these, those = _trunks(now), _trunks(was)
    if not (these and those) or these & those or mention.family == "atherosclerosis":
        return False
    runs = word_list("kinship")["vessels"]["runs"] if mention.family != "enlargement" else ()
    return not any(these.intersection(run) and those.intersection(run) for run in runs)


def _are_other_devices(now: Outline, was: Outline) -> bool:
    """A PICC is never a feeding tube, though writers confuse some kinds."""
    these, those = _trunks(now), _trunks(was)
    alike = word_list("kinship")["devices"]["alike"]
    return bool(these and those and these.isdisjoint(those)) and not any(
        these.intersection(kinds) and those.intersection(kinds) for kinds in alike
    )


def _trunks(outline: Outline) -> set[str]:
    """The first step below the organ: "aortic", or "mediastinal"."""
    return {path.split("/")[1] for path in outline.structures}


def may_resolve_too(mention: Mention, row: Row) -> bool:
    """Whether "the ground-glass nodules have resolved" can speak of this row as well as of its best."""
    finding = mention.finding
    if closeness(row.outline.families, mention.outline.families, row.organ == "lung") < SAME_FAMILY:
        return False
    if not row.is_focal:
        return True
    densities = {finding.density, row.density}
    is_alike = finding.density is None or len(densities) == 1 or densities <= SUBSOLID
    return is_alike and agreement(finding.place.sites, row.best_sites) >= 0


def is_ruled_out(finding: Finding, group: OpenGroup) -> bool:
    """Whether organ, side, kind or place speaks plainly against a link that a model made."""
    if whole_organ(finding.organ) != group.organ or are_opposite(finding.place.side, group.side):
        return True
    is_lung = group.organ == "lung"
    kinship = closeness(tuple(group.families.items()), tuple(families_of(finding).items()), is_lung)
    if is_lung:
        is_diffuse = "diffuse" in (*finding.traits, *group.traits) or finding.place.side == "both"
        is_anywhere = behaves("widespread", finding) or (
            is_diffuse and not (group.is_focal or is_focal(finding))
        )
        return not kinship or (agreement(finding.place.sites, group.best_sites) < 0 and not is_anywhere)
    if kinship_of(finding.place.structures, group.structures) < 0 and not behaves("diffuse", finding):
        return True
    # Outside the lung, reports rename what they go on measuring, and the impression gives its diagnosis.
    is_renamed = (finding.size_mm and group.size_mm) or finding.section == "impression"
    return not kinship and not is_renamed
