"""Names a group by type and place, with no more detail than tells it from the others."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from radline.domain.findings import Finding, Link, Site
from radline.domain.timelines import Member
from radline.nlp.linking.groups import OpenGroup, is_focal
from radline.nlp.text.tags import tag
from radline.nlp.words.anatomy import is_a_disc, is_paired, noun_of, ribs
from radline.nlp.words.kinship import family, has_habit, is_vague
from radline.nlp.words.lexicon import concepts, kinds_of
from radline.nlp.words.patterns import one_of, whole_words

_IN_MANY_ORGANS = re.compile(r"\w+ pole|interpolar|(upper|lower) (outer|inner)")
_PATTERN = re.compile(
    rf"\b(?:(?P<grade>{one_of('fibrosis', 'grade')})\s)?(?P<name>{one_of('fibrosis', 'pattern')})\b", re.I
)
_AGAINST_A_PATTERN = whole_words("fibrosis", "against")
_PLURALS = {"metastasis": "metastases", "mass": "masses", "focus": "foci", "abscess": "abscesses"}
_MOST_LEVELS = 3
_LESS_TELLING = ("tumor", "nodular opacity", "calcification", "infection")


def name_groups(groups: Sequence[OpenGroup]) -> list[str]:
    plain = [name_group(group) for group in groups]
    counts = Counter(plain)
    return numbered(
        [
            name if counts[name] == 1 else _detailed(group, name)
            for group, name in zip(groups, plain, strict=True)
        ]
    )


def numbered(names: list[str]) -> list[str]:
    totals, seen = Counter(names), Counter[str]()
    result = []
    for name in names:
        seen[name] += 1
        result.append(f"{name} ({seen[name]})" if totals[name] > 1 else name)
    return result


def name_findings(findings: Iterable[Finding]) -> str:
    group = OpenGroup()
    for index, finding in enumerate(findings):
        group.add(
            finding, Member(index=index, link=Link(reason="")), shared=finding.plural and not group.is_many
        )
    return name_group(group)


def name_group(group: OpenGroup) -> str:
    if group.organ != "lung":
        return _name_elsewhere(group)
    names = [name for finding in group.own for name in finding.concepts[:2] if name != "aeration"]
    if not any("tumor" in finding.concepts and not finding.uncertain for finding in group.own):
        names = [name for name in names if name != "tumor"] or names  # one that is only feared names no row
    definite = [name for name in names if not is_vague(name)] or names or ["finding"]
    telling = [name for name in definite if name not in _LESS_TELLING] or definite
    kind = Counter(name for name in telling if family(name) == family(telling[0])).most_common(1)[0][0]
    if kind == "pleural effusion":  # once the fluid is known to be blood or pus, it stays so
        known = (f.concepts[0] for f in group.own if not f.uncertain)
        kind = next((name for name in known if has_habit("names its fluid", [name])), kind)
    if group.is_focal and family(kind) == "nodule":
        label = _lesion(group, "hamartoma" if "hamartoma" in names else _as_written(group, kind))
    elif family(telling[-1]) in ("scar", "fibrosis", "nodule") and family(kind) in (
        "airspace",
        "cavity",
        "cyst",
    ):
        label = f"{_as_written(group, kind)}, later {telling[-1]}"
    else:
        label = _with_company(group, kind)
    if kind == "tumor" and all(finding.uncertain for finding in group.own):
        label = f"possible {label}"
    return f"{_place(group, family(kind))} {label}{_pattern(group)}".strip()


def _pattern(group: OpenGroup) -> str:
    """Such as " (probable UIP)": the last that a report gives, and only where its words are plain."""
    for finding in reversed(group.own):
        if "interstitial lung disease" in finding.concepts and (found := [*_PATTERN.finditer(finding.text)]):
            names = dict.fromkeys(_short(one["name"]) for one in found)
            said = found[0]["grade"]
            if _AGAINST_A_PATTERN.search(finding.text):
                return ""
            is_hedged = finding.uncertain or tag(finding.text).has("hedge")
            grade = f"{said.lower()} " if said else "possible " if is_hedged else ""
            return f" ({grade}{' or '.join(names)})"
    return ""


def _short(pattern: str) -> str:
    return {"us": "UIP", "no": "NSIP"}.get(pattern[:2].lower(), pattern.upper())


def _with_company(group: OpenGroup, kind: str) -> str:
    """Scarring and bronchiectasis that share a row both show in its name."""
    seen = (f.concepts[0] for f in group.own if f.section == "findings")
    other = next((name for name in seen if has_habit("always named", [family(name)])), kind)
    label = _as_written(group, kind)
    return label if family(other) == family(kind) else f"{label} with {_as_written(group, other)}"


def _as_written(group: OpenGroup, concept: str) -> str:
    """A pneumonitis is of the same family as a pneumonia, and is still not one."""
    types = [finding.type for finding in group.own if concept in finding.concepts]
    if any(concept in one for one in types):
        return concept
    return max(
        (kind for kind in sorted(kinds_of(concept)) if any(kind in one for one in types)),
        key=len,
        default=concept,
    )


def _name_elsewhere(group: OpenGroup) -> str:
    """Such as "left adrenal nodule", "subcarinal lymph node" or "right PICC"."""
    telling = [f for f in group.own if not is_vague(f.concepts[0]) and f.concepts[0] != "measurement"]
    telling = [f for f in telling if not f.uncertain] or [f for f in group.own if not f.uncertain] or telling
    measured = [f for f in group.own if f.size_mm and is_focal(f)]
    telling = [f for f in telling if not _is_a_sign(f.concepts[0])] or measured or telling
    kind = Counter(f.type.partition(" (")[0] for f in telling or group.own).most_common(1)[0][0]
    stated = Counter(path for f in group.own for path in f.place.structures if path in group.structures)
    structure = max(stated, key=stated.__getitem__) if 0 < len(stated) < 3 else None
    sides = {site.side for site in group.sites}
    side = group.side if sides == {group.side} else "bilateral" if sides else None
    side = side if not structure or is_paired(group.organ, [structure]) else None
    place = noun_of(group.organ, structure)
    if len(broken := [rib for rib in ribs() if rib in stated]) > 1:
        structure, place = broken[0], _ribs(broken)
    elif 1 < len(stated) <= _MOST_LEVELS and all(map(is_a_disc, stated)):
        structure, place = next(iter(stated)), " and ".join(noun_of("bone", path) for path in stated)
    elif group.organ == "device":
        kind, place = place if structure else kind, ""
    elif group.organ == "node":
        kind, place = "lymph nodes" if group.is_many else "lymph node", place if structure else ""
    elif structure and group.organ in ("liver",):
        place = f"liver {place}"
    elif structure and _IN_MANY_ORGANS.fullmatch(place):
        place += f" {structure.split('/')[-2]}"
    concept = concepts().get(
        next((f for f in group.own if f.type.startswith(kind)), group.own[0]).concepts[0]
    )
    is_of_one_organ = concept is not None and not concept.is_of_the_lung and concept.organ == group.organ
    needs_structure = group.organ in ("bone", "brain", "vessel") or group.is_focal
    if place.lower() in kind.lower() or (is_of_one_organ and not (structure and needs_structure)):
        place = ""  # "ascites" says where it is
    return " ".join(dict.fromkeys(f"{side or ''} {place} {kind}".split()))


def _ribs(paths: list[str]) -> str:
    """Such as "fifth to eighth rib"."""
    *others, last = (noun_of("bone", path).removesuffix(" rib") for path in paths)
    is_a_run = len(paths) > 2 and ribs().index(paths[-1]) - ribs().index(paths[0]) == len(others)
    return f"{others[0]} to {last} rib" if is_a_run else f"{', '.join(others)} and {last} rib"


def _is_a_sign(concept: str) -> bool:
    """As "enlarged" is of an appendicitis."""
    return family(concept) == "swelling" or (concept in concepts() and concepts()[concept].weak)


def _detailed(group: OpenGroup, name: str) -> str:
    segments = ([d for d in finding.place.segment if d != "lingular"] for finding in group.own)
    return " ".join([*next(filter(None, segments), []), name])


def _lesion(group: OpenGroup, kind: str) -> str:
    if group.is_many:
        kind = _PLURALS.get(kind) or (f"{kind[:-1]}ies" if kind.endswith("y") else f"{kind}s")
    has_density = group.density and not kind.startswith(("calcif", "hamart"))
    return f"{group.density} {kind}" if has_density else kind


def _place(group: OpenGroup, kind: str) -> str:
    sides = {site.side for site in group.sites} - {None}
    side = group.side if sides <= {group.side} else "bilateral"
    if has_habit("widespread", [kind]):
        is_local = all(finding.place.side == group.side for finding in group.own)
        is_obvious = not has_habit("sided", [kind]) and kind != "pleural thickening" and not is_local
        return "" if is_obvious else side or ""
    # A group keeps to the side that it began on, unless a finding names its lobe among others.
    wider = (f.place.sites for f in group.own if any(s.is_lobe and s in group.sites for s in f.place.sites))
    known = list(dict.fromkeys([*group.sites, *(s for sites in wider for s in sites if not group.is_focal)]))
    sites = [site for site in known if site.is_lobe] or [site for site in known if site.level]
    sites = [site for site in sites if site.side] or sites
    if group.is_focal and not group.is_many:
        sites = sites[:1]
    elif both := [site for site in sites if site.side == "both"]:
        sites = both
    if not 0 < len(sites) <= 2:
        return f"{side} lung" if side in ("left", "right") and kind != "surgery" else side or ""
    return " and ".join(dict.fromkeys(_site(site, group) for site in sites))


def _site(site: Site, group: OpenGroup) -> str:
    side = "bilateral" if site.side == "both" else site.side or group.side or ""
    if side == "left" and site.level == "upper" and "lingular" in group.segment:
        return "lingular"
    return f"{side} {site.level} {'lobe' if site.is_lobe else 'zone'}".strip()
