"""CheXpert's 14 classes, from the text of an X-ray report."""

from radline.imaging.labels.sentences import Certainty, label_sentences, labels_of, rules

NO_FINDING = "No Finding"
CLASSES = (NO_FINDING, *rules("chexpert"))
FIVE = ("Atelectasis", "Cardiomegaly", "Consolidation", "Edema", "Pleural Effusion")


def chexpert_labels(report: str) -> dict[str, Certainty]:
    """The classes that the report asserts or leaves in doubt."""
    labels = labels_of(label_sentences(report, "chexpert"))
    if labels.keys() <= {"Support Devices"}:
        labels[NO_FINDING] = "present"
    return labels
