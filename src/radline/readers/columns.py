"""Recognises a table's columns by the headers that hospital exports use."""

import re
from collections.abc import Mapping, Sequence

REQUIRED = ("patient", "date", "text")

# For each role, the best header comes first. Case, spaces and punctuation do not matter.
_HEADERS = {
    "patient": """patientid mrn patientmrn patmrnid medicalrecordnumber hospitalnumber hospitalno hospno
        nhsnumber subjectid patid ptid patientnumber patient""",
    "id": """reportid accession accessionnumber accessionno accessionnum accno acc noteid studyid examid
        orderid orderprocid""",
    "date": """examdate studydate examdatetime studydatetime dateofexam dateofscan scandate
        examcompleteddate dateofservice
        servicedate proceduredate performeddate charttime chartdate examdttm completeddate performedon
        date reportdate resultdate""",
    "exam": """exam examdescription examname examtype examination studydescription procedure procedurename
        proceduredescription procname study description modality""",
    "text": """text reporttext narrative narrativetext report reportbody reportcontent notetext resulttext
        fullreport rptbody rpttext findings body""",
    "impression": "impression impressiontext impressions conclusion",
    "addendum": "addendum addendumtext",
    "line": "line linenumber lineno linenum",
    "status": "reportstatus resultstatus status notetype",
    "issued": "finalizeddate finaliseddate signeddate finaldate storetime issued resultdate reportdate",
}
ROLES = tuple(_HEADERS)


def plain_header(header: str) -> str:
    return re.sub(r"[\W_]+", "", header.lower())


def header_positions(header: Sequence[str]) -> dict[str, int]:
    """Each plain header's position. Of two that are alike, the first counts."""
    return {plain_header(cell): index for index, cell in reversed(list(enumerate(header)))}


def find_columns(header: Sequence[str], named: Mapping[str, str]) -> dict[str, int]:
    """Each role's position. `named` gives the header of any role that we would not recognise."""
    positions = header_positions(header)
    columns = {}
    for role, known in _HEADERS.items():
        wanted = [plain_header(named[role])] if role in named else known.split()
        if found := [positions[name] for name in wanted if name in positions]:
            columns[role] = found[0]
    if "text" not in columns and "text" not in named and "impression" in columns:
        columns["text"] = columns.pop("impression")
    return columns
