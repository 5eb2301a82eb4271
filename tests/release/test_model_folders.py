"""Opens the model folders that each release wrote. `make_models.py` makes a release's archive."""

import json
import tarfile
from pathlib import Path

import pytest

from radline.imaging.folder import FORMAT

ARCHIVES = sorted(Path(__file__).parent.glob("models-*.tar.xz"))
REPORT = {"cxr": ["xray.png", "--precedents", "99"], "ct": ["scan.nii.gz"]}
"""The arguments that draft a report of patient-0's training image."""


@pytest.fixture(autouse=True, params=ARCHIVES, ids=lambda path: path.name)
def _unpacked(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")


def approximately(value):
    """Floats differ between processors. The tolerance is relative, as most probabilities are tiny."""
    if isinstance(value, dict):
        return {key: approximately(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(approximately, value))
    return pytest.approx(value, rel=0.01, abs=0) if isinstance(value, float) else value


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_model_says_what_it_said_in_its_own_release(radline):
    recorded = json.loads(Path("outputs.json").read_text())
    assert {run["command"][0] for run in recorded} == set(REPORT)
    for run in recorded:
        result = radline(*run["command"])
        assert result.status == 0, result.err
        now = json.loads(result.out)
        kept = {name: value for name, value in run["output"].items() if name not in ("notice", "warnings")}
        assert {name: now[name] for name in kept} == approximately(kept)


@pytest.mark.parametrize("kind", REPORT)
def test_forget_purges_it(kind, radline):
    def precedents():
        result = radline(kind, "report", *REPORT[kind], "--model", kind, "--json")
        return json.loads(result.out)["precedents"]

    own = max(precedents(), key=lambda precedent: precedent["similarity"])["case"]
    assert radline("forget", "patient-0", "--model", kind, "--yes").status == 0
    assert precedents()
    assert own.encode() not in b"".join(contents(kind).values())
    assert radline("forget", "patient-0", "--model", kind, "--yes").status == 2


@pytest.mark.parametrize("kind", REPORT)
@pytest.mark.parametrize("keeps_its_fields", [True, False])
def test_a_newer_folder_is_refused_untouched(kind, keeps_its_fields, radline):
    card = Path(kind, "model.json")
    fields = json.loads(card.read_text()) if keeps_its_fields else {}
    card.write_text(json.dumps(fields | {"format": FORMAT + 1}))
    Path("manifest.csv").write_text("image,patient_id,report\nxray.png,P1,The lungs are clear.\n")
    before = contents(kind)
    for command in (
        [kind, "report", *REPORT[kind], "--model", kind],
        [kind, "train", "manifest.csv", "--out", kind],
        ["forget", "patient-0", "--model", kind, "--yes"],
    ):
        result = radline(*command)
        assert (result.status, "newer Radline" in result.err) == (2, True), command
    assert contents(kind) == before
