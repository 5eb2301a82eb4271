from support import reports

from radline.agents.timeline.assign_e5 import E5Assigner
from radline.domain.timelines import Grouping, History, ProposedGroup
from radline.models.e5 import E5
from radline.nlp.reading import read_report


class Indifferent(E5):
    """Every name is as near as every other."""

    def embed_documents(self, texts):
        return [[1.0] for _ in texts]


def assigned(*names):
    own = reports("9 mm RUL nodule. 8 mm liver lesion. 12 mm left adrenal nodule.")
    history = History(reports=own, findings=read_report(own[0]).findings)
    named = Grouping(groups=[ProposedGroup(name=name) for name in names])
    grouping = E5Assigner(Indifferent("intfloat/e5-small-v2"), False).assign(history, named)
    return [
        (group.name, [history.findings[m.index].organ for m in group.members]) for group in grouping.groups
    ]


def test_a_finding_goes_only_to_a_name_of_its_organ():
    assert assigned("liver lesion", "RUL nodule") == [("liver lesion", ["liver"]), ("RUL nodule", ["lung"])]


def test_a_name_with_no_organ_has_a_group_in_each():
    assert assigned("lesion") == [("lesion", ["adrenal"]), ("lesion", ["liver"]), ("lesion", ["lung"])]
