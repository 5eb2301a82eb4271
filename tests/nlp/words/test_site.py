import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import read_jsonl, timeline, write_csv

from radline import RadlineError, Settings, ask, load_timeline
from radline.nlp.words.additions import read_additions
from radline.nlp.words.lexicon import shipped_list
from radline.nlp.words.site import using_words

WORDS = {
    "findings": 'nodule.phrases = ["Rundherde?"]',
    "diseases": '[blorfoma]\nfamily = "nodule"\norgan = "liver"\nphrases = ["blorf(oma|s)", "ascites"]',
    "organs": 'liver.parts."right lobe/attic" = ["attic"]',
    "cues": 'trend.worse = ["embiggened"]',
    "spelling": 'abbreviations.ZZN = "nodule"',
}
ROUND = "A 6 mm rundherd in the right upper lobe has embiggened."


def site(folder="words", **files):
    Path(folder).mkdir()
    for name, text in (files or WORDS).items():
        Path(folder, f"{name}.toml").write_text(text)
    return Settings(words=folder)


def findings(text, settings=None):
    return [finding for group in timeline(text, settings=settings).groups for finding in group.findings]


def test_a_site_adds_phrases_findings_structures_and_abbreviations():
    settings = site()
    assert [(f.concepts, f.change) for f in findings(ROUND, settings)] == [(("nodule",), "worse")]
    assert [f.type for f in findings("A 4 mm zzn in the lingula.", settings)] == ["nodule"]
    (lesion,) = findings("A 9 mm blorfoma in the attic.", settings)
    assert (lesion.type, lesion.place.structures) == ("blorfoma", ("liver/right lobe/attic",))
    assert [f.concepts for f in findings("Ascites.", settings)] == [("blorfoma",)]


def test_two_sets_of_words_never_mix_even_across_threads():
    def trend(settings):
        return [f.change for f in findings("The 6 mm right upper lobe nodule has embiggened.", settings)]

    sets = [site(), Settings(), site("other", cues='trend.better = ["embiggened"]')]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(trend, sets * 2)) == [["worse"], [None], ["better"]] * 2
    with using_words(sets[0]), pytest.raises(RadlineError, match="inside"):
        trend(sets[1])


def test_no_module_reads_the_words_while_it_is_imported():
    """It would keep the shipped ones, whatever a site adds."""
    probe = """
from radline.nlp.words import lexicon
read, real = set(), lexicon.word_list
lexicon.word_list = lambda name, *more: read.add(None if more else name) or real(name, *more)
import radline.web.app, radline.service.batch.run
from radline.nlp.words.additions import _LISTS
print(*read.intersection(_LISTS))
"""
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).split() == []


def test_the_words_travel_with_the_settings_and_not_as_a_path():
    settings = site()
    settings.word_files()
    sent = pickle.dumps(settings)
    shutil.rmtree("words")
    assert findings(ROUND, pickle.loads(sent))[0].change == "worse"


def test_workers_read_with_the_words_and_a_change_of_words_is_read_afresh(radline, monkeypatch):
    reports = write_csv("in.csv", [[f"P{n}", "R", "2020-01-01", "CT CHEST", ROUND] for n in range(101)])
    command = ["timeline", reports, "--workers", "2", "--format", "jsonl"]
    radline(*command)
    site()
    monkeypatch.setenv("RADLINE_WORDS", "words")
    assert "101 read" in radline(*command).out
    assert {t["groups"][0]["name"] for t in read_jsonl("out/timelines.jsonl")} == {"right upper lobe nodule"}
    assert "101 reused" in radline(*command).out
    assert ask("P1", "Is there a rundherd?").verdict == "yes"


def test_a_sites_finding_may_be_pseudonymised_and_outlasts_the_folder(radline, monkeypatch):
    site()
    monkeypatch.setenv("RADLINE_WORDS", "words")
    monkeypatch.setenv("RADLINE_PSEUDONYM_KEY", "sixteen characters")
    reports = write_csv("in.csv", [["P1", "R", "2020-01-01", "CT ABDOMEN", "A 9 mm blorfoma in the attic."]])
    radline("timeline", reports, "--pseudonymise")
    assert "blorfoma" in Path("out/timelines.jsonl").read_text()
    monkeypatch.delenv("RADLINE_WORDS")
    assert radline("export", "--pseudonymise").status == radline("export", "--out", "plain").status == 0
    assert "blorfoma" not in Path("out/timelines.jsonl").read_text()
    assert "blorfoma" in load_timeline("P1", Settings(organs="liver")).groups[0].name


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        ("mine", "", "mine.toml is no word list; name it after one of findings"),
        ("cues", "[trend", "cues.toml is not valid TOML"),
        ("cues", 'mood.glad = ["x"]', "cues.toml, mood: there is no kind 'mood'"),
        ("cues", 'trend.odd = ["x"]', "cues.toml, trend.odd: there is no value of trend 'odd'"),
        ("cues", 'trend.new = "x"', "cues.toml, trend.new: it must be a list"),
        ("cues", 'trend.new = ["(a|b"]', "trend.new: the pattern '(a|b' has a bracket without"),
        ("cues", 'trend.new = ["fresh.*"]', "is not a regular expression"),
        ("cues", 'trend.new = ["(fresh)?"]', "a phrase with no word"),
        ("cues", f'trend.new = ["{"(a|b|c)" * 40}"]', "expands to more than 2,000 phrases"),
        ("cues", 'trend.new = ["rt now"]', "'rt' is read as 'right'"),
        ("classes", 'shiny = ["x"]', "classes.toml, shiny: there is no word class"),
        ("organs", 'tail.words = ["x"]', "organs.toml, tail: there is no organ 'tail'"),
        ("organs", 'liver.parts."a/b" = ["x"]', "liver.parts.a/b: there is no parent structure 'a'"),
        ("findings", 'nodule.phrase = ["x"]', "findings.toml, nodule.phrase: there is no field"),
        ("findings", 'nodule.family = "scar"', "nodule.family: a listed entry can gain words"),
        ("findings", 'nodul.phrases = ["x"]', "nodul: no such finding is listed"),
        ("diseases", 'nodule.phrases = ["x"]', "findings.toml has this finding"),
        ("diseases", 'x = {family = "x", organ = "tail", phrases = ["x"]}', "x.organ: there is no organ"),
        ("spelling", 'abbreviations.sob = "short of breath"', "abbreviations.sob: an abbreviation is one"),
        ("spelling", "[short]", "spelling.toml, short: there is no table"),
    ],
)
def test_a_fault_is_named_before_anything_is_stored(file, text, said, radline, monkeypatch):
    site(**{file: text})
    monkeypatch.setenv("RADLINE_WORDS", "words")
    result = radline("timeline", write_csv("in.csv", [["P1", "R", "2020-01-01", "CT", ROUND]]))
    assert (result.status, said in result.err, Path("radline.db").exists()) == (2, True, False)


@pytest.mark.parametrize(("folder", "said"), [("missing", "cannot read missing"), (".", "holds no .toml")])
def test_a_folder_without_words_is_refused(folder, said):
    with pytest.raises(RadlineError, match=said):
        timeline(ROUND, settings=Settings(words=folder))


@given(st.text("ab (|)?\\*-", max_size=10))
def test_any_pattern_is_taken_or_refused_with_a_cause(pattern):
    with suppress(RadlineError):
        assert read_additions([("cues.toml", f"trend.new = ['{pattern}']")])["cues"]["trend"]["new"] == [
            pattern
        ]
    assert pattern not in shipped_list("cues")["trend"]["new"]
