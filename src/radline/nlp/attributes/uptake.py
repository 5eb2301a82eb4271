"""Reads each lesion's SUV on this exam."""

from radline.domain.findings import Finding
from radline.nlp.attributes.patterns import cue, is_past
from radline.nlp.attributes.setting import Setting
from radline.nlp.text.quantities import number


def read_uptake(setting: Setting) -> dict[int, float]:
    """By finding. An earlier exam's SUV is left out, and so is the liver's or the blood pool's."""
    suvs: dict[int, float] = {}
    for match in cue("suv").finditer(setting.text) if setting.has(("suv", "uptake value")) else ():
        if (at := setting.passage_at(match.end())) is None or cue("suv-gap-ends").search(match["gap"]):
            continue
        lead, rest = setting.around(at, match.start(), match.end())
        if cue("reference-before").search(lead[-60:]) or cue("reference").search(match["gap"]):
            continue
        update = cue("suv-update").match(setting.text, match.end(), match.end() + len(rest))
        if not update and (is_past(lead, rest) or cue("past-before").search(match["gap"])):
            continue
        owner = setting.nearest(at, match.start(), _takes_up)
        owner = setting.antecedent(at, _takes_up) if owner is None else owner
        is_todays = cue("now").search(lead[-40:])  # "was 20 mm with SUV 8, now 9 mm with SUV 3"
        if owner is not None and (is_todays or owner not in suvs):
            suvs[owner] = number((update or match)["value"])
    return suvs


def _takes_up(finding: Finding) -> bool:
    return finding.organ != "device"
