"""The black box, its replay, and the report."""

import json
import re
import signal

import numpy as np
import pytest
from mcap.reader import make_reader

from adapters.black_box import FOLDER, BlackBox
from adapters.recordings import mcap_file
from agent.cli.main import main
from tests.bus import PATIENCE_S
from tests.test_cli import write_flooding
from tests.voyage import acted


def gist(alerts):
    kept = [each for each in alerts if each["name"] in {"hull-damage", "survival-risk"}]
    return [
        [each[name] for name in ("name", "state", "priority", "occurrence", "text")]
        for each in kept
    ]


def replayed(capsys, *arguments):
    assert main(["replay", *map(str, arguments), "--json"]) == 0
    lines = map(json.loads, capsys.readouterr().out.splitlines())
    return [each["payload"] for each in lines if "/alert/" in each["topic"]]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_replay_gives_the_same_alerts_and_a_report_says_who_answered(bus, capsys, stop):
    bus.start_daemon(KEELWATCH_DAMAGE__HEEL_CHANGE_DEG="2.1")
    live = bus.listen("alert/#")
    bus.send("in/skeleton/a/json", {"bodies": [{"id": "mate", "joints": acted("standing", 1)[0]}]})
    bus.play(write_flooding(bus.folder / "a.csv", heel=14))
    bus.send("in/report/a/json", {"length_m": 40, "rooms": ["<script>alert(1)</script>"]})
    assert bus.command("acknowledge", alert="hull-damage", occurrence=2, actor="2/O <b>Kim</b>")[
        "ok"
    ]
    bus.settle()
    bus.daemon.send_signal(stop)
    bus.daemon.wait(PATIENCE_S)
    (file,) = (bus.folder / "state" / FOLDER).glob("*-alert.mcap")

    assert len(gist(live())) >= 4
    assert gist(replayed(capsys, file)) == gist(replayed(capsys, file.parent)) == gist(live())
    assert not any(
        "skeleton/" in each.topic or b"mate" in each.payload for each in mcap_file.messages(file)
    )
    for source in ([file], ["--state-dir", bus.folder / "state"], [file, "--bundle", "reference"]):
        assert main(["report", *map(str, source), "--out", str(bus.folder / "r.html")]) == 0
        page = (bus.folder / "r.html").read_text()
        assert "2/O &lt;b&gt;Kim" in page
        assert re.search(r"heel_change_deg&#34;: 2.1.*", page)
        assert not re.search(r"<script|src=|href=", page)
    if stop == signal.SIGTERM:
        with file.open("rb") as stream:
            assert make_reader(stream).get_summary().statistics.message_count > 500


def test_a_report_of_a_plain_recording_has_plots_and_an_empty_span_is_refused(tmp_path, capsys):
    arguments = [
        "report",
        write_flooding(tmp_path / "a.csv"),
        "--bundle",
        "reference",
        "--out",
        str(tmp_path / "r.html"),
    ]
    assert main(arguments) == 0
    assert (tmp_path / "r.html").read_text().count("<svg") == 3
    assert main([*arguments, "--since", "2030-01-01T00:00"]) == 2
    assert "nothing from that span" in capsys.readouterr().err


def test_it_keeps_to_its_cap_and_an_alert_outlasts_quiet_days(tmp_path):
    box, rng, sizes = (
        BlackBox(tmp_path, 500_000, lambda: {"settings": {}}),
        np.random.default_rng(0),
        [],
    )
    for now_s in range(0, 200_000, 10):
        box.tick(now_s, may_roll=True)
        box.write(now_s, "keelwatch/a/in/motion/a/json", rng.bytes(60))
        if now_s == 20_000:
            box.keep(now_s)
        if now_s % 2000 == 0:
            sizes.append(sum(each.stat().st_size for each in (tmp_path / FOLDER).iterdir()))
    box.close()

    files = sorted((tmp_path / FOLDER).iterdir())
    times = {each.t for file in files for each in mcap_file.messages(file)}
    assert 350_000 < max(sizes) <= 500_000
    assert set(range(19_000, 21_000, 10)) <= times
    assert not times & {0, 100_000}


def test_a_file_that_is_cut_short_is_read_as_far_as_it_goes_and_another_kind_is_refused(
    tmp_path, capsys
):
    box = BlackBox(tmp_path, 1e9, dict)
    for now_s in range(100):
        box.tick(now_s, may_roll=True)
        box.write(now_s, "x", b"{}")
    (file,) = (tmp_path / FOLDER).iterdir()
    (tmp_path / "cut.mcap").write_bytes(file.read_bytes()[:-30])
    (tmp_path / "not.mcap").write_text("t_s,roll_deg\n" * 9)
    box.close()

    assert len(list(mcap_file.messages(tmp_path / "cut.mcap"))) == 80
    assert main(["replay", str(tmp_path / "not.mcap")]) == 2
    assert "not an MCAP file" in capsys.readouterr().err
