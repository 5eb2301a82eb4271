"""What kind of exam a report is of."""

import re
from typing import Literal

from radline.nlp.layout.sections import STATES_FINDINGS, read_passages

Modality = Literal["CT", "PET/CT", "X-ray", "other"]

_MODALITIES: tuple[tuple[Modality, re.Pattern[str]], ...] = (
    ("PET/CT", re.compile(r"\bPET", re.IGNORECASE)),
    (
        "CT",
        re.compile(r"\b(?:(?:LD|HR|CE|NC|MD|MS|NE)?CT|CTA|CTPA|CAT|computed tomogra\w*)\b", re.IGNORECASE),
    ),
    (
        "X-ray",
        re.compile(r"\b(?:C?XR|CR|DX|x.?ray|radiograph\w*|portable|views?|film|PA|AP)\b", re.IGNORECASE),
    ),
)


def _words(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{alternatives})\b", re.IGNORECASE)


def modality(exam: str) -> Modality:
    return next((name for name, pattern in _MODALITIES if pattern.search(exam)), "other")


_IMAGING = _words(
    r"C?XR|x.?ray|radiograph\w*|MR[IA]?|USG?|ultrasound|sonogra\w+|NM|SPECT|V/?Q|fluoro\w*|angiogra\w+|tomogra\w+"
)
_PATHOLOGY = _words(r"patholog\w*|histolog\w*|histopath\w*|cytolog\w*|cytopath\w*|path")
# HL7 table 0074. In a title the same letters mean "status post", "chest pain" and "chest".
_PATHOLOGY_CODE = _words(r"SP|CP|PAT")
_LABORATORY_CODE = _words(r"CH|HM|MB")
_GUIDED = _words(r"guided|FNA|EBUS")
_SPECIMEN = _words(r"biops\w+|bxs?|specimen|resection|lobectomy|aspirate|washings?")
_UNDER_A_MICROSCOPE = _words(r"specimens?|microscopic\w*|gross description|immunohisto\w+|diagnosis")
_LABORATORY = _words(
    r"lab|laboratory|CBC|chemistry|metabolic panel|ha?ematology|culture|serum|urinalysis|blood count"
)
_NOT_IMAGING = _words(
    r"discharge summary|(?:clinical|progress|procedure|physical|operative|consult\w*) note"
    r"|E[CK]G(?!.?(?:gat|trig|synch))|echocardiogra\w+|spirometry"
)
_CHEST = _words(
    r"chest|thorax|mediastinum|thoracic(?! spine)|lungs?|pulmonary|pleura\w*|CXR|CTPA|HRCT|LDCT|[CT]AP|ribs?"
    r"|CHST|THOR|THX|(?<!\d )CH|whole ?body|(?:to|skull|mid).?thighs?"
)
_FAR_FROM_THE_CHEST = _words(
    r"knee|ankle|foot|hand|wrist|elbow|hip|femur|tibia|finger|toe|extremity|brain|skull|sinus\w*|orbits?|mamm\w*"
    r"|prostate|ovar\w+|adnexa\w*|transvaginal|bone density|DE?XA|bone scan"
)
_MAY_SHOW_LUNG = _words(
    r"abd\w*|pelvi\w+|KUB|neck|head|spine|shoulder|cardiac|coronary|aorta|renal|liver|breast|US|ultrasound|MRI?|SPECT"
)
_SPEAKS_OF_LUNG = _words(
    r"lungs?|pleura\w*|pulmonary|bronch\w+|lingula\w*|[RL][UML]L|(?:upper|middle|lower) lobes?"
    r"|pneumo(?:thorax|nia)|atelecta\w+|(?:bi)?basilar(?! arter)|lower chest|emphysema"
)
_PART_OF_LUNG = _words(
    r"lung (?:apex|apices|bases?|nodules?)|(?:left|right) lung|lungs|pulmonary nodules?|pleura\w*|lingula\w*"
    r"|[RL][UML]L|(?:upper|middle|lower) lobes?"
)
_SPEAKS_OF_THORAX = _words(r"chest|thora\w+|heart|cardi\w+|mediastin\w+|effusions?|nodules?|opacit\w+")
_NAMES_NO_PART = _words(
    r"(?:NC|CE|MD)?CTA?|CAT|computed|tomography|XR|CR|DX|x.?ray|radiograph\w*|MRI?|angio\w*|portable|mobile"
    r"|film|views?|PA|AP|lateral|erect|supine|with|without|wo|wwo|and|of|the|IV|non|cont?|plain|low|dose"
    r"|(?:non|un)?(?:contrast|enhanced)|high|resolution|scan|study|exam\w*|follow|up|outside|screening"
    r"|protocol|imaging|radiology|report|diagnostic"
)
_SPANS_THE_CHEST = _words(
    r"PET\w*|PE|embol\w+|nodules?|ILD|C/A/P|N?CAP|(?:re)?staging|pan.?(?:scan|CT)|polytrauma|dissection|TAV[IR]"
)
_TITLE_CHARACTERS = 300
_TITLE = re.compile(
    r"[^\n.]{0,120}\b(?:(?:LD|HR|CE|NC|MD)?CT(?:P?A)?\b|PET\b|MRI\b|radiograph|x.?ray|C?XR\b"
    r"|computed tomogra)[^\n.]{0,80}",
    re.IGNORECASE,
)
_OF_ANOTHER_EXAM = _words(
    r"compar\w+|prior|previous\w*|since|history|indications?|clinical|reason|recommend\w*|advis\w+|suggest\w*"
    r"|consider|repeat|seen|noted|months?|weeks?"
)
_ADVISES = _words(r"recommend\w*|advis\w+|consider")
_NEXT_HEADING = re.compile(r"\s(?:clinical \w+|[A-Za-z]+):", re.IGNORECASE)
_EDGE_OF_THE_LUNGS = _words(
    r"lung (?:bases?|apex|apices)|(?:lower|upper) (?:chest|thorax|lungs?)|(?:bi)?basilar"
    r"|(?:visuali[sz]ed|visible|imaged|included)(?: \w+){0,3} (?:lungs?|chest|thorax)"
)
_OF_THE_WHOLE_CHEST = _words(r"cardiopulmonary|(?:intra)?thoracic(?! spine)|chest|thorax|mediastin\w+")
_HIGH_IN_THE_CHEST = _words(r"upper lobes?|[RL]UL|mediastin\w+|hil(?:a|ar|um)|trachea")
_LOW_IN_THE_CHEST = _words(r"(?:lower|middle) lobes?|[RL][LM]L|bases?|(?:bi)?basilar|heart|effusions?")
_BEYOND_THE_CHEST = _words(
    r"abdom\w+|pelvi\w+|liver|spleen|kidneys?|bowel|bladder|appendix|neck|cervical|carotids?|\w*pharyn\w+"
    r"|\w*cranial|brain|spine|shoulder"
)


def triage(exam: str, category: str, text: str) -> tuple[Literal["imaging", "pathology"] | None, str]:
    """What a document is to Radline, or None and the reason to set it aside."""
    title = f"{exam} {category}"
    is_imaging = _names_imaging(exam)
    if _is_pathology(exam, category, text):
        return (
            ("pathology", "")
            if _SPEAKS_OF_LUNG.search(f"{exam} {text}")
            else (None, "pathology of another organ")
        )
    if not is_imaging and (_LABORATORY.search(title) or _LABORATORY_CODE.search(category)):
        return None, "a laboratory result"
    if not is_imaging and _NOT_IMAGING.search(title):
        return None, "not a radiology report"
    return ("imaging", "") if _shows_lung(exam, text) else (None, "an exam that does not report on the lungs")


def _is_pathology(exam: str, category: str, text: str) -> bool:
    is_coded = _PATHOLOGY_CODE.search(category) or _PATHOLOGY.search(category)
    is_titled, is_guided, is_specimen = (words.search(exam) for words in (_PATHOLOGY, _GUIDED, _SPECIMEN))
    if _names_imaging(exam):  # a pathologist's report may be titled after the scan that guided the needle
        if is_coded:
            return bool(is_guided or is_specimen)
        return bool(is_titled and is_guided and _UNDER_A_MICROSCOPE.search(text))
    is_tissue = is_specimen and modality(exam) == "other" and "guided" not in exam.lower()
    return bool(is_coded or is_titled or (is_tissue and _UNDER_A_MICROSCOPE.search(text)))


def _names_imaging(exam: str) -> bool:
    """Words such as "film", "AP" and "DX" name an X-ray only beside the chest."""
    kind = modality(exam)
    return kind in ("CT", "PET/CT") or bool(
        _IMAGING.search(exam) or (kind == "X-ray" and _CHEST.search(exam))
    )


def _shows_lung(exam: str, text: str) -> bool:
    if _CHEST.search(exam):
        return True
    if _FAR_FROM_THE_CHEST.search(exam):
        # A name can mislead, and a lost nodule costs more than an empty column.
        return bool(_PART_OF_LUNG.search(text)) and any(
            _PART_OF_LUNG.search(text, passage.start, passage.sentence.end)
            for passage in read_passages(text)
            if passage.section not in ("context", "footer")
        )
    if _SPEAKS_OF_LUNG.search(text):
        return True
    if _MAY_SHOW_LUNG.search(exam) or _FAR_FROM_THE_CHEST.search(text, 0, _TITLE_CHARACTERS):
        return False
    # An exam that says nothing of what it is stays in, unless its text is plainly of somewhere else.
    return bool(_SPEAKS_OF_THORAX.search(text)) or not (
        _MAY_SHOW_LUNG.search(text) or _FAR_FROM_THE_CHEST.search(text)
    )


def _is_bare(exam: str) -> bool:
    return not re.search(r"[a-z]{2}", _NAMES_NO_PART.sub("", exam), re.IGNORECASE)


def exam_title(exam: str, text: str) -> str:
    """The title. Where that names no part of the body, the report's first lines often do."""
    if not _is_bare(exam):
        return exam
    for found in _TITLE.finditer(text, 0, _TITLE_CHARACTERS):
        title = next((part for part in _NEXT_HEADING.split(found[0]) if _TITLE.search(part)), "")
        lead = text[text.rfind("\n", 0, max(0, found.start() - 1)) + 1 : found.start()].strip()
        label = lead if lead.endswith(":") else ""
        before = found[0].partition(title)[0] if title else ""
        if not title or _OF_ANOTHER_EXAM.search(f"{label} {before} {title}"):
            continue
        if modality(exam) in ("other", modality(title)) and not (exam and _is_bare(title)):
            return title.strip()
    return exam


def covers_chest(exam: str, text: str | None = None) -> bool:
    """Whether the exam shows the whole of the lungs. A title that we cannot place does not.

    A bare title, such as "CT", does if the text shows it. With no text to ask, it may.
    """
    title = exam_title(exam, text or "")
    is_wide = _SPANS_THE_CHEST.search(title) and not _FAR_FROM_THE_CHEST.search(title)
    if _CHEST.search(title) or is_wide:
        return True
    if text is None:
        return _is_bare(title)
    names_a_part = _MAY_SHOW_LUNG.search(title) or _FAR_FROM_THE_CHEST.search(title)
    return (_is_bare(title) or (title != exam and not names_a_part)) and _describes_chest(text)


def _describes_chest(text: str) -> bool:
    """A scan of the abdomen or the neck describes only the edge of the lungs."""
    stated = (text[p.start : p.sentence.end] for p in read_passages(text) if p.section in STATES_FINDINGS)
    seen = "\n".join(sentence for sentence in stated if not _ADVISES.search(sentence))
    if _BEYOND_THE_CHEST.search(seen) and _EDGE_OF_THE_LUNGS.search(seen):
        return bool(_HIGH_IN_THE_CHEST.search(seen) and _LOW_IN_THE_CHEST.search(seen))
    return bool(_SPEAKS_OF_LUNG.search(seen) or _OF_THE_WHOLE_CHEST.search(seen))


def names_another_part(title: str, is_a_part: bool) -> bool:
    """Of an image's header. A body-part code always names one, in words run together: CHESTABDPELVIS."""
    if _CHEST.search(title) or re.search("chest|thorax|wholebody", title, re.IGNORECASE):
        return False
    is_elsewhere = _FAR_FROM_THE_CHEST.search(title) or _MAY_SHOW_LUNG.search(title)
    return bool(is_elsewhere) or (is_a_part and title.upper() not in ("UNKNOWN", "HEART"))
