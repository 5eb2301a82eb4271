"""What kind of exam a report is of, and which organs it shows."""

import re
from collections.abc import Collection, Iterable, Set
from functools import lru_cache
from typing import Literal

from radline.nlp.layout.sections import STATES_FINDINGS, read_passages
from radline.nlp.text.tags import tag
from radline.nlp.words.lexicon import word_list
from radline.nlp.words.profiles import profiles, whole_organ

Modality = Literal["CT", "PET/CT", "X-ray", "MRI", "ultrasound", "mammography", "nuclear medicine", "other"]


def _words(*alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(alternatives)})\b", re.IGNORECASE)


def _one_of(table: str, name: str) -> str:
    return f"(?:{'|'.join(word_list('exams')[table][name])})"


def _listed(table: str, name: str) -> re.Pattern[str]:
    return _words(*word_list("exams")[table][name])


_MODALITIES: dict[Modality, re.Pattern[str]] = {
    name: _listed("modalities", name) for name in word_list("exams")["modalities"]
}


@lru_cache(maxsize=1024)
def modality(exam: str) -> Modality:
    return next((name for name, pattern in _MODALITIES.items() if pattern.search(exam)), "other")


@lru_cache(maxsize=1024)
def modalities(title: str) -> frozenset[Modality]:
    """All that a title names, as a mammogram with ultrasound does two. A portable ultrasound is no X-ray."""
    named = frozenset(name for name, pattern in _MODALITIES.items() if pattern.search(title))
    return named - {"X-ray"} or named


_IMAGING = _listed("document", "imaging")
_PATHOLOGY = _listed("document", "pathology")
_PATHOLOGY_CODE = _listed("document", "pathology-code")
_LABORATORY_CODE = _listed("document", "laboratory-code")
_GUIDED = _listed("document", "guided")
_UNDER_IMAGING = re.compile(_one_of("document", "under-imaging"), re.IGNORECASE)
_SPECIMEN = _listed("document", "specimen")
_UNDER_A_MICROSCOPE = _listed("document", "under-a-microscope")
_LABORATORY = _listed("document", "laboratory")
_NOT_IMAGING = _listed("document", "not-imaging")
_ECHOCARDIOGRAM = _listed("document", "echocardiogram")
_REGIONS = {name: _listed("regions", name) for name in word_list("exams")["regions"]}
_DESCRIBED = {name: [*map(_words, parts)] for name, parts in word_list("exams")["described"].items()}
_LIES_IN = {name: _listed("lies-in", name) for name in word_list("exams")["lies-in"]}
_CHEST = _REGIONS["chest"]
_TRUNK = frozenset({"neck", "chest", "abdomen", "pelvis"})
_WHOLE_BODY = _listed("title", "whole-body")
_SPANS_THE_CHEST = _listed("title", "spans-the-chest")
_USUALLY_THE_CHEST = _listed("title", "usually-the-chest")
_FAR_FROM_THE_CHEST = _listed("title", "far-from-the-chest")
_MAY_SHOW_LUNG = _listed("title", "may-show-lung")
_SPEAKS_OF_LUNG = _listed("text", "lung")
_PART_OF_LUNG = _listed("text", "part-of-lung")
_EDGE_OF_THE_LUNGS = _listed("text", "edge-of-the-lungs")
_SPEAKS_OF_THORAX = _listed("text", "thorax")
_OF_THE_WHOLE_CHEST = _listed("text", "whole-chest")
_HIGH_IN_THE_CHEST = _listed("text", "high-in-the-chest")
_LOW_IN_THE_CHEST = _listed("text", "low-in-the-chest")
_BEYOND_THE_CHEST = _listed("text", "beyond-the-chest")
_NAMES_NO_PART = _listed("opening", "names-no-part")
_TITLE_CHARACTERS = 300
_TITLE = re.compile(rf"[^\n.]{{0,120}}\b{_one_of('opening', 'names-an-exam')}[^\n.]{{0,80}}", re.IGNORECASE)
_OF_ANOTHER_EXAM = _listed("opening", "of-another-exam")
_ADVISES = _listed("opening", "advises")
_NEXT_HEADING = re.compile(rf"\s{_one_of('opening', 'next-heading')}:", re.IGNORECASE)
_CHEST_CODE = re.compile(_one_of("code", "chest"), re.IGNORECASE)


def triage(exam: str, category: str, text: str) -> tuple[Literal["imaging", "pathology"] | None, str]:
    """What a document is to Radline, or None and the reason to set it aside."""
    title = f"{exam} {category}"
    if _is_pathology(exam, category, text):
        return "pathology", ""
    if _names_imaging(exam) or _ECHOCARDIOGRAM.search(exam):
        return "imaging", ""
    if _LABORATORY.search(title) or _LABORATORY_CODE.search(category):
        return None, "a laboratory result"
    return (None, "not a radiology report") if _NOT_IMAGING.search(title) else ("imaging", "")


def concerns(exam: str, text: str, organs: Collection[str], is_pathology: bool = False) -> bool:
    """Whether a report belongs in a timeline of these organs. One that cannot be placed does.

    Pass `is_pathology` where it is known, since a feed may have said so only in its category.
    """
    is_tissue = is_pathology or _is_pathology(exam, "", text)
    if "lung" in organs and (
        _SPEAKS_OF_LUNG.search(f"{exam} {text}") if is_tissue else _shows_lung(exam, text)
    ):
        return True
    others = set(organs) - {"lung"}
    if not others:
        return False
    named = {whole_organ(t.value) for t in tag(f"{exam}\n{text}").of("organ")}
    if is_tissue:
        return bool(others & named) or not (named or _SPEAKS_OF_LUNG.search(text))
    shown = covers(exam, text)
    return shown is None or bool(others & {*shown, *named})


def _is_pathology(exam: str, category: str, text: str) -> bool:
    is_coded = _PATHOLOGY_CODE.search(category) or _PATHOLOGY.search(category)
    is_titled, is_guided, is_specimen = (words.search(exam) for words in (_PATHOLOGY, _GUIDED, _SPECIMEN))
    if _names_imaging(exam):  # a pathologist's report may be titled after the scan that guided the needle
        if is_coded:
            return bool(is_guided or is_specimen)
        return bool(is_titled and is_guided and _UNDER_A_MICROSCOPE.search(text))
    is_tissue = is_specimen and modality(exam) != "X-ray" and not _UNDER_IMAGING.search(exam)
    return bool(is_coded or is_titled or (is_tissue and _UNDER_A_MICROSCOPE.search(text)))


@lru_cache(maxsize=1024)
def _names_imaging(exam: str) -> bool:
    """Words such as "film", "AP" and "DX" name an X-ray only beside the chest."""
    kind = modality(exam)
    return kind in ("CT", "PET/CT") or bool(
        _IMAGING.search(exam) or (kind == "X-ray" and _CHEST.search(exam))
    )


def _shows_lung(exam: str, text: str) -> bool:
    if _ECHOCARDIOGRAM.search(exam) and not _names_imaging(exam):
        return False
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


def is_of_an_unknown_part(exam: str, text: str) -> bool:
    """Its title names something in words that are not listed, and its text does not speak of the chest."""
    if _is_bare(exam) or _SPEAKS_OF_LUNG.search(text) or _OF_THE_WHOLE_CHEST.search(text):
        return False
    return not (
        regions(exam, text) or _HIGH_IN_THE_CHEST.search(text) or tag(text).among("chest", "zone", "level")
    )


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
    is_implied = _USUALLY_THE_CHEST.search(title) and not named_regions(title)
    is_wide = (_SPANS_THE_CHEST.search(title) or is_implied) and not _FAR_FROM_THE_CHEST.search(title)
    if _CHEST.search(title) or is_wide:
        return True
    if text is None:
        return _is_bare(title)
    names_a_part = _MAY_SHOW_LUNG.search(title) or _FAR_FROM_THE_CHEST.search(title)
    return (_is_bare(title) or (title != exam and not names_a_part)) and _describes_chest(text)


def _stated(text: str) -> str:
    stated = (text[p.start : p.sentence.end] for p in read_passages(text) if p.section in STATES_FINDINGS)
    return "\n".join(sentence for sentence in stated if not _ADVISES.search(sentence))


def _describes_chest(text: str) -> bool:
    """A scan of the abdomen or the neck describes only the edge of the lungs."""
    seen = _stated(text)
    if _BEYOND_THE_CHEST.search(seen) and _EDGE_OF_THE_LUNGS.search(seen):
        return bool(_HIGH_IN_THE_CHEST.search(seen) and _LOW_IN_THE_CHEST.search(seen))
    return bool(_SPEAKS_OF_LUNG.search(seen) or _OF_THE_WHOLE_CHEST.search(seen))


@lru_cache(maxsize=1024)
def named_regions(words: str) -> frozenset[str]:
    return frozenset(name for name, pattern in _REGIONS.items() if pattern.search(words))


def lies_in(words: str) -> frozenset[str]:
    """The regions in which a finding's own words put it."""
    return frozenset(name for name, pattern in _LIES_IN.items() if pattern.search(words))


def reaches(seen: Set[str], wanted: Set[str]) -> bool:
    """Whether an exam of the regions `seen` looks into any that is wanted."""
    through = word_list("exams")["runs-through"]
    return any(not wanted.isdisjoint((region, *through.get(region, ()))) for region in seen)


@lru_cache(maxsize=1024)
def in_view(seen: tuple[str, ...]) -> frozenset[str]:
    """These regions, with those that they run through or are a part of."""
    through, part_of = word_list("exams")["runs-through"], word_list("exams")["part-of"]
    return frozenset(
        name for region in seen for name in (region, part_of.get(region, region), *through.get(region, ()))
    )


def main_organ(where: Set[str]) -> str | None:
    """The organ that an exam of these regions is for, when nothing says otherwise."""
    return next(
        (organ for region, organ in word_list("exams")["main-organ"].items() if region in where), None
    )


def regions(exam: str, text: str) -> frozenset[str]:
    """Where the exam looked, by its title or else by what it describes. Empty when neither says."""
    title = exam_title(exam, text)
    named = named_regions(title)
    if "skeleton" in named:
        return frozenset({"skeleton"})
    if _WHOLE_BODY.search(title) and named <= {"chest"}:
        return _TRUNK
    if not named:
        seen = _stated(text)
        named = frozenset(name for name, parts in _DESCRIBED.items() if all(p.search(seen) for p in parts))
    return named | {"chest"} if covers_chest(exam, text) else named


def covers(exam: str, text: str, found: Iterable[str] = ()) -> tuple[str, ...] | None:
    """The organs that an exam shows, if only in part, given those in which its report `found` something."""
    if not (where := regions(exam, text)):
        return None
    how, seen = modalities(exam_title(exam, text)), set(map(whole_organ, found))
    return tuple(
        organ for organ, profile in profiles().items() if organ in seen or profile.is_shown(where, how)
    )


def names_another_part(title: str, is_a_part: bool) -> bool:
    """Of an image's header. A body-part code always names one, in words run together: CHESTABDPELVIS."""
    if _CHEST.search(title) or _CHEST_CODE.search(title):
        return False
    is_elsewhere = _FAR_FROM_THE_CHEST.search(title) or _MAY_SHOW_LUNG.search(title)
    return bool(is_elsewhere) or (
        is_a_part and title.upper() not in word_list("exams")["code"]["no-other-part"]
    )
