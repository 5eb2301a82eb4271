"""Names a row by type and place, with no more detail than tells it from the others."""

from collections import Counter

from radline.clinical.kinship import family, has_habit, is_vague
from radline.clinical.linking.rows import Row
from radline.domain.findings import Site

_PLURALS = {
    "metastasis": "metastases",
    "mass": "masses",
    "focus": "foci",
    "cavity": "cavities",
    "abscess": "abscesses",
}


def name_rows(rows: list[Row]) -> list[str]:
    plain = [_name(row, detailed=False) for row in rows]
    counts = Counter(plain)
    names = [
        name if counts[name] == 1 else _name(row, detailed=True)
        for row, name in zip(rows, plain, strict=True)
    ]
    return numbered(names)


def numbered(names: list[str]) -> list[str]:
    totals, seen = Counter(names), Counter[str]()
    result = []
    for name in names:
        seen[name] += 1
        result.append(f"{name} ({seen[name]})" if totals[name] > 1 else name)
    return result


def _name(row: Row, detailed: bool) -> str:
    place = _place(row)
    if detailed and row.segment - {"lingular"}:
        first = next(f.place.segment for f in row.own if set(f.place.segment) - {"lingular"})
        place = f"{' '.join(d for d in first if d != 'lingular')} {place}"
    return f"{place} {_kind(row)}".strip()


def _kind(row: Row) -> str:
    named = [name for finding in row.own for name in finding.concepts[:2] if name != "aeration"]
    definite = [name for name in named if not is_vague(name)] or named
    leading = [name for name in definite if family(name) == family(definite[0])]
    kind = Counter(leading).most_common(1)[0][0]
    if (family(kind) != "nodule" and "nodule" not in row.families) or not row.is_focal:
        later = definite[-1]
        evolved = family(later) in ("scar", "fibrosis") and family(kind) in ("airspace", "cavity", "cyst")
        return f"{kind}, later {later}" if evolved else kind
    if "mass" in named and kind in ("nodule", "tumor", "nodular opacity"):
        kind = "mass" if named[0] != "nodule" else kind
    elif "nodule" in named and kind in ("tumor", "nodular opacity", "lesion", "focus"):
        kind = "nodule"
    if row.is_many:
        kind = _PLURALS.get(kind) or (
            kind[:-1] + "ies" if kind.endswith("y") else kind if kind.endswith("s") else kind + "s"
        )
    has_density = (
        row.density and family(definite[0]) == "nodule" and not kind.startswith(("calcif", "ground"))
    )
    return f"{row.density} {kind}" if has_density else kind


def _place(row: Row) -> str:
    sides = {site.side for site in row.sites} - {None}
    side = row.side if sides <= {row.side} else "bilateral"
    if has_habit("widespread", [family(row.own[0].concepts[0])]):
        return (
            (side or "")
            if side != "bilateral" or has_habit("sided", row.families) or "plaques" in row.families
            else ""
        )
    levelled = [site for site in row.sites if site.is_lobe] or [site for site in row.sites if site.level]
    if (
        len(levelled) > 2
        or not levelled
        or (side == "bilateral"
        and len({s.level for s in levelled}) > 1
        and any(s.side == "both" for s in row.sites))
    ):
        return f"{side} lung" if side in ("left", "right") else side or ""
    if row.is_focal and not row.is_many:
        levelled = levelled[:1]
    return " and ".join(dict.fromkeys(_site(site, row) for site in levelled))


def _site(site: Site, row: Row) -> str:
    side = "bilateral" if site.side == "both" else site.side or row.side or ""
    if side == "left" and site.level == "upper" and "lingular" in row.segment:
        return "lingular"
    unit = "lobe" if site.is_lobe else "zone"
    return f"{side} {site.level} {unit}".strip()
