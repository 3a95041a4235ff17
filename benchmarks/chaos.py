"""Random faults while alerts change. It needs Debian's libfaketime, to step the daemon's clock.

python benchmarks/chaos.py [FAULTS]
"""

import random
import resource
import sys
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

from rig import Ear, running_bus

from adapters.journal import read_entries
from tests.link import Wire

RIGHT_WITHIN_S = 5.0


class Chaos:
    def __init__(self, bus):
        self.bus, self.rng, self.rooms = bus, random.Random(0), 0
        bus.settings += (
            f"persistence true\npersistence_location {bus.folder}/\nautosave_interval 1\n"
        )
        bus.kill_broker()
        bus.start_broker()
        self.wire, self.clock = Wire(bus.port, bus.cleanup), bus.folder / "clock"
        self.clock.write_text("+0")
        self.start_daemon()
        self.ear, self.excused = Ear(bus), set()

    def start_daemon(self):
        self.bus.start_daemon(
            "--broker",
            f"mqtt://127.0.0.1:{self.wire.port}",
            wait=False,
            LD_PRELOAD=str(next(Path("/usr/lib").glob("*/faketime/libfaketime.so.1"))),
            FAKETIME_TIMESTAMP_FILE=str(self.clock),
            FAKETIME_CACHE_DURATION="1",
            FAKETIME_DONT_FAKE_MONOTONIC="1",
        )

    def stir(self, for_s):
        until_s = time.monotonic() + for_s
        while time.monotonic() < until_s:
            latest = self.ear.heard.get("keelwatch/test/alert/hull-damage", {})
            verb = self.rng.choice(
                ["wet", "wet", "wet", "acknowledge", "silence", "close-incident"]
            )
            if verb == "wet":
                self.rooms += 1
                self.ear.send("in/flood/a/json", {"room": f"room {self.rooms}", "wet": True})
            else:
                self.ear.command(verb, alert="hull-damage", occurrence=latest.get("occurrence", 1))
            self.ear.link.poll(self.rng.uniform(0, 0.02))
            time.sleep(self.rng.uniform(0, 0.02))

    def kill_daemon(self):
        self.bus.kill_daemon()
        self.stir(0.1)
        self.start_daemon()

    def kill_broker(self, wipes=False):
        self.bus.kill_broker()
        if wipes:
            (self.bus.folder / "mosquitto.db").unlink(missing_ok=True)
        self.stir(self.rng.uniform(0, 0.5))
        self.bus.start_broker()

    def wipe_broker(self):
        self.kill_broker(wipes=True)

    def cut_link(self, state="cut", for_s=0.5):
        self.wire.state = state
        self.stir(for_s)
        self.wire.state = "up"

    def freeze_link(self):
        # Now and then for long enough that both ends give up.
        self.cut_link("frozen", 22 if self.rng.random() < 0.08 else 0.7)

    def fill_disk(self):
        """No file of the daemon's may grow. Half the time, it is killed before there is room."""
        pid, heard = self.bus.daemon.pid, len(self.ear.alerts)
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        self.stir(0.5)
        if self.rng.random() < 0.5:
            self.bus.kill_daemon()
            self.ear.wait_for("nothing", 0.2)
            self.excused |= {(each["epoch"], each["seq"]) for each in self.ear.alerts[heard:]}
            self.start_daemon()
        else:
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
            self.stir(0.3)

    def step_clock(self):
        self.clock.write_text(self.rng.choice(["-50y", "+3y", "-2h", "+0"]))
        self.stir(1.1)

    def journalled(self):
        entries = read_entries(self.bus.folder / "state", "changes")
        return [each.payload for each in entries if each.kind == "alert"]

    def time_to_be_right_s(self):
        """Until the daemon answers, and a newcomer is given just what the journal ends with."""
        start_s = time.monotonic()
        while time.monotonic() - start_s < 60:
            if not self.ear.settle(0.25):
                continue
            newcomer = Ear(self.bus)
            status = newcomer.wait_for("keelwatch/test/status", 0.3)
            newcomer.link.close()
            held, kept = (
                {
                    name: e
                    for name, e in {e["name"]: e for e in some}.items()
                    if e["state"] != "normal"
                }
                for some in (newcomer.alerts, self.journalled())
            )
            if status and status["online"] and held == kept:
                break
        return time.monotonic() - start_s


def main(count):
    with running_bus() as bus:
        chaos, tally, waits_s = Chaos(bus), Counter(), []
        chaos.time_to_be_right_s()
        faults = (
            "kill_daemon",
            "kill_broker",
            "wipe_broker",
            "cut_link",
            "freeze_link",
            "fill_disk",
            "step_clock",
        )
        for _ in range(count):
            chaos.stir(0.15)
            tally[fault := chaos.rng.choice(faults)] += 1
            getattr(chaos, fault)()
            waits_s.append((round(chaos.time_to_be_right_s(), 1), fault))
        kept = chaos.journalled()
        by_number = {(each["epoch"], each["seq"]): each for each in kept}
        heard = chaos.ear.alerts
    first_heard = {(each["epoch"], each["seq"]): each for each in reversed(heard)}
    # The same change again, as after a reconnection, is no repeat of its number.
    repeats = sum(first_heard[each["epoch"], each["seq"]] != each for each in heard)
    backwards = sum(later["seq"] != earlier["seq"] + 1 for earlier, later in pairwise(kept))
    epochs = {epoch for epoch, _ in first_heard}
    missing = [
        n for n, each in first_heard.items() if by_number.get(n) != each and n not in chaos.excused
    ]
    print(f"{count} faults: {dict(tally)}")
    print(f"{len(first_heard)} changes heard, {len(kept)} journalled, in {len(epochs)} epochs")
    lost, repeats = len(set(first_heard) - set(by_number)), repeats + len(kept) - len(by_number)
    print(f"Missing while the disk worked: {len(missing)}; lost with a full disk: {lost}")
    print(f"Numbers given twice: {repeats}; not one up on the last: {backwards}")
    print(f"Slowest to be right again: {sorted(waits_s)[-3:]}")
    return bool(missing or repeats or backwards or max(waits_s)[0] > RIGHT_WITHIN_S)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 200))
