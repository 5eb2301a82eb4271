"""What kind of exam a report is of."""

import re
from typing import Literal

from radline.nlp.layout.sections import read_passages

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


_PATHOLOGY = _words(r"patholog\w*|histolog\w*|histopath\w*|cytolog\w*|cytopath\w*|path|SP|CP|PAT")
_SPECIMEN = _words(r"biops\w+|bxs?|specimen|resection|lobectomy|aspirate|washings?")
_UNDER_A_MICROSCOPE = _words(r"specimens?|microscopic\w*|gross description|immunohisto\w+|diagnosis")
_LABORATORY = _words(
    r"lab|laboratory|CH|HM|MB|CBC|chemistry|metabolic panel|ha?ematology|culture|serum|urinalysis|blood count"
)
_NOT_IMAGING = _words(
    r"discharge summary|(?:clinical|progress|procedure|physical|operative|consult\w*) note"
    r"|E[CK]G(?!.?(?:gat|trig|synch))|echocardiogra\w+|spirometry"
)
_CHEST = _words(
    r"chest|thorax|mediastinum|thoracic(?! spine)|lungs?|pulmonary|pleura\w*|CXR|CTPA|HRCT|LDCT|[CT]AP|ribs?"
    r"|whole ?body|(?:to|skull|mid).?thighs?"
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
    r"(?:NC|CE)?CTA?|CAT|computed|tomography|XR|CR|DX|x.?ray|radiograph\w*|portable|mobile|film|views?|PA|AP|lateral"
    r"|erect|supine|with|without|wo|wwo|and|IV|non|(?:non|un)?(?:contrast|enhanced)|con|plain|low|dose|high"
    r"|resolution|scan|study|exam\w*|follow|up|outside|screening|protocol"
)
_SPANS_THE_CHEST = _words(
    r"PET\w*|PE|embol\w+|nodules?|ILD|C/A/P|N?CAP|(?:re)?staging|pan.?(?:scan|CT)|polytrauma|dissection|TAV[IR]"
)
_TITLE_CHARACTERS = 300


def triage(exam: str, category: str, text: str) -> tuple[Literal["imaging", "pathology"] | None, str]:
    """What a document is to Radline, or None and the reason to set it aside."""
    title = f"{exam} {category}"
    is_guided = modality(exam) != "other" or "guided" in exam.lower()
    if _PATHOLOGY.search(title) or (
        _SPECIMEN.search(exam) and not is_guided and _UNDER_A_MICROSCOPE.search(text)
    ):
        return (
            ("pathology", "")
            if _SPEAKS_OF_LUNG.search(f"{exam} {text}")
            else (None, "pathology of another organ")
        )
    if _LABORATORY.search(title):
        return None, "a laboratory result"
    if _NOT_IMAGING.search(title):
        return None, "not a radiology report"
    return ("imaging", "") if _shows_lung(exam, text) else (None, "an exam that does not report on the lungs")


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


def covers_chest(exam: str) -> bool:
    """Whether the exam shows the whole of the lungs. A title that we cannot place does not."""
    is_bare = not re.search(r"[a-z]{2}", _NAMES_NO_PART.sub("", exam), re.IGNORECASE)
    is_wide = _SPANS_THE_CHEST.search(exam) and not _FAR_FROM_THE_CHEST.search(exam)
    return bool(_CHEST.search(exam) or is_bare or is_wide)


def names_another_part(title: str, is_a_part: bool) -> bool:
    """Of an image's header. A body-part code always names one, in words run together: CHESTABDPELVIS."""
    if _CHEST.search(title) or re.search("chest|thorax|wholebody", title, re.IGNORECASE):
        return False
    is_elsewhere = _FAR_FROM_THE_CHEST.search(title) or _MAY_SHOW_LUNG.search(title)
    return bool(is_elsewhere) or (is_a_part and title.upper() not in ("UNKNOWN", "HEART"))
