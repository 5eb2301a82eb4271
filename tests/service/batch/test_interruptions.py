"""Real processes, stopped on the way."""

import json
import resource
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from support import EXAMPLES

from radline import Settings, run_timelines


@pytest.fixture(scope="module")
def job(cases):
    """A few hundred reports, and what one undisturbed process makes of them."""
    folder = cases("[C-F]*")
    run_timelines(folder / "reports.csv", out=folder, settings=Settings(db=folder / "db", workers=1))
    return folder / "reports.csv", (folder / "timelines.jsonl").read_text()


def start(*arguments, **options):
    command = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)


def wait_for(pattern):
    deadline = time.monotonic() + 120
    while not any(Path().glob(pattern)):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def assert_resumes(radline, job):
    reports, expected = job
    assert not Path("out/timelines.jsonl").exists()
    assert radline("timeline", reports).status == 0
    assert Path("out/timelines.jsonl").read_text() == expected
    assert json.loads(Path("out/run.json").read_text())["reused"] > 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_resumes(radline, job, stop):
    def hear_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job inherits it as ignored

    run = start("radline", "timeline", job[0], "--workers", 2, preexec_fn=hear_ctrl_c)
    wait_for("out/patients/*.html")
    run.send_signal(stop)
    said, _ = run.communicate(timeout=60)  # returns only when the workers have gone too
    assert run.returncode != 0
    assert "Traceback" not in said
    assert_resumes(radline, job)


def test_a_full_disk_is_named_and_the_run_resumes(radline, job):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_500_000, 2_500_000))  # past the first results

    run = start("radline", "timeline", job[0], preexec_fn=limit)
    said, _ = run.communicate(timeout=120)
    assert (run.returncode, "Cannot use the store" in said, "Traceback" in said) == (2, True, False)
    assert_resumes(radline, job)


def test_two_runs_on_one_store_both_finish(job):
    runs = [start("radline", "timeline", job[0], "--out", name) for name in "ab"]
    said = [run.communicate(timeout=120)[0] for run in runs]
    assert [run.returncode for run in runs] == [0, 0], said
    assert {Path(name, "timelines.jsonl").read_text() for name in "ab"} == {job[1]}


def test_a_cluster_gives_the_same_timelines_though_a_worker_dies(job, tmp_path_factory):
    import distributed

    with ExitStack() as stack:
        local = {"host": "127.0.0.1", "dashboard_address": None}
        cluster = stack.enter_context(distributed.LocalCluster(n_workers=0, scheduler_port=0, **local))
        address = cluster.scheduler_address
        command = ["dask", "worker", address, "--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]
        workers = [
            stack.enter_context(start(*command, "--nthreads", 1, cwd=tmp_path_factory.mktemp("worker")))
            for _ in range(2)
        ]
        for worker in workers:
            stack.callback(worker.kill)
        cluster.wait_for_workers(2, timeout=60)
        run = start("radline", "timeline", job[0], "--cluster", address)
        wait_for("out/patients/*.html")
        workers[0].kill()
        said, _ = run.communicate(timeout=120)
    assert run.returncode == 0, said
    assert Path("out/timelines.jsonl").read_text() == job[1]


def test_a_cluster_with_no_worker_says_so_and_the_run_waits_for_one():
    import distributed

    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=0, scheduler_port=0, **local) as cluster,
        start("radline", "timeline", EXAMPLES, "--cluster", cluster.scheduler_address) as run,
    ):
        assert any("has no worker" in line for line in run.stdout)
        cluster.scale(1)
        said, _ = run.communicate(timeout=120)
    assert run.returncode == 0, said
