"""Tells a report that can be read from one in another language, a placeholder or a missed exam.

The engine would find nothing in those, and that would pass for a normal exam.
"""

import re

from radline.nlp.layout.sections import read_passages
from radline.nlp.text.tags import tag

_JUDGED_CHARACTERS = 1500
_LONGEST_PLACEHOLDER = 600
_WORD = re.compile(r"[^\W\d_]+")


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Neither list has a word that the other side also writes, such as "no", "in", "normal", "nodule" or "des".
_ENGLISH = _set("""
    the and with without there are were has have not this that which from for seen noted within than since
    right left upper lower middle both lung lungs chest heart clear mild small large new unchanged size mass
    unremarkable acute disease evidence effusion effusions opacity opacities recommend recommended follow
    months prior previous negative limits likely node nodes lymph bone bones liver view views rt lt
    rul rml rll lul lll nad wnl cardiomegaly pulmonary airspace scarring thickening
""")
_FOREIGN = _set("""
    der das und kein keine keiner keinen ohne im mit nicht nach bei von zur zum ein eine ist sind oder rechts
    rechten linken links lunge lungen befund beurteilung normalbefund unauffällig unauffälliger rundherd
    oberlappen unterlappen pleuraerguss erguss kontrolle beidseits herz regelrecht
    le les du une dans avec sans pas aux est sur et droit droite gauche poumon poumons pulmonaire pulmonaires
    épanchement supérieur inférieur anomalie examen thoracique contrôle mois aucun aucune
    el los las del una sin en por que se hay derecho derecha izquierdo izquierda pulmón pulmones pulmonar
    pulmonares derrame hallazgos nódulo nódulos lóbulo meses alteraciones tórax estudio
    não sem com uma dos direito direita esquerdo esquerda pulmão pulmões lobo alterações achados
    il della nel nella di senza destro destra sinistro sinistra polmone polmoni polmonare polmonari nodulo
    noduli versamento mesi norma
    het een geen van zijn niet rechter linker longen afwijkingen bovenkwab onderkwab
    och inga ingen utan höger vänster og uden høyre højre venstre lunga ei oikean vasemman keuhkon
    bez nie się oraz płuca płuc prawego lewego guzek zmian vpravo vlevo plic
    ve ile sağ akciğer akciğerde izlendi izlenmedi nodül
    tidak dan tampak paru kanan kiri không phổi fără drept stâng nincs jobb tüdő
""")
_LATIN = re.compile(r".*(?:us|um|is|ae|ia|ale|ans|ens|osa|ata)")

_NOTHING = re.compile(
    r"[\W\d_]*+(?:null|n/?a|nan|none|N|tb[acd]|xx+|test|empty|blank|redacted|[bc]lob|value|ref|name)?[\W_]*"
    r"|\S*(?:://\S+|\.(?:pdf|docx?|rtf|txt))|[A-Za-z\d+/=]{60,}",
    re.IGNORECASE,
)
_REPORT_IS_ELSEWHERE = re.compile(
    r"\b(?:report|dictation|interpretation|result)s?\b[^.]{0,30}\b(?:pending|to follow|will follow"
    r"|not available|external|scanned|attached)|\b(?:see|in|on) (?:\w+ )?(?:PACS|RIS)\b"
    r"|not (?:yet )?(?:been )?reported",
    re.IGNORECASE,
)
_GIVES_A_RESULT = re.compile(
    r"\b(?:(?:ab)?normal\w*|clear|NAD|WNL|nil|negative|unremarkable|stable|(?:un)?changed?"
    r"|acute|recommend\w*)\b",
    re.IGNORECASE,
)
_DEFERS = re.compile(
    r"\b(?:null|pending|await\w*|to (?:follow|come|be)|will (?:follow|be)|see|refer|in (?:progress|pacs)"
    r"|unreported|unavailable|placeholder|attached|separately|elsewhere|auto.?(?:finali[sz]|report)\w*"
    r"|not (?:yet|available|been|reported|dictated|read)|no (?:\w+ )?(?:reports?|text|dictation|results?)"
    r"|only)\b",
    re.IGNORECASE,
)
_CLERICAL = _set("""
    null pending await awaited awaiting awaits to follow come be will see refer in progress pacs ris
    unreported unavailable placeholder attached attachment separate separately elsewhere auto autofinalized
    finalized finalised autoreported not yet available been reported dictated read no report reports text
    dictation result results only a an the this that is are was has have for of on by at and or from under
    as with please shortly soon later currently still time full final formal official written preliminary
    complete completed performed acquired obtained exam examination study scan image images imaging
    interpretation interpreted transcription transcribed review reviewed radiologist radiologists radiology
    reporting s signature signed verification verified issued provided generated document documents scanned
    pdf note notes chart record system media tab paper outside external other linked combined above below
    details findings impression conclusion addendum narrative comparison stored storage purposes reference
    imported ct cta xr x ray cxr pet mri chest thorax abdomen pelvis w wo without contrast same day date
    accession
""")
_FIELD = re.compile(
    r"^[\W_]*(?:exam\w*|study|procedure|date|dob|mrn|patient|name|accession|status|indications?|history|clinical"
    r"|reason|comparison|technique|(?:electronically )?signed)\b[^:\n]{0,20}:[^:\n.]*\.?$",
    re.IGNORECASE | re.MULTILINE,
)
_HEADING = re.compile(r"\b(?:findings|impression|conclusion|report|narrative)\s*:", re.IGNORECASE)
_LONGEST_NOTICE = 2000
_NOT_DONE = re.compile(
    r"\b(?:(?:did not|didn't|failed to) (?:attend|show|arrive)|no.show(?:ed)?\b"
    r"|missed (?:\w+ ){0,2}appointment|appointment (?:was )?not kept|(?:^|patient |pt )dna\b"
    r"|(?:no|before any) (?:diagnostic )?(?:images|imaging) (?:\w+ ){0,2}"
    r"(?:acquired|obtained|performed|taken|associated)"
    r"|left (?:before|prior to|without being)"
    r"|(?:patient|pt) (?:refused|declined)(?:\.| (?:the )?(?:exam|study|scan))"
    r"|(?:exam\w*|study|scan|procedure|appointment|order|ct(?: [\w/]+){0,4}) (?:was |could |has been )?"
    r"(?:not (?:be )?(?:performed|done|carried out)"
    r"|(?<!(?:can|may) be )(?<!should be )cancell?ed|abandoned|aborted))"
)
_NOT_DONE_HINTS = (
    *("did not", "didn't", "failed to", "no show", "no-show", "missed", "not kept", "dna"),
    *("no imag", "no diagnostic", "before any"),
    *("left before", "left without", "left prior", "refused", "declined", "not performed", "not done"),
    *("not be ", "not carried", "cancel", "abandoned", "aborted"),
)
"""Most reports have none, and looking for these is much quicker than the pattern."""
_REBOOKING = re.compile(r"re-?book|re-?schedul|re-?order|appointment|contact|\bcall\b|\bclinic\b")
_OBSERVES = re.compile(
    r"\b(?:(?:ab)?normal(?! (?:work|business|office))|clear|nad|wnl|negative|unremarkable|stable|unchanged"
    r"|no (?:acute|change|significant|evidence)|shows|showed|demonstrat\w+|reveal\w+"
    r"|there (?:is|are) an?"
    r"|(?<!being )(?<!be )(?<!not )seen|visible|in (?:situ|position|place))\b"
)


def was_not_done(text: str, is_marked_missed: bool = False) -> bool:
    """Whether it, or its status, says that the exam did not take place, and it observes nothing."""
    if len(text) > _LONGEST_NOTICE:
        return False
    lower = text.lower()
    if not (is_marked_missed or (any(map(lower.__contains__, _NOT_DONE_HINTS)) and _NOT_DONE.search(lower))):
        return False
    if _OBSERVES.search(lower.partition("findings:")[2].partition("impression")[0]):  # spares the parsing
        return False
    own = (passage for passage in read_passages(text) if passage.section not in ("context", "footer"))
    return not any(_observes(text[passage.start : passage.sentence.end]) for passage in own)


def _observes(sentence: str) -> bool:
    """A notice may name a finding as the reason for the exam: "Did not attend for nodule follow-up"."""
    lower = sentence.lower()
    is_clerical = _NOT_DONE.search(lower) or _REBOOKING.search(lower)
    tags = tag(sentence)
    return bool(
        _OBSERVES.search(lower) or tags.has("size") or (tags.among("finding", "organ") and not is_clerical)
    )


def why_illegible(text: str) -> str:
    """The reason that the text cannot be read as a report, or nothing if it can."""
    if _is_placeholder(text):
        return "it holds a placeholder, not a report"
    return "the report is not in English" if _is_foreign(text) else ""


def _is_placeholder(text: str) -> bool:
    if len(text) > _LONGEST_PLACEHOLDER:
        return False
    if _NOTHING.fullmatch(text.strip()):
        return True
    body = _HEADING.sub(" ", _FIELD.sub("", text))
    words = _WORD.findall(body.lower())
    if not words:  # a template that nobody filled in
        return bool(_HEADING.search(text))
    if len(words) < 25 and _REPORT_IS_ELSEWHERE.search(body) and not _GIVES_A_RESULT.search(body):
        return not tag(body).among("finding", "size", "side")
    return _CLERICAL.issuperset(words) and bool(_DEFERS.search(body))


def _is_foreign(text: str) -> bool:
    """It takes evidence of another language. Terse English has few of the common words, too."""
    opening = text[:_JUDGED_CHARACTERS]
    if opening.isascii():  # most reports, for which a rough split is several times as fast
        rough = opening.lower().split()
        if sum(map(_ENGLISH.__contains__, rough)) * 6 > len(rough):
            return False
    words = _WORD.findall(opening.lower())
    english = sum(map(_ENGLISH.__contains__, words))
    if english * 6 > len(words):
        return False
    foreign = len(_FOREIGN.intersection(words)) + sum(len(w) > 1 and min(w) > "\x7f" for w in words)
    if english:
        return foreign > 2 * english
    return foreign >= min(2, len(words) / 4) > 0 or _is_unlisted_language(opening, words)


def _is_unlisted_language(text: str, words: list[str]) -> bool:
    long_words = [word for word in words if len(word) > 3]
    if len(long_words) < 6 or sum(bool(_LATIN.fullmatch(word)) for word in long_words) * 3 > len(long_words):
        return False
    if tag(text).among("finding", "organ", "chest"):
        return False
    import chardet

    return chardet.detect(text.encode(errors="replace"))["language"] not in ("en", None)
