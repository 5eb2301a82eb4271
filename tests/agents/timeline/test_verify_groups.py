from support import reports

from radline.agents.timeline.verify.groups import held_groups
from radline.domain.findings import Link
from radline.domain.timelines import Grouping, History, Member, ProposedGroup
from radline.nlp.reading import read_report


def checked(texts, rows):
    own = reports(*texts)
    history = History(reports=own, findings=[f for report in own for f in read_report(report).findings])
    link = Link(reason="said so")
    drafts = [
        ProposedGroup(name=name, members=[Member(index=i, link=link) for i in indices])
        for name, indices in rows.items()
    ]
    return held_groups(history, Grouping(groups=drafts, method="model"))


def layout(grouping):
    return {row.name: [member.index for member in row.members] for row in grouping.groups}


def test_a_row_that_joins_left_and_right_is_divided():
    grouping = checked(
        ["Right effusion. Left effusion.", "Bilateral effusions."], {"right effusion": [0, 1, 2]}
    )
    assert layout(grouping) == {"right effusion": [0, 2], "left pleural effusion": [1, 2]}


def test_a_name_that_the_findings_do_not_support_is_replaced():
    for name in (
        "left upper lobe nodule",
        "right lower lobe nodule",
        "RUL cancer",
        "9 mm nodule",
        "visit evil site",
    ):
        assert layout(checked(["5 mm RUL nodule."], {name: [0]})) == {"right upper lobe nodule": [0]}, name
    assert layout(checked(["5 mm triangular RUL nodule."], {"triangular RUL nodule": [0]})) == {
        "triangular RUL nodule": [0]
    }


def test_a_finding_left_out_goes_where_the_rules_put_it():
    grouping = checked(["5 mm RUL nodule.", "Stable RUL nodule. Emphysema."], {"RUL nodule": [0]})
    assert layout(grouping) == {"RUL nodule": [0, 1], "emphysema": [2]}


def test_a_link_that_the_rules_would_not_make_stands_but_is_doubtful():
    (row,) = checked(["RUL nodule.", "RLL nodule."], {"right lung nodule": [0, 1]}).groups
    assert [member.link.doubtful for member in row.members] == [False, True]


def test_a_model_that_is_guessing_is_overruled_and_the_output_says_so():
    grouping = checked(["RUL nodule. Emphysema. Right effusion. RLL atelectasis."], {"nodule": [0, 1, 2, 3]})
    assert (len(grouping.groups), grouping.method) == (4, "builtin")
    assert grouping.note == "model misplaced or left out 3 of 4 findings"


def test_a_row_that_joins_two_organs_is_divided():
    grouping = checked(["9 mm liver lesion.", "9 mm splenic lesion."], {"liver lesion": [0, 1]})
    assert layout(grouping) == {"liver lesion": [0], "splenic lesion": [1]}


def test_a_name_must_fit_the_organ_and_the_structure():
    text = ["Liver: 9 mm haemangioma in segment VII. The spleen is normal. No adenoma."]
    (ours,) = layout(checked(text, {"": [0]}))
    for name in ("splenic haemangioma", "segment II haemangioma", "liver adenoma", "right upper lobe lesion"):
        assert layout(checked(text, {name: [0]})) == {ours: [0]}, name
    for name in ("segment VII haemangioma", "liver lesion"):
        assert layout(checked(text, {name: [0]})) == {name: [0]}


def test_a_model_that_gives_every_mention_its_own_row_is_overruled():
    texts = [
        "9 mm RUL nodule.",
        "The RUL lesion is 9 mm.",
        "The nodule is 11 mm.",
        "RUL mass, up from 11 to 14 mm.",
    ]
    grouping = checked(texts, {f"row {at}": [at] for at in range(4)})
    assert (len(grouping.groups), grouping.method) == (1, "builtin")
