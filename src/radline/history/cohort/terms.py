"""Words as terms, such as "type:metastasis", so that a filter and a report meet however each spells them."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from typing import get_args

from radline.domain.cohorts import Filter
from radline.domain.errors import InputError
from radline.domain.findings import Finding
from radline.domain.timelines import Result
from radline.nlp.attributes.scores import read_score, schemes
from radline.nlp.procedures.results import is_stated, words
from radline.nlp.words.kinship import family, has_habit
from radline.nlp.words.lexicon import REPORT_LISTS, WORD, concepts, synonyms, vocabulary, word_list
from radline.nlp.words.profiles import profiles

SUBSOLID = ("ground-glass", "part-solid", "subsolid")
Wanted = dict[str, list[tuple[str, ...]]]
"""For each field of a filter, its alternatives. An alternative is met when all its terms are."""
_DENSITY = re.compile(r"^(?:part-solid|ground-glass|subsolid|solid|calcified) ")
_SUBCATEGORY = re.compile(r"(\d|I{1,3}|IV)[ABCX]\d?|(TR) .*")
_DIAGNOSIS_WORD = re.compile(r"(?:non[\s-]?)?[^\W_]+", re.IGNORECASE)
_ENDINGS = ("carcinoma", "sarcoma", "adenoma", "lipoma", "blastoma")
_RESULT_WORDS = {"cancer": "malignant", "malignancy": "malignant", "nondiagnostic": "non-diagnostic"}


@lru_cache(maxsize=10_000)
def _phrase(text: str) -> str:
    return " ".join(re.findall(WORD, text.lower()))


CANCER = "cancer"
"""A type of the filter's own, since the word lists' "tumor" takes in the benign ones."""


def type_term(name: str) -> str:
    return f"type:{_phrase(name).removesuffix('s')}"


@cache
def _concept_names() -> dict[str, str]:
    return {type_term(name): name for name in concepts()}


def names_of(finding: Finding, plainly: bool = False) -> Iterator[str]:
    """Its concepts and its own nouns. `plainly` leaves out what it is only taken to be."""
    said = finding.type.partition("(")[0] if plainly else finding.type
    nouns = [noun.strip() for noun in re.split(r"[()]| and | or ", said) if noun.strip()]
    yield from finding.concepts[:1] if plainly else finding.concepts
    for noun in nouns:
        if name := _concept_names().get(type_term(noun)):
            yield name
        else:
            noun = _DENSITY.sub("", noun.lower())
            yield _concept_names().get(type_term(noun), noun)


def with_broader(names: Iterable[str], organ: str) -> tuple[str, ...]:
    return _with_broader(tuple(dict.fromkeys(names)), organ)


@lru_cache(maxsize=10_000)
def _with_broader(names: tuple[str, ...], organ: str) -> tuple[str, ...]:
    lists, found = word_list("types", __package__), dict.fromkeys(names)
    for name, organs in lists["in_an_organ"].items():
        if not found.keys().isdisjoint(organs.get(organ, ())):
            found[name] = None
    return tuple(found | {name: None for name, kinds in lists["covers"].items() if found.keys() & kinds})


def type_terms(name: str) -> Iterator[str]:
    """A "chest port" is a port, but subcutaneous emphysema is not emphysema: that has a list of its own."""
    yield type_term(name)
    parts = _phrase(name).split()
    endings = (type_term(" ".join(parts[at:])) for at in range(1, len(parts)))
    yield from (term for term in endings if term not in _concept_names())


def category_label(scheme: str, value: str) -> str:
    """ "Partial response" and "stable disease" name their own scheme."""
    return value if scheme == "response" else f"{scheme} {value}"


def category_terms(scheme: str, value: str) -> list[str]:
    broader = _SUBCATEGORY.fullmatch(value)
    labels = [scheme, category_label(scheme, value)]
    labels += [category_label(scheme, broader[1] or broader[2])] if broader else []
    return [f"category:{label.lower()}" for label in labels]


def diagnosis_terms(text: str, result: Result | None) -> list[str]:
    """Only of the words that the pathologist does not deny."""
    said = [_word(found[0]) for found in _DIAGNOSIS_WORD.finditer(text) if is_stated(text, *found.span())]
    said += [ending for ending in _ENDINGS if any(word.endswith(ending) for word in said)]
    return [f"result:{result}", *(f"diagnosis:{word}" for word in said)]


def _word(text: str) -> str:
    """ "Non-small" is one word, so that "small cell" does not find it."""
    return re.sub(r"[\s-]", "", text.lower()).removesuffix("s")


def _words(text: str) -> tuple[str, ...]:
    return tuple(f"diagnosis:{_word(word)}" for word in _DIAGNOSIS_WORD.findall(text))


def understood(given: Filter, is_stored: Callable[[str], bool]) -> Filter:
    """With each word as the lists have it. One that neither they nor any stored finding has is refused."""
    values = {
        "organ": map(organ_named, given.organ),
        "type": (_type(name, is_stored) for name in given.type),
        "category": map(_category, given.category),
        "diagnosis": (_diagnosis(name, is_stored) for name in given.diagnosis),
    }
    looks_back = bool(given.diagnosis or given.since or given.until) or "resolved" in given.growth
    update = {field: tuple(dict.fromkeys(own)) for field, own in values.items()}
    return given.model_copy(update={**update, "include_gone": given.include_gone or looks_back})


def organ_named(text: str) -> str:
    name = _phrase(text).replace(" ", "-").removeprefix("lymph-")
    if known := next((one for one in (name, name.removesuffix("s")) if one in profiles()), None):
        return known
    meanings = vocabulary("organs").meanings.get(tuple(_phrase(text).split()), ())
    hint = "".join(f" It belongs to {organ}." for _, organ in meanings if organ in profiles())
    raise InputError(f"There is no organ {text!r}; choose from {', '.join(profiles())}.{hint}")


def _type(text: str, is_stored: Callable[[str], bool]) -> str:
    if name := _concept_names().get(type_term(text)):
        return name
    if _phrase(text) in word_list("types", __package__)["cancer"]:
        return CANCER
    key = tuple(_phrase(text).split())
    meanings = [*vocabulary(*REPORT_LISTS).meanings.get(key, ()), *vocabulary("signs").meanings.get(key, ())]
    listed = next((value for kind, value in meanings if kind == "finding"), None)
    if listed and _phrase(text) in synonyms(listed):
        also = [f"{kind} {value}" for kind, value in meanings if kind in ("density", "side")]
        if also and listed != "granuloma":  # which is calcified unless a report says otherwise
            raise InputError(f"{text!r} is more than a type; give type {listed}, and {also[0]}.")
        return listed
    if key and (listed or is_stored(type_term(text))):
        return " ".join(text.lower().split())
    raise InputError(
        f"No word list and no stored finding has the type {text!r}. Give a noun such as nodule or"
        " metastasis; the organ, the side and the density have filters of their own."
    )


def _category(text: str) -> str:
    bare = {re.sub(r"\W", "", scheme.name.lower()): scheme.name for scheme in schemes()}
    if name := bare.get(re.sub(r"\W", "", text.lower())):
        return name
    if score := read_score(text.strip()):
        return category_label(score.name, score.value)
    raise InputError(
        f"There is no category {text!r}. Give a scheme and its value, such as Lung-RADS 4A;"
        f" the schemes are {', '.join(bare.values())}."
    )


def _diagnosis(text: str, is_stored: Callable[[str], bool]) -> str:
    name = " ".join(text.lower().split())
    if (result := _RESULT_WORDS.get(name, name)) in get_args(Result):
        return result
    rest = name
    for kind in ("malignant", "indeterminate", "benign"):
        rest = words("results", kind).sub(" ", rest)
    unlisted = {*_words(rest)}.difference(*map(_words, word_list("types", __package__)["histology"]))
    if _words(name) and (_disease(name) or all(map(is_stored, unlisted))):
        return name
    raise InputError(
        f"No word list and no stored pathology report has the diagnosis {text!r}. Give a pathologist's"
        f" words, or one of {', '.join(get_args(Result))}."
    )


def _disease(name: str) -> frozenset[str]:
    """Its true synonyms, such as HCC's. Those of findings.toml are too loose for a diagnosis."""
    listed = (synonyms(one.name) for one in concepts().values() if not one.is_of_the_lung)
    return next((own for own in listed if _phrase(name) in own), frozenset())


def wanted(asked: Filter) -> Wanted:
    """The index terms that a filter asks for. It must have been through `understood`."""
    diagnoses = [
        [(f"result:{name}",)] if name in get_args(Result) else map(_words, sorted({name, *_disease(name)}))
        for name in asked.diagnosis
    ]
    found: Wanted = {
        "type": [(type_term(name),) for name in asked.type],
        "side": [(f"side:{asked.side}",)] if asked.side else [],
        "density": [(f"density:{name}",) for name in asked.density],
        "growth": [(f"growth:{name}",) for name in asked.growth],
        "category": [(f"category:{name.lower()}",) for name in asked.category],
        "diagnosis": [terms for own in diagnoses for terms in own],
    }
    return {field: alternatives for field, alternatives in found.items() if alternatives}


def needs_a_lesion(asked: Filter) -> bool:
    """Whether all that it can match is focal or measured."""
    has_size = asked.min_mm is not None or asked.max_mm is not None
    is_focal = bool(asked.type) and all(has_habit("focal", [family(name)]) for name in asked.type)
    return has_size or (is_focal and "device" not in asked.type) or bool(asked.category or asked.diagnosis)


def unlisted_types(asked: Filter) -> list[str]:
    """Those that are matched by a report's own word, since the lists give them no synonyms."""
    return [name for name in asked.type if name not in concepts()]
