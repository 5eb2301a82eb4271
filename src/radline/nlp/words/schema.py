"""The names that the word lists use, as types, so that a misspelt one fails the type check."""

from typing import Literal

Kind = Literal[
    # Quantities, which are matched by pattern, and findings.toml
    "size", "area", "percent", "volume", "image", "date", "finding",
    # anatomy.toml
    "side", "level", "zone", "unit", "segment", "chest", "organ", "density", "trait",
    # organs.toml
    "structure",
    # cues.toml and denials.toml
    "negation", "except", "hedge", "same", "conjunction", "bracket", "verb", "landmark", "purpose", "trend",
    "comparative", "grade", "partly", "left-over", "time", "part", "bound", "degree", "adjective",
    "article", "count", "relative", "pronoun", "emphasis", "symptom", "general", "unassessed", "normal",
    "filler", "correction", "plain", "need", "undone", "unasserted", "tense",
    # advice.toml
    "advice", "imaging", "clinical", "protocol", "specialty", "visit", "biopsy", "referral", "done",
    "withdrawn", "urgent", "condition", "guideline",
    # remarks.toml
    "remark",
    # headings.toml
    "section", "field",
]  # fmt: skip
"""What a tag is: the name of a table in a word list."""

WordClass = Literal[
    "preposition", "participle", "any-longer", "any-tissue",
    "target-noun", "secondary-sign", "shift", "appearing", "metabolic-equivalent",
    "colon", "comma", "question-mark", "bare-and", "possessive", "plural-pronoun", "stand-in", "collective",
    "distributive", "plural-verb", "plural-predicate", "past-copula", "reporting-verb", "containing",
    "displacing", "noun-denial", "verb-denial", "pair-denial", "refusal", "bare-denial", "answers-label",
    "closing-denial", "aside-denial", "poorly-seen", "denies-in-principle", "query", "bare-hedge",
    "not-excluded", "afterthought", "differential", "cause", "background", "trend-adjective", "trend-noun",
    "disease-course", "bare-new", "once", "clearing", "thickness", "part-of", "residual", "comparison",
    "less-than", "above-normal", "normal-structure", "more-air", "restored", "today", "previous", "weak-past",
    "past-tense", "origin", "halo", "direction", "direction-phrase", "plural-place", "both-lungs",
    "two-sided-zone", "bare-both", "counting-side", "largest", "confining", "pleural-lining",
    "bare-ground-glass", "list-heading", "cross-reference", "attribute-key", "description-key", "change-key",
    "repeat", "another-exam", "advising", "imperative", "grading-scheme", "wide-exam", "state", "likeness",
    "perfect", "disease-ending", "no-disease", "no-noun", "narrows-a-denial", "head-exam", "organ-adjective",
    "somewhere-else", "in-every-organ", "harmless", "presenting", "opening-denial", "change-noun",
    "supposing", "quality", "tidying", "numbered-segment", "angle", "apex", "acquiring", "dated-new",
    "joins-sizes", "before-a-size", "other-unit", "remark-heading", "background-heading", "alternative",
    "ambiguous-follow", "referring", "to-the-end", "possibility",
    "shape", "all-over", "fraction", "holding", "whole-course", "normal-air", "named-disease", "retake",
    "staying", "in-step", "or-smaller", "pointing", "turned-down", "outcome", "hiding", "trace", "but",
    "of-size", "moved-by", "vital", "recurring", "persisting", "effusion", "favouring", "collection",
]  # fmt: skip
"""A key of classes.toml."""
