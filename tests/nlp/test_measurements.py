import pytest
from support import read


@pytest.mark.parametrize(
    ("text", "size", "short"),
    [
        ("Subcarinal node, 27 x 20 mm.", 27, 20),
        ("Portacaval node 13 mm in short axis.", 13, 13),
        ("Right paratracheal node measuring 1.8 x 1.2 cm (short axis 1.2 cm).", 18, 12),
        ("Left axillary node, short axis 9 mm, long axis 21 mm.", 21, 9),
        ("Left axillary node 21 mm, short axis 9 mm.", 21, 9),
        ("Subcarinal node 11 mm in short axis (previously 19 mm).", 11, 11),
        ("Subcarinal node 14 mm, previously 19 mm in short axis.", 14, None),
        ("Subcarinal node, 14 mm.", 14, None),
        ("Liver lesion, 27 x 20 mm.", 27, None),
    ],
)
def test_a_short_axis_is_kept_beside_the_largest_dimension(text, size, short):
    finding = read(text).findings[0]
    assert (finding.size_mm, finding.short_axis_mm) == (size, short)


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("Rectal tumour 6 cm from the anal verge, 42 mm long.", 42),
        ("Left breast mass at 4:00, 5 cm FN, measures 8 mm.", 8),
        ("Right breast mass 7 cm from the nipple.", None),
        ("Pelvic mass, 36 x 31 mm axially and 45 mm top to bottom.", 45),
        ("L1 fracture with 40% height loss and 7 mm retropulsion.", None),
        ("Liver metastasis has shrunk by 30% to 14 mm (20 mm).", 14),
        ("Pancreatic mass 1.9 x 1.6 cm, earlier 1.3 cm.", 19),
        ("Dilated common bile duct (normal < 6 mm), 12 mm.", 12),
        ("Aortic aneurysm below the 5.5 cm threshold at 4.8 cm.", 48),
        ("The right kidney measures 11 cm and contains a 2 cm cyst.", 20),
        ("The spleen is normal in size (10.2 cm) however shows a 6 mm lesion.", 6),
        ("9 mm nodule in a 5 cm right thyroid lobe.", 9),
        ("Left subdural haematoma with 6 mm of midline shift.", None),
        ("Sigmoid wall thickening of 11 mm.", 11),
        ("Gallbladder wall is thickened to 6 mm.", 6),
        ("ETT 5 cm.", None),
        ("14 French, 4.7 mm pigtail catheter in the right pleural space.", None),
    ],
)
def test_a_size_is_the_findings_own(text, size):
    findings = read(text).findings
    assert min(findings, key=lambda f: f.needs_row).size_mm == size


def test_a_tube_that_has_moved_has_not_grown():
    (finding,) = read("ETT at 5 cm, previously 2 cm.").findings
    assert (finding.size_mm, finding.change) == (None, None)


@pytest.mark.parametrize(
    ("text", "volume"),
    [
        ("RUL nodule, previously 400 mm3, now 620 mm3.", 620),
        ("RUL nodule 620 mm3 (was 400 mm3).", 620),
        ("Left frontal haematoma, about 30 ml.", 30_000),
        ("20 mm right effusion following drainage of 800 ml.", None),
    ],
)
def test_a_volume_is_the_current_one(text, volume):
    assert read(text).findings[0].measurement.volume_mm3 == volume


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Lingular nodule, 9 mm in long axis by 5 mm in short axis.", {"axes_mm": (9, 5), "short_mm": 5}),
        ("Lingular nodule, 11 x 7 mm for a mean of 9 mm.", {"axes_mm": (11, 7), "mean_mm": 9}),
        ("Part-solid lingular nodule, 14 mm, solid 4 mm.", {"axes_mm": (14,), "solid_mm": 4}),
        ("Lobe: RML\nType: solid\nMax diam (mm): 8\nPerp diam (mm): 6", {"axes_mm": (8, 6)}),
    ],
)
def test_each_number_is_given_its_own_role(text, expected):
    assert read(text).findings[0].measurement.model_dump(exclude_defaults=True) == expected


def test_the_lesions_of_a_list_share_its_density():
    found = read("Calcified granulomas, 7 mm in the lingula and 3 mm in the right lower lobe.").findings
    assert [finding.density for finding in found] == ["calcified", "calcified"]


@pytest.mark.parametrize(
    ("words", "previous"),
    [
        ("is down 16 mm to", None),
        ("down 16 mm to", None),
        ("has decreased by 16 mm to", None),
        ("grew from 16 mm to", 16),
    ],
)
def test_the_amount_of_a_change_is_no_previous_size(words, previous):
    measurement = read(f"The right upper lobe mass {words} 22 mm.").findings[0].measurement
    assert (measurement.axes_mm, measurement.previous_mm) == ((22,), previous)
