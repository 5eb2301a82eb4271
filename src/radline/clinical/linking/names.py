"""Names a row by type and place, with no more detail than tells it from the others."""

from collections import Counter
from collections.abc import Iterable

from radline.clinical.kinship import family, has_habit, is_vague
from radline.clinical.linking.rows import Row
from radline.domain.findings import Finding, Link, Site
from radline.domain.timelines import Member

_PLURALS = {"metastasis": "metastases", "mass": "masses", "focus": "foci", "abscess": "abscesses"}
_LESS_TELLING = ("tumor", "nodular opacity", "calcification", "infection")


def name_rows(rows: list[Row]) -> list[str]:
    plain = [name_row(row) for row in rows]
    counts = Counter(plain)
    return numbered(
        [name if counts[name] == 1 else _detailed(row, name) for row, name in zip(rows, plain, strict=True)]
    )


def numbered(names: list[str]) -> list[str]:
    totals, seen = Counter(names), Counter[str]()
    result = []
    for name in names:
        seen[name] += 1
        result.append(f"{name} ({seen[name]})" if totals[name] > 1 else name)
    return result


def name_findings(findings: Iterable[Finding]) -> str:
    row = Row()
    for index, finding in enumerate(findings):
        row.add(finding, Member(index=index, link=Link(reason="")), shared=finding.plural and not row.is_many)
    return name_row(row)


def name_row(row: Row) -> str:
    names = [name for finding in row.own for name in finding.concepts[:2] if name != "aeration"]
    definite = [name for name in names if not is_vague(name)] or names or ["finding"]
    telling = [name for name in definite if name not in _LESS_TELLING] or definite
    kind = Counter(name for name in telling if family(name) == family(telling[0])).most_common(1)[0][0]
    if row.is_focal and family(kind) == "nodule":
        label = _lesion(row, "hamartoma" if "hamartoma" in names else kind)
    elif family(telling[-1]) in ("scar", "fibrosis", "nodule") and family(kind) in (
        "airspace",
        "cavity",
        "cyst",
    ):
        label = f"{kind}, later {telling[-1]}"
    else:
        label = kind
    return f"{_place(row, family(kind))} {label}".strip()


def _detailed(row: Row, name: str) -> str:
    segments = ([d for d in finding.place.segment if d != "lingular"] for finding in row.own)
    return " ".join([*next(filter(None, segments), []), name])


def _lesion(row: Row, kind: str) -> str:
    if row.is_many:
        kind = _PLURALS.get(kind) or (f"{kind[:-1]}ies" if kind.endswith("y") else f"{kind}s")
    has_density = row.density and not kind.startswith(("calcif", "hamart"))
    return f"{row.density} {kind}" if has_density else kind


def _place(row: Row, kind: str) -> str:
    sides = {site.side for site in row.sites} - {None}
    side = row.side if sides <= {row.side} else "bilateral"
    if has_habit("widespread", [kind]):
        is_local = all(finding.place.side == row.side for finding in row.own)
        is_obvious = not has_habit("sided", [kind]) and kind != "pleural thickening" and not is_local
        return "" if is_obvious else side or ""
    # A row keeps to the side that it began on, but "middle lobe and lingula" names a middle lobe row truly.
    wider = (f.place.sites for f in row.own if any(s.is_lobe and s in row.sites for s in f.place.sites))
    known = list(dict.fromkeys([*row.sites, *(s for sites in wider for s in sites if not row.is_focal)]))
    sites = [site for site in known if site.is_lobe] or [site for site in known if site.level]
    sites = [site for site in sites if site.side] or sites
    if row.is_focal and not row.is_many:
        sites = sites[:1]
    elif both := [site for site in sites if site.side == "both"]:
        sites = both
    if not 0 < len(sites) <= 2:
        return f"{side} lung" if side in ("left", "right") and kind != "surgery" else side or ""
    return " and ".join(dict.fromkeys(_site(site, row) for site in sites))


def _site(site: Site, row: Row) -> str:
    side = "bilateral" if site.side == "both" else site.side or row.side or ""
    if side == "left" and site.level == "upper" and "lingular" in row.segment:
        return "lingular"
    return f"{side} {site.level} {'lobe' if site.is_lobe else 'zone'}".strip()
