from support import store_histories
from support.workspace import serving

OVERDUE = [("2020-01-01", "CT CHEST", "A 7 mm right upper lobe nodule. Recommend chest CT in 6 months.")]


def test_a_program_works_the_list():
    store_histories(P1=OVERDUE, P2=OVERDUE)
    with serving() as client:

        def listed(**asked):
            return [one["patient_id"] for one in client.get("/api/worklist", params=asked).json()["patients"]]

        def post(path, **fields):
            return client.post(f"/api/{path}", json={"patient_id": "P1", "by": "Jo", **fields})

        stale = client.get("/api/patients/P1").json()["revision"]
        assert post("contacts", outcome="no answer").json()["log"][0]["signed"]["by"] == "Jo"
        assert (listed(contact="tried"), listed(search="p2", status="overdue")) == (["P1"], ["P2"])
        assert post("letters", to="clinician").json()["text"].endswith("Jo")
        assert post("actions/undo", revision=stale, kind="contact", number=1).status_code == 409
        revision = client.get("/api/patients/P1").json()["revision"]
        log = post("actions/undo", revision=revision, kind="contact", number=1).json()["log"]
        assert [(line["what"], bool(line["undone"])) for line in log] == [
            ("no answer", True),
            ("letter", False),
        ]

        refused = [
            post("contacts", outcome="busy"),
            post("contacts", outcome="reached", patient_id="P9"),
            post("letters", item_ids=["wrong"]),
            client.get("/api/worklist?due_within=0"),
            client.get("/api/exports/worklist?organ=spleem"),
            client.get("/worklist?new_since=yesterday"),
            client.get("/letter?patient_id=P9"),
        ]
        assert [reply.status_code for reply in refused] == [422, 404, 404, 422, 400, 422, 404]
        assert client.get("/worklist?search=&status=&risk=&offset=500").text.count("<article") == 2
