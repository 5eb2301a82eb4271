"""CT-RATE's 18 labels, and each organ's sentences, from the text of a chest CT report."""

from collections.abc import Collection
from dataclasses import dataclass

from radline.imaging.labels.sentences import LabelledSentence, label_sentences, labels_of, rules, wording
from radline.nlp.organs import ANY_ORGAN
from radline.nlp.text.tags import Tags
from radline.nlp.words.lexicon import concepts

LABELS = tuple(rules("ct_rate"))
ORGANS = {
    "lung": (
        "Lung nodule",
        "Lung opacity",
        "Atelectasis",
        "Consolidation",
        "Emphysema",
        "Pulmonary fibrotic sequela",
        "Mosaic attenuation pattern",
        "Interlobular septal thickening",
    ),
    "heart": (
        "Cardiomegaly",
        "Pericardial effusion",
        "Coronary artery wall calcification",
        "Arterial wall calcification",
    ),
    "mediastinum": ("Lymphadenopathy", "Hiatal hernia"),
    "pleura": ("Pleural effusion",),
    "trachea": ("Bronchiectasis", "Peribronchial thickening"),
}
"""As CPR-RAG assigns them. Medical material can be anywhere, so it has no organ."""

_ORGAN_OF_LABEL = {label: organ for organ, labels in ORGANS.items() for label in labels}
_ORGAN_OF_TAG = {
    **{organ: organ for organ in ORGANS},
    "airway": "trachea",
    "vessel": "heart",
    "node": "mediastinum",
    "hilum": "mediastinum",
}


@dataclass(frozen=True)
class CtReport:
    labels: frozenset[str]
    sentences: dict[str, list[LabelledSentence]]
    """By organ. One sentence may belong to several."""

    def text(self, organ: str) -> str:
        return " ".join(dict.fromkeys(_bare(sentence) for sentence in self.sentences[organ]))

    def findings(self, organ: str, labels: Collection[str]) -> list[str]:
        """For each of these labels of the organ, the plainest sentence that states it, or else its name."""
        chosen: list[LabelledSentence] = []
        for label in (name for name in ORGANS[organ] if name in labels):
            if not any(label in sentence.labels for sentence in chosen):
                stating = [sentence for sentence in self.sentences[organ] if label in sentence.labels]
                chosen.append(min(stating, key=_clutter, default=LabelledSentence(f"{label}.", "", Tags())))
        return [_bare(sentence) for sentence in chosen]


def read_ct_report(text: str) -> CtReport:
    sentences = label_sentences(text, "ct_rate")
    return CtReport(
        frozenset(labels_of(sentences)),
        {organ: [s for s in sentences if organ in _organs_of(s)] for organ in ORGANS},
    )


def _organs_of(sentence: LabelledSentence) -> Collection[str | None]:
    """Those of its labels; failing that, the first that it names."""
    if organs := {_ORGAN_OF_LABEL[label] for label in sentence.labels if label in _ORGAN_OF_LABEL}:
        return organs
    named = (
        concepts()[t.value].organ if t.kind == "finding" else t.value
        for t in sentence.tags.among("organ", "chest", "finding")
    )
    return [_ORGAN_OF_TAG.get(next((o for o in named if o not in ANY_ORGAN), ""))]


def _clutter(sentence: LabelledSentence) -> tuple[bool, int, int]:
    """A comparison with an earlier exam is the worst: it could never be true of another patient."""
    looks_back = sentence.tags.has("trend", "stable", "new") or sentence.tags.has_a("previous")
    return looks_back, len(sentence.labels), len(sentence.text)


def _bare(sentence: LabelledSentence) -> str:
    """Without an opening such as "When examined in the lung window;"."""
    text = wording("lead-in").sub("", sentence.text) or sentence.text
    return text[0].upper() + text[1:]
