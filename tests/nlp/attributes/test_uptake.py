import pytest
from support import read


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Avid RUL mass, SUV max 16.4, 4.9 x 3.9 cm.", [16.4]),
        ("RUL nodule (SUVmax=3,1).", [3.1]),
        ("There is a mass in the left upper lobe. The max SUV is 1.96 (previously 3.1).", [1.96]),
        ("LUL mass (2.0 cm, SUVmax 3.1; previously 4.3 cm, SUVmax 13.2).", [3.1]),
        ("LUL mass, whose SUV has fallen from 8.2 to 3.1.", [3.1]),
        ("LUL mass, SUV 1.9 from 6.8.", [1.9]),
        ("LUL mass, previously SUV 9.0, now 4.2.", [4.2]),
        ("LUL mass, SUV 9.0 on the prior study and SUV 4.2 today.", [4.2]),
        ("LUL mass 13 mm (27 mm, SUV 14.2 previously).", []),
        ("LUL mass, less avid than the liver (SUV 2.9).", []),
        ("LUL mass. Blood pool SUV 1.9, liver SUV 2.6.", []),
        ("LUL mass above mediastinal blood pool (SUVmax 1.8), with an SUVmax of 5.5.", [5.5]),
        ("Avid lesion in the liver (SUV 7.7).", [7.7]),
        ("Segment V lesion just above liver background, SUV 3.8.", [3.8]),
        ("RUL mass (SUVmax 12.0) and a subcarinal node (SUVmax 6.1).", [12.0, 6.1]),
        ("RUL mass and a subcarinal node. SUV 6.1.", []),
        ("RUL mass. The tonsils are symmetric, SUV 4.0.", []),
    ],
)
def test_only_a_lesions_current_suv_is_kept(text, expected):
    assert [f.suv for f in read(text).findings if f.suv] == expected
