"""Each short cut through a large store gives what the plain way does."""

import datetime
import os
import random
import signal
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import get_args

import pytest
from support import EXAMPLES, HEADER, write_csv

import radline
from radline import RadlineError, Settings, WorkFilter
from radline.cli.main import main
from radline.domain.programme import CLASSES, Period
from radline.history.advice.tracking import follow_ups
from radline.history.worklist.attention import agenda
from radline.history.worklist.filters import search_words
from radline.history.worklist.handling import with_actions
from radline.history.worklist.ranking import rank
from radline.service import earlier
from radline.service.charts import read_chart
from radline.service.review.lists import list_patients, list_work
from radline.service.stores import existing_store
from radline.service.worklist import _without_later_arrivals
from radline.store import standings

ALONE, TOGETHER = Settings(workers=1), Settings(workers=2)


@pytest.fixture
def stored(monkeypatch):
    """As if it had been imported long ago, so that some days come after its items arrived."""
    radline.run_timelines(EXAMPLES, settings=ALONE, formats=["jsonl"])
    radline.record_action(radline.worklist().patients[0].patient_id, "deceased", by="Tester")
    sql('UPDATE timelines SET agenda = replace(agenda, ?, \'"arrived":"2022-06-01"\')', arrived_today())
    monkeypatch.setattr(earlier, "_PATIENTS_PER_TASK", 3)


def arrived_today():
    return f'"arrived":"{datetime.date.today()}"'


def sql(statement, *values):
    with closing(sqlite3.connect("radline.db")) as db, db:
        return db.execute(statement, values).fetchall()


def any_day(chance):
    """Often one on which something changes, or the day before."""
    days = sql(
        "SELECT date FROM events UNION SELECT final_from FROM events UNION SELECT first_date FROM timelines"
    )
    day = datetime.date.fromisoformat(chance.choice([day for (day,) in days if day]))
    return day - datetime.timedelta(chance.choice([0, 1, chance.randrange(400)]))


def worked_out_plainly(day):
    with existing_store(ALONE) as store:
        for one in store.patient_ids():
            if chart := read_chart(store, one, day):
                found = with_actions(agenda(chart, follow_ups(chart)), chart, store.acts_on(one).until(day))
                yield _without_later_arrivals(found, day)


def test_an_earlier_worklist_is_what_every_timeline_then_gave(stored):
    chance, sizes = random.Random(0), set()
    for settings in (TOGETHER, *[ALONE] * 9):
        listed = radline.worklist(day := any_day(chance), settings, handled=True).patients
        assert list(listed) == rank(worked_out_plainly(day), day), day
        sizes.add(len(listed))
    assert len(sizes) > 3


def test_workers_find_and_count_as_one_process_does(stored):
    day = datetime.date(2023, 1, 1)
    found = radline.find(settings=TOGETHER, as_of=day, type="nodule")
    assert found.total > 3
    assert found == radline.find(settings=ALONE, as_of=day, type="nodule")
    assert radline.programme(settings=TOGETHER, as_of=day) == radline.programme(settings=ALONE, as_of=day)


@pytest.mark.parametrize("ask", [radline.worklist, radline.find, radline.programme])
def test_a_killed_worker_is_named(stored, monkeypatch, ask):
    parent = os.getpid()
    monkeypatch.setattr(
        earlier, "read_chart", lambda *_: os.getpid() != parent and os.kill(os.getpid(), signal.SIGKILL)
    )
    with pytest.raises(RadlineError, match="A worker process was killed"):
        ask(settings=TOGETHER, as_of=datetime.date(2023, 1, 1))


def test_the_totals_count_the_events(stored):
    assert main(["forget", "A01", "--yes"]) == 0
    chance, seen = random.Random(0), 0
    with existing_store(ALONE) as store:
        for _ in range(100):
            since, until = sorted((any_day(chance), any_day(chance)))
            period = Period(since=chance.choice([since, None]), until=chance.choice([until, None]))
            organs = chance.choice([None, ("lung",), ("node", "liver")])
            without = chance.sample(store.patient_ids(), chance.choice([0, 3]))
            events = store.index.events_in(period, organs, any_day(chance), without)
            for measure in CLASSES:
                listed = Counter((one.date[:7], one.value) for one in events.members(measure, None, None))
                counted = Counter()
                for one in events.counts(measure):
                    counted[one.month, one.value] += one.events
                assert dict(counted) == listed
                seen += listed.total()
    assert seen > 1000


@pytest.mark.parametrize("organs", [None, ("lung",)])
def test_a_list_is_the_same_however_many_patients_match(stored, monkeypatch, organs):
    settings, chance = Settings(organs=organs), random.Random(0)
    everyone = {order: list_patients(settings, "", order).patients for order in get_args(standings.Order)}
    words = dict(sql("SELECT patient_id, words FROM standings WHERE scope = ?", ",".join(organs or ())))
    pieces = [*" ".join(words.values()).split(), '"', 'a"b', "NOT", "li*", "é"]
    for few in (0, 3, 1000):
        monkeypatch.setattr(standings, "_FEW", few)
        for _ in range(30):
            search = " ".join(
                one[chance.randrange(2) :][:5] for one in chance.sample(pieces, chance.randrange(3))
            )
            order, wanted = chance.choice([*everyone]), search_words(search)
            ids = [
                one.patient_id for one in everyone[order] if all(w in words[one.patient_id] for w in wanted)
            ]
            page = list_patients(settings, search, order, limit=5)
            assert ([one.patient_id for one in page.patients], page.total) == (ids[:5], len(ids)), search
        for asked in (WorkFilter(), WorkFilter(status="overdue"), WorkFilter(search="nodule")):
            whole = radline.worklist(None, settings, filter=asked).patients
            assert [one.patient_id for one in list_work(settings, filter=asked).patients] == [
                one.patient_id for one in whole if one.section == "act"
            ]


def test_no_index_keeps_a_forgotten_patients_words():
    rows = [
        ["P1", "R1", "2020-01-01", "CT CHEST", "A 9 mm hamartoma in the left lung. CT in 6 months.", "Жуй"],
        ["P2", "R2", "2021-01-01", "CT CHEST", "Emphysema.", "Lind"],
    ]
    radline.run_timelines(write_csv("in.csv", rows, [*HEADER, "patient name"]), settings=ALONE)
    assert list_patients(ALONE, "жуй").total == 1
    assert main(["forget", "P1", "--yes"]) == 0
    kept = Path("radline.db").read_bytes()
    assert not [one for one in ("жу", "уи", "hamartoma", "2020-01") if one.encode() in kept]
    assert list_patients(ALONE, "lind").total == 1
