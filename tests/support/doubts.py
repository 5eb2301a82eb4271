"""Stores patients with each kind of doubt."""

from radline import Settings
from radline.service.review import queue
from radline.service.review.queue import list_queue
from support import HEADER, store_histories, write_csv
from support.correcting import change, correct
from support.servers import sentence_model

GROWING = [
    ("2020-01-01", "CT ABDOMEN", "Left adrenal mass measures 38 mm. A 9 mm liver cyst."),
    (
        "2021-01-01",
        "CT ABDOMEN",
        "Heart is <clearly normal>. Left adrenal nodule is 22 mm, previously 16 mm.",
    ),
]
"""The size that it quotes is not the earlier report's, so the link is doubtful."""
ADVISED = [("2022-01-01", "CT CHEST", "A 7 mm right upper lobe nodule. To be correlated with PET.")]
SLIGHT = [("2019-01-01", "CT ABDOMEN", "LIVER: Diffusely low in attenuation.")]
PAIR = [
    ["0123", "A", "2020-01-01", "CT CHEST", "A 7 mm lung nodule.", "Lee, Ann", "1950-02-03"],
    ["123", "B", "2021-01-01", "CT CHEST", "A 9 mm lung nodule.", "Lee, Ann B", ""],
]


def queued(**settings):
    return [(one.patient_id, one.kind) for one in list_queue(Settings(**settings)).entries]


def store_a_pair(radline):
    radline("timeline", write_csv("pair.csv", PAIR, [*HEADER, "name", "birth_date"]), "--llm", "builtin")


def store_disputes(radline, model_server):
    """A leading model reads the earlier size of P1's nodule, and another interval."""
    first, advice = "The right upper lobe nodule was 5 mm and is now 8 mm.", "Follow-up CT in 6 months."

    def script(request):
        reply = sentence_model(request)
        finding = {"quote": first, "type": "nodule", "organ": "lung", "size_words": "5 mm", "size_mm": 5}
        advised = {"quote": advice, "kind": "imaging", "test": "MRI"}
        return reply | {"findings": [finding], "recommendations": [advised]} if "findings" in reply else reply

    model_server(script, lead="model")
    radline("timeline", write_csv("in.csv", [["P1", "R1", "2020-01-01", "CT CHEST", f"{first} {advice}"]]))


def store_flags():
    """The report of P1 is amended, so that one correction may still hold and the other cannot."""
    text = "A 6 mm right upper lobe nodule. Small right effusion."
    store_histories(P1=[("2020-01-01", "CT CHEST", text)])
    correct("resize", "nodule", "R1", size_mm=7)
    correct("dismiss", "effusion", "R1")
    store_histories(P1=[("2020-01-01", "CT CHEST", text.replace("Small", "Large"))])


def answer(key):
    """Answers the first doubt of the queue."""
    item = queue.focus(Settings()).item
    return queue.answer(change(queue.Answering, id=item.id, key=key), Settings())
