import pytest
from support import read


def rows(text):
    return [(f.organ, f.size_mm, f.measurement and f.measurement.previous_mm) for f in read(text).findings]


@pytest.mark.parametrize(
    "table",
    [
        "| Site | Prior (mm) | Now |\n|---|---|---|\n| LLL nodule | 7 | 11 |\n| Liver mass | 40 | 32 |",
        "Site | Current | Prior\nLLL nodule | 11 mm | 7 mm\nLiver mass | 32 mm | 40 mm",
        "Site\tBaseline\tPrior\tToday\nLLL nodule\t5\t7\t11\nLiver mass\t55\t40\t32",
        "Site\tToday\tPrior\tBaseline\nLLL nodule\t11\t7\t5\nLiver mass\t32\t40\t55",
        "Lesions (cm)   03/09/2024   11/20/2023\n"
        "LLL nodule     1.1          0.7\nLiver mass     3.2          4.0",
        "Site | 20/02/2024 | 03/05/2024\nLLL nodule | 7 | 11\nLiver mass | 40 | 32",
        "Site | Oct 2024 | Feb 2024\nLLL nodule | 11 | 7\nLiver mass | 32 | 40",
        "Site ..... Was ..... Now\nLLL nodule ..... 7 mm ..... 11 mm\nLiver mass ..... 40 mm ..... 32 mm",
        "Lesion,Site,Size (mm),Prior (mm)\n1,LLL,11,7\n2,Liver,32,40",
        "Site Prior Current\nLLL nodule 7 mm 11 mm\nLiver mass 40 mm 32 mm",
        "Site | New | Old\nLLL nodule | 11 | 7\nLiver mass | 32 | 40\nSum | 43 | 47",
        "Site | Size | Prior | Prior SUVmax\nLLL nodule | 11 | 7 | 2.5\nLiver mass | 32 | 40 | 9.1",
        "Site         Size     Size\n             (now)    (prior)\n"
        "LLL nodule   11       7\nLiver mass   32       40",
        "        Lesion 1   Lesion 2\nSite    LLL        Liver\n"
        "Size    11 mm      32 mm\nPrior   7 mm       40 mm",
    ],
)
def test_each_row_has_its_current_and_previous_size(table):
    assert rows(table) == [("lung", 11, 7), ("liver", 32, 40)]


@pytest.mark.parametrize(
    "table",
    [
        "Site | Prior | Current\nLLL nodule | | 11",
        "Site         Prior   Current\nLLL nodule           11",
        "Site         Size (cm)\nLLL nodule   1.1",
        "Lesion | Site | Baseline (mm)\n1 | LLL | 11",
    ],
)
def test_a_lone_size_is_the_current_one(table):
    assert rows(table) == [("lung", 11, None)]


def test_a_column_of_short_axes_is_kept():
    (node,) = read("Site | Long axis | Short axis\nSubcarinal node | 24 | 15").findings
    assert (node.size_mm, node.short_axis_mm) == (24, 15)
