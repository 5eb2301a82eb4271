import pytest

from radline.cli.progress import progress_bar


@pytest.mark.parametrize(("seconds_each", "left"), [(1, "0:01:00"), (120, "2:00:00")])
def test_a_log_shows_the_time_left_however_slow_the_run(monkeypatch, capsys, seconds_each, left):
    clock = [0]
    monkeypatch.setattr("rich.console.monotonic", lambda: clock[0])
    with progress_bar() as progress:
        for done in range(32):
            clock[0] = done * seconds_each
            progress("Reading", done, 91)
    assert capsys.readouterr().err.split()[-2:] == ["31/91", left]
