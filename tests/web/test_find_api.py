from support import store_histories
from support.workspace import serving

MARKUP = "<img src=x onerror=alert(1)>"


def test_the_api_and_the_page_take_a_filter_and_keep_text_as_text():
    nodule = [("2020-01-01", "CT CHEST", "A 9 mm solid lingular nodule.")]
    store_histories(**{f"P{n:02}": nodule for n in range(51)}, **{MARKUP: nodule})
    with serving() as client:
        asked = {"type": ["mets", "nodule"], "density": "solid,calcified", "min_mm": 6, "offset": 50}
        found = client.get("/api/find", params=asked).json()
        assert (found["total"], found["filter"]["type"]) == (52, ["metastasis", "nodule"])
        assert [match["patient_id"] for match in found["patients"]] == ["P49", "P50"]
        assert client.get("/api/find", params={"colour": "red"}).status_code == 422
        assert "'whorl'" in client.get("/api/find", params={"type": "whorl"}).json()["detail"]
        assert (
            "needs a model" in client.post("/api/find/question", json={"question": "Who?"}).json()["detail"]
        )

        page = client.get("/find", params={"type": "nodules", "organ": ""}).text
        assert "?type=nodule&amp;unsure=false&amp;offset=50" in page
        assert "Ask across patients" not in page
        refused = client.get("/find", params={"type": MARKUP, "side": MARKUP})
        assert refused.status_code == 400
        assert "<img" not in page + refused.text
        assert "&lt;img" in page
        assert "&lt;img" in refused.text
