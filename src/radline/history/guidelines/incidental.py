"""The thresholds at which a finding outside the lung needs a plan."""

from radline.history.changes import DAYS_IN_A_MONTH
from radline.history.grid import Row
from radline.history.growth import is_cystic
from radline.history.guidelines.patient import Patient
from radline.history.guidelines.ruling import Ruling, described
from radline.history.guidelines.tables import table
from radline.history.sightings import Sighting
from radline.nlp.linking.groups import main_family

ORGANS = ("vessel", "adrenal", "neck", "kidney", "pancreas", "node")
_ADENOMA_HU = 10
_CYST_HU = (20, 70)
"""A renal lesion outside these is a cyst."""


def ruling(patient: Patient, row: Row, seen: Sighting) -> Ruling | None:
    if not (row.is_lesion or row.group.organ in ("vessel", "node")) or seen.modality == "X-ray":
        return None
    if (kind := _kind(patient, row, seen)) is None:
        return None
    age = patient.age(seen.exam)
    facts = {
        "kind": kind,
        "mm": _calibre(seen) if row.group.organ == "vessel" else seen.size_mm,
        "steady": seen.steady_days / DAYS_IN_A_MONTH,
        "age": age,
        "sex": patient.sex(seen.exam),
        "is_worrying": bool(seen.words.says("worrying-cyst")),
    }
    if (rule := table("incidental").rule_for(facts)) is None:
        return None
    unknown = ["the patient's age"] if age is None and kind == "pancreatic cyst" else []
    unknown += ["how long it has been stable"] if seen.cell.change == "stable" and not facts["steady"] else []
    return Ruling(row, seen, rule, described(row, seen), unknown=tuple(unknown), source=rule.source)


def _calibre(seen: Sighting) -> float | None:
    """A third axis is an aneurysm's length."""
    sizes = (f.measurement for f in (seen.sized or seen).cell.findings if f.measurement)
    return next((max(size.axes_mm[:2]) for size in sizes if size.axes_mm), None)


def _kind(patient: Patient, row: Row, seen: Sighting) -> str | None:
    organ = row.group.organ
    place = " ".join(path for f in row.group.findings for path in f.place.structures)
    if organ == "vessel":
        return _aorta(seen, place)
    is_a_cyst = any(main_family(f) == "cyst" or is_cystic(f) for f in seen.cell.findings)
    if organ == "pancreas":
        is_a_pseudocyst = seen.benignity and "pseudocyst" in seen.benignity.text
        return "pancreatic cyst" if is_a_cyst and not is_a_pseudocyst else None
    if organ == "kidney" and any("Bosniak IIF" in one.cell.scores for one in seen.so_far()):
        return None if seen.benignity or seen.worry else "Bosniak IIF cyst"
    if seen.benignity:
        return None
    densities = [
        float(m["hu"].replace("−", "-")) for one in seen.so_far() for m in one.words.matches("density")
    ]
    if organ == "kidney":
        return _renal(seen, is_a_cyst, densities)
    if patient.has_cancer(seen.exam):
        return None
    if organ == "adrenal":
        return None if is_a_cyst or min(densities, default=100) <= _ADENOMA_HU else "adrenal nodule"
    if organ == "neck":
        was_scanned = any(one.modality == "ultrasound" for one in seen.so_far())
        return (
            "thyroid nodule"
            if "thyroid" in place and "parathyroid" not in place and not was_scanned
            else None
        )
    is_short = seen.sized and "short axis" in seen.sized.measures
    return "mediastinal node" if "mediastinal" in place and is_short and not seen.ever("explained") else None


def _aorta(seen: Sighting, place: str) -> str | None:
    is_wide = {"enlargement", "measurement"} & {main_family(f) for f in seen.cell.findings} or any(
        "aneurysm" in f.concepts for f in seen.cell.findings
    )
    if "aortic" not in place or not is_wide or _is_repaired(seen):
        return None
    if "abdominal" in place or ("thoracic" not in place and "chest" not in seen.chart.regions(seen.exam)):
        return "abdominal aorta"
    return "descending aorta" if "descending" in place else "ascending aorta"


def _is_repaired(seen: Sighting) -> bool:
    done = (one.words.says("repaired") for one in seen.so_far())
    advice = (*seen.chart.timeline.followups, *seen.chart.timeline.referrals)
    return any(cited and not any(cited.quote in one.text for one in advice) for cited in done)


def _renal(seen: Sighting, is_a_cyst: bool, densities: list[float]) -> str | None:
    says = seen.words.says
    if says("too-small"):
        return None
    if says("solid-mass") and (not is_a_cyst or says("worrying-cyst")):
        return "solid renal mass"
    if densities:
        return "renal lesion" if any(_CYST_HU[0] < one < _CYST_HU[1] for one in densities) else None
    is_open = says("indeterminate") or (not is_a_cyst and "mass" in seen.cell.findings[0].concepts)
    return "renal lesion" if is_open else None
