"""Recognises a table's columns by the headers that hospital exports use, and by what stands under them."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache

from radline.readers.dates import parse_date
from radline.readers.items import NOT_DONE, is_placeholder

Columns = dict[str, list[int]]
"""The positions of each role's columns. Only the exam's title, the text and the aliases may have several."""

ROLES = {
    "patient": "Record number",
    "date": "Date of the exam",
    "text": "Report text",
    "id": "Accession or report id",
    "exam": "Exam title",
    "impression": "Impression",
    "recommendation": "Recommendation",
    "addendum": "Addendum",
    "line": "Line number, for a report on several rows",
    "status": "Report status",
    "issued": "Date that the report was signed",
    "version": "Version number of the report",
    "deleted": "Marks a row as deleted",
    "current": "Marks a row as the current version",
    "category": "Kind of document",
    "issuer": "Who issued the record number",
    "alias": "Another record number, such as the NHS number",
    "name": "Patient's name",
    "family_name": "Family name",
    "given_name": "Given name",
    "birth_date": "Date of birth",
    "sex": "Sex",
    "phone": "Phone number",
    "clinician": "Ordering clinician",
}
"""Each role, and how to describe it to a person."""
REQUIRED = ("patient", "date", "text")
NO_COLUMN = "none"
"""Given as a role's header, it keeps that role from being guessed."""
PROSE = ("text", "impression", "recommendation", "addendum")

_PARTS = {
    "PT": "(patient|pat|pt)",
    "NO": "(id|identifier|number|num|nbr|nr|no)",
    "WHEN": "(date|dt|dttm|dtm|datetime|dateandtime|time|ts|timestamp|on|at)",
    "EXAM": "(exam|examination|study|scan|procedure|proc|imaging|test|service|event)",
    "TEXT": "(text|txt|body|content|contents|narrative)",
    "MORE": r"(part)?(\d{1,2}|cont|contd|continued)?",
    "FLAG": "(flag|flg|yn|ind|indicator)?",
    "DOCTOR": "(provider|prov|physician|phys|clinician|doctor|dr|md|consultant|by)",
}
# Patterns for a header in lower case, less its spaces and punctuation. For each role the best come first.
# Stored patients and reports are known by the ids that this order picks, so add to the end of those two.
_HEADERS = {
    "patient": """patientid mrn patientmrn patmrnid medicalrecordnumber hospitalnumber hospitalno hospno
        nhsnumber subjectid patid ptid patientnumber patient PT?(primary|local|hospital|epic)?mrnNO?
        PT?med(ical)?rec(ord)?NO? mrNO? PTNO (hospital|hosp|chart|unit|ur|nhs|chi|nhi|crn)NO
        (e?mpi|urn|uhid|crn|chi|nhi|nhs|pid|chart)NO? (person|participant|subject|member)NO
        recordnumber pt""",
    "id": """reportid accession accessionnumber accessionno accessionnum accno acc noteid studyid examid
        orderid orderprocid (EXAM|order|rad)?(accession|accn|acc)NO? (report|document|exam|order)NO
        studyinstanceuid""",
    "date": """examdate studydate examdatetime studydatetime dateofexam dateofscan scandate
        examcompleteddate dateofservice servicedate proceduredate performeddate charttime chartdate examdttm
        completeddate performedon EXAMWHEN dos (date|datetime)(of)?EXAM
        EXAM?(performed|perform|perf|completed?|completion|done|acquired|acquisition|observation)WHEN?
        (date|datetime)(performed|completed|done) (EXAM(begin|start|end)|(begin|start|end)EXAM)WHEN?
        date datetime reportdate resultdate (report|reported|result|note)WHEN dateofreport""",
    "exam": """exam examdescription examname examtype examination studydescription procedure procedurename
        proceduredescription procname study description (EXAM|order)(description|descr|desc|name|title|type)
        (performed|ordered)EXAM orderable investigation modality modality(type|code|name) EXAMtitletext""",
    "text": """text reporttext narrative narrativetext report reportbody reportcontent notetext resulttext
        fullreport rptbody rpttext findings body
        (rad|radiology|radiologist|imaging|full|final|EXAM)?(report|rpt|narrative|interpretation)TEXT?MORE
        (rad|radiology|imaging)results?TEXT? (result|note|document|line|full|free)?TEXTMORE
        (report|rad|EXAM|other|additional|incidental)?findings?TEXT?MORE [bc]lobTEXT""",
    "impression": """impression impressiontext impressions conclusion
        (report|rad|radiology|radiologist|final|result)?(impressions?|conclusions?|opinion)TEXT?MORE""",
    "recommendation": """(report|rad|radiologist|followup|fu)?(recommendations?|recs?|advice)TEXT?MORE
        recommendedfollowup""",
    "addendum": "addendum addendumtext (report)?(addendum|addenda|addendums)TEXT?MORE",
    "line": """line linenumber lineno linenum
        (text|report|note|result|narrative|obx)?(line|lineseq|seq|sequence|segment|part|chunk|set)NO?
        (page|fragment|paragraph)NO? (line|text|sort)order (report)?section(name|type)?""",
    "status": "reportstatus resultstatus status notetype (report|rpt|result|EXAM|order)status(code|name)?",
    "issued": """finalizeddate finaliseddate signeddate finaldate storetime issued resultdate reportdate
        (report)?(finali[sz]ed|final|signed|verified|authori[sz]ed|approved|issued)WHEN
        date(finali[sz]ed|signed|verified|reported) (report|reported|result)WHEN
        (report|row|record)?(last)?(modified|updated?|edited|changed|amended|version)WHEN
        last(modified|updated?|edited) validfrom (dictated|dictation|transcribed)WHEN""",
    "version": "(report|rpt|result|note|doc|document|row|record)?(version|ver|revision|rev)(NO|seq)?",
    "deleted": """(is|row|record|report|soft)?(deleted?|del|void|voided|cancell?ed|retracted|withdrawn)FLAG
        (deleted|voided|retracted)WHEN (is|entered)?inerrorFLAG iserror""",
    "current": """(is)?(current|latest|active|valid)(version|row|record|report)?FLAG""",
    "category": "(note|doc|document|report|record)(type|category|class)(name|desc)? category",
    "issuer": """(PT|mrn|PTid)?(assigningauthority|assigningfacility|issuer) issuerofpatientid
        (mrn|PTid)(facility|site|hospital|source|system|authority)
        (facility|hospital|institution)(id|code|name)?""",
    # Only numbers that mean the same in every export. A "Patient ID" may start at 1 in each.
    "alias": "PT?(nhs|chi|nhi|ihi|e?mpi)NO? PT?(enterprise|national(health)?)PT?(mrn|NO)"
    " (previous|prev|prior|old|former|legacy|retired|surviving|merged(into|to|from)?)mrn",
    "name": "PTs?(full)?name fullname name patient pt namefull(formatted)?",
    "family_name": "PT?(last|family|sur|l)name PTlast",
    "given_name": "PT?(first|given|fore|f)names? PTfirst",
    "birth_date": "PTs?(dob|birthWHEN|dateofbirth) dob birthWHEN dateofbirth born birthday",
    "sex": "PTs?(sex|gender) (legal|birth|administrative)?(sex|gender)(code|name)?",
    "phone": "PT?(home|mobile|cell|primary|contact)?(phone|telephone|tel|mobile)NO? contactNO",
    "clinician": """(ordering|ordered|order|ord|referring|referred|ref|requesting|requested)DOCTOR(name)?
        referrer requester authori[sz]ingDOCTOR clinician""",
    # The rest have no role.
    "body part": "(bodypart|bodyregion|bodysite|anatomy)(examined)?",
    "context": """.*(indication|history|reason|comparison|technique|protocol|diagnos|icd|cpt|complaint).*
        clinical(?!impression|finding|report).*""",
}
_SAYS_REPORT = re.compile(r"report|rpt|result|notetype")
REPORT_STATUS = re.compile(
    r"final|prelim|sign|verif|unverif|complet|approv|authori|report|dictat|transcri|adden|append"
    r"|amend|correct"
    r"|edited|revised|cancel|entered.in.error|delet|void|retract|withdrawn|supersed|draft|partial"
    r"|provisional|wet"
    rf"|auth|unauth|modified|in.error|unsign|replaced|obsolete|reject|invalid|wrong|{NOT_DONE.pattern}",
    re.IGNORECASE,
)
_SECTION = re.compile(
    r"finding|impression|narrative|conclusion|recommend|addend|indication|history|clinical|technique|compar",
    re.IGNORECASE,
)
_TWO_WORDS = re.compile(r"[^\W\d_]{2},? +[^\W\d_]{2}")
_TITLE_OF_AN_EXAM = re.compile(r"\b(?:CT|XR|CXR|MRI|PET|chest|thorax)\b", re.IGNORECASE)


def plain_header(header: str) -> str:
    return re.sub(r"[\W_]+", "", header.lower())


def issuer_in(header: str) -> str:
    """The issuer that a header names: "NHS No" and "Patient NHS Number" give the same one."""
    return re.sub(f"^{_PARTS['PT']}|{_PARTS['NO']}$", "", plain_header(header)) or plain_header(header)


def is_name(value: str) -> bool:
    return not any(map(str.isdigit, value)) or _TWO_WORDS.search(value) is not None


def says_report_status(header: str) -> bool:
    """Under any other header, "D" could as well mean deceased as deleted."""
    return _SAYS_REPORT.search(plain_header(header)) is not None


def could_be(header: str, role: str) -> bool:
    return role in _ranks(header)


def is_known(header: str) -> bool:
    """Whether it says that its column holds something other than report text."""
    return any(role not in PROSE for role in _ranks(header))


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    """For each role, one pattern whose named groups are its ranks."""

    def spelled(pattern: str) -> str:
        return re.sub("|".join(_PARTS), lambda part: _PARTS[part[0]], pattern)

    return [
        (role, re.compile("|".join(f"(?P<r{n}>{spelled(one)})" for n, one in enumerate(patterns.split()))))
        for role, patterns in _HEADERS.items()
    ]


@lru_cache(maxsize=1024)
def _ranks(header: str) -> dict[str, int]:
    """Each role that the header could have, and how well it fits. A remark in brackets may be left out.

    Beside a date that is only its format. Beside anything else it may mean another thing, and ranks last.
    """
    if len(header) > 80:
        return {}
    forms = plain_header(re.sub(r"\(.*\)|\[.*\]", "", header)), plain_header(header)
    return {
        role: int(str(match.lastgroup)[1:]) + (100 if form != forms[1] and role != "date" else 0)
        for role, pattern in _patterns()
        for form in forms
        if (match := pattern.fullmatch(form))
    }


def find_columns(
    header: Sequence[str], named: Mapping[str, str], rows: Sequence[Sequence[str]] = ()
) -> Columns:
    """`named` gives the header of any role that we would not recognise. `rows` are the first under it."""
    given = named_columns(header, named)
    taken = {at for positions in given.values() for at in positions}
    candidates: Columns = {}
    ranked = ((rank, at, role) for at, cell in enumerate(header) for role, rank in _ranks(cell).items())
    for _, at, role in sorted(ranked):
        if role not in named and (at not in taken or role in ("id", "issued")):
            candidates.setdefault(role, []).append(at)

    @cache
    def values(at: int) -> set[str]:
        return {row[at].strip() for row in rows if at < len(row) and not is_placeholder(row[at])}

    found = {
        role: _chosen(role, places, header, values) for role, places in candidates.items() if role in ROLES
    }
    columns = {role: places for role in ROLES if (places := given.get(role) or found.get(role))}
    if "name" in columns and columns["name"] == columns.get("patient"):
        del columns["name"]
    if "alias" in found:
        columns["alias"] = [at for at in found["alias"] if [at] != columns.get("patient")]
    if "exam" in found and plain_header(header[found["exam"][0]]).startswith("modality"):
        columns["exam"] += candidates.get("body part", [])[:1]
    if "text" not in columns and "text" not in named and "impression" in columns:
        columns["text"] = columns.pop("impression")
    return {role: places for role, places in columns.items() if places}


def named_columns(header: Sequence[str], named: Mapping[str, str]) -> Columns:
    return {role: places[:1] for role, name in named.items() if (places := positions(header, name))}


def positions(header: Sequence[str], name: str) -> list[int]:
    """By its exact spelling if that is there, since "Patient" and "Patient #" differ only in punctuation."""
    exact = [at for at, cell in enumerate(header) if cell.strip() == name.strip()]
    return exact or [at for at, cell in enumerate(header) if plain_header(cell) == plain_header(name) != ""]


def _chosen(
    role: str, places: list[int], header: Sequence[str], values: Callable[[int], set[str]]
) -> list[int]:
    if role in (*PROSE, "alias"):
        return sorted(places)
    if role == "status":
        return [
            at for at in places if says_report_status(header[at]) or _are_statuses(header[at], values(at))
        ][:1]
    if role not in _FITS:
        return places[:1]
    fitting = [at for at in places if 2 * sum(map(_FITS[role], values(at))) > len(values(at))]
    if role == "patient" and plain_header(header[places[0]]) != "patient" and values(places[0]):
        # An id may be all letters, so only what reads as a name gives way.
        return (fitting if any(map(_TWO_WORDS.search, values(places[0]))) and fitting else places)[:1]
    return (fitting or [at for at in places if role in REQUIRED or not values(at)])[:1]


def _are_statuses(header: str, values: set[str]) -> bool:
    words = [value for value in values if len(value) > 1]
    known = sum(bool(REPORT_STATUS.match(word)) for word in words)
    # A site's own words for an exam's steps must not hide its cancellations.
    return (
        not values or 2 * known > len(words) or (known > 0 and not plain_header(header).startswith("status"))
    )


_FITS: dict[str, Callable[[str], bool]] = {
    "patient": lambda value: not is_name(value),
    "date": lambda value: parse_date(value, "month-first") is not None,
    "line": lambda value: value.replace(".", "", 1).isdecimal() or _SECTION.match(value) is not None,
    "name": lambda value: is_name(value) and not _TITLE_OF_AN_EXAM.search(value),
}
"""Of the columns that a role's headers point to, the first is taken in which most values fit."""
