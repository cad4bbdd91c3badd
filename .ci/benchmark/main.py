"""Times loomwatch beside its peers, and prints Markdown tables. Run it through .ci/bench."""
import argparse
import contextlib
import csv
import datetime
import glob
import itertools
import json
import os
import random
import shutil
import sqlite3
import statistics
import subprocess
import sys
import time

import servers
from terminal import Terminal

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", help="any of: network apply memory archive actions state verify keys scale (default: all but scale)")
parser.add_argument("--work", required=True, help=argparse.SUPPRESS)
parser.add_argument("--peers", required=True, help=argparse.SUPPRESS)
parser.add_argument("--seed", type=int, default=random.randrange(1 << 30), help="default: a new one")
parser.add_argument("--events", type=int, default=1_000_000, help="for all but network and apply")
parser.add_argument("--properties", type=int, default=500)
args = parser.parse_args()

BINARY, ARCHIVE = f"{args.work}/loomwatch", f"{args.work}/archive"
BASELINE = [sys.executable, os.path.join(os.path.dirname(__file__), "baseline.py")]
ENV = {"PATH": os.environ["PATH"], "HOME": args.work, "DOORLOOM_API_KEY": "bench", "LOOMWATCH_ARCHIVE": ARCHIVE}
FULL_OVERVIEW = ("history 100%", r"delivered \d", "one cell is one night · last hour", r"\(\d+ nights?\)")
names = (f"store{n}" for n in itertools.count())


def feed(events, *flags):
    return servers.simulator(BINARY, "--seed", args.seed, "--properties", args.properties, "--events", events, "--rate", 0, *flags)


def output(*command):
    return subprocess.run(command, env=ENV, check=True, capture_output=True, text=True).stdout.strip()


def once(*command, into=os.devnull):
    with open(into, "w") as stdout:
        began = time.perf_counter()
        subprocess.run(command, env=ENV, check=True, stdout=stdout, stderr=subprocess.DEVNULL)
        return time.perf_counter() - began


def median(measure, runs=3):
    return statistics.median(measure() for _ in range(runs))


def afresh(*command):
    shutil.rmtree(ARCHIVE, ignore_errors=True)
    return once(BINARY, *command)


def spell(value, unit="s"):
    if unit == "s" and value < 1:
        return f"{value * 1000:.0f} ms"
    return f"{value:,.2f} s" if unit == "s" else f"{value:,.0f} {unit}"


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def versus(work, ours, peer, theirs, unit="s"):
    row(work, spell(ours, unit), f"{peer}: {spell(theirs, unit)}", f"{theirs / ours:.1f}×")


def network():
    with feed(200_000) as url:
        versus("`sync`, 200,000 events, loopback", median(lambda: afresh("sync", "--url", url), 5), "loop", median(lambda: once(*BASELINE, url), 5))
    with feed(40_000, "--latency", "80ms") as url:
        versus("`sync`, 40,000 events, 80 ms round trip", median(lambda: afresh("sync", "--url", url)), "loop", once(*BASELINE, url))
    with feed(40_000, "--latency", "500ms") as url:
        shutil.rmtree(ARCHIVE)
        with Terminal([BINARY, "--url", url], ENV) as screen:
            row("newest events and lag on an empty archive, 500 ms round trip", spell(screen.until(r"monitor +0 behind")), "", "")
    with feed(10_000) as url, servers.counting_proxy(url) as (proxy, requests):
        afresh("sync", "--url", proxy)
        requests.clear()
        once(BINARY, "sync", "--url", proxy)
        row("restart on a settled archive", f"{len(requests)} requests", "", "")


def apply():
    with feed(200_000) as url:
        def into(create):
            return median(lambda: afresh("apply", "--url", url, "--target", create(next(names))))
        sqlite = into(lambda name: f"{args.work}/{name}.db")
        versus("`apply` to new SQLite from an empty archive, 200,000", sqlite, "loop", once(*BASELINE, url, f"{args.work}/baseline.db"))
        for name, server in ("PostgreSQL", servers.postgres), ("MariaDB", servers.mariadb):
            with server(args.work) as create:
                took = into(create)
                row(f"the same into {name}", spell(took), "", f"{took / sqlite:.1f}× our SQLite time")
    with feed(200_000, "--horizon", 400) as url:
        took = into(lambda name: f"{args.work}/{name}.db")
        loop = f"{args.work}/baseline_far.db"
        theirs = once(*BASELINE, url, loop)
        nights = sqlite3.connect(loop).execute("SELECT count(*) FROM nights").fetchone()[0]
        versus(f"the same into SQLite, from events that leave {nights:,} nights", took, "loop", theirs)


def peak_megabytes(*command: str) -> float:
    with subprocess.Popen([BINARY, *command], env=ENV, **servers.QUIET) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{command} ended with wait status {status}"
    return usage.ru_maxrss * 1024 / 1e6


def memory() -> None:
    for events in 200_000, args.events:
        with feed(events) as url:
            shutil.rmtree(ARCHIVE, ignore_errors=True)
            for how, source in ("from an empty archive", ("--url", url)), ("offline", ("--offline",)):
                peak = peak_megabytes("apply", *source, "--target", f"{args.work}/{next(names)}.db")
                row(f"peak memory of `apply` to new SQLite {how}, {events:,}", spell(peak, "MB"), "", "")
    with servers.large_pages(pages=20, megabytes=58) as url:
        shutil.rmtree(ARCHIVE)
        row("peak memory of `sync` on pages of 58 MB", spell(peak_megabytes("sync", "--url", url), "MB"), "", "")


def archive_megabytes():
    return sum(map(os.path.getsize, glob.glob(f"{ARCHIVE}/*"))) / 1e6


def overview(url):
    with Terminal([BINARY, "--url", url], ENV) as screen:
        return screen.until(*FULL_OVERVIEW)


def tour(screen):
    """Visits every screen, and gives the seconds that each took to fill."""
    took = {}
    for name, keys, shows in (
        ("Events", "2", r"\d+ events? · following"), ("Properties", "3", "last event"), ("calendar", "/villa-9\r", "Monday.*Tuesday"),
        ("night history", "\r", "old → new|None of the events"), ("At risk", "4", r"Replaced by|None of the events"), ("Timeline", "5", "Arrivals"),
        ("Timeline of 30 days", "rrr", r"\dh a bar"), ("first hits of a text search", "2/kulkarni\r", "Kulkarni|No match"),
    ):
        screen.idle(0.3)
        screen.press(keys)
        took[name] = screen.until(shows)
    return took


def archive():
    size, jsonl, database = f"{args.events:,}", f"{args.work}/events.jsonl", f"{args.work}/events.duckdb"
    with feed(args.events) as url:
        afresh("sync", "--url", url)
        once(BINARY, "events", "status:any", "--offline", "--format", "jsonl", into=jsonl)
        versus("archive size", archive_megabytes(), "JSONL", os.path.getsize(jsonl) / 1e6, "MB")
        with Terminal([f"{args.peers}/lnav", jsonl], ENV) as screen:
            lnav = screen.until('"sequence":1,')  # it shows nothing until it has loaded the file
            screen.idle(3)
            lnav_memory, lnav_private = screen.peak_megabytes(), screen.private_megabytes()
        versus(f"start to a full Overview, {size}", median(lambda: overview(url), 5), "lnav", lnav)
        with Terminal([BINARY, "--url", url], ENV) as screen:
            screen.idle(5)
            before = screen.cpu_seconds()
            screen.idle(30)
            row("idle, polling a quiet feed", f"{(screen.cpu_seconds() - before) / 30:.1%} of a core", "", "")
            versus("peak memory with the Overview open", screen.peak_megabytes(), "lnav", lnav_memory, "MB")
            versus("its private memory", screen.private_megabytes(), "lnav", lnav_private, "MB")
            row("first hits of a text search on screen", spell(tour(screen)["first hits of a text search"]), "", "")
            screen.idle(3)
            versus("peak memory after every screen and a search", screen.peak_megabytes(), "lnav", lnav_memory, "MB")

    duckdb = (f"{args.peers}/duckdb", database, "-noheader", "-list", "-c")
    once(*duckdb, "CREATE TABLE events AS SELECT sequence, status, delivered_at, event->>'type' AS type, "
         "(event->>'$.property.doorloom_id')::INT AS property, event::TEXT AS envelope "
         f"FROM read_json('{jsonl}', columns = {{sequence: 'BIGINT', status: 'TEXT', delivered_at: 'TEXT', event: 'JSON'}})")
    for work, query, where, runs in (
        ("count by property and type", "property:902 type:rates", "property = 902 AND type = 'rates.changed'", 21),
        ("text search", "kulkarni", "contains(envelope, 'Kulkarni')", 5),
    ):
        ours = (BINARY, "events", "--offline", "--count", query)
        theirs = (*duckdb, f"SELECT count(*) FROM events WHERE status <> 'superseded' AND {where}")
        assert output(*ours) == output(*theirs), f"{work}: {output(*ours)} and {output(*theirs)}"
        versus(f"{work}, {size}", median(lambda: once(*ours), runs), "DuckDB", median(lambda: once(*theirs), runs))
    seven_columns = "SELECT sequence, status, delivered_at, envelope->>'id', type, envelope->>'occurred_at', property FROM events"
    versus(f"CSV export, {size}", median(lambda: once(BINARY, "events", "--offline", "--format", "csv")),
           "DuckDB, seven columns", median(lambda: once(*duckdb, f"COPY ({seven_columns}) TO '/dev/stdout' (FORMAT csv)")))


def with_dead_events(body):
    """Doorloom has given up on every fifth event."""
    reply = json.loads(body)
    for each in reply["data"]:
        if each["sequence"] % 5 == 0:
            each.update(status="dead", delivered_at=None)
    return json.dumps(reply).encode()


def actions():
    """20,000 scattered events are dead. The log is written directly, since 20,000 commands would take minutes."""
    dead = [{"from": seq, "to": seq} for seq in range(5, 100_001, 5)]
    logs = {
        "none acknowledged": [],
        "one ack of them all": [("ack", dead)],
        "20,000 acks": [("ack", [one]) for one in dead],
        "20,000 re-sends": [("resent", [one]) for one in dead],
        "20,000 acks, every other one taken back": [(kind, [one]) for i, one in enumerate(dead) for kind in ("ack", "unack")[:1 + i % 2]],
    }
    with feed(100_000) as url, servers.counting_proxy(url, with_dead_events) as (proxy, _):
        afresh("sync", "--url", proxy)
        for name, log in logs.items():
            with contextlib.closing(sqlite3.connect(glob.glob(f"{ARCHIVE}/*.db")[0])) as db, db:
                db.execute("DELETE FROM actions")
                db.executemany("INSERT INTO actions VALUES (NULL, ?, ?, 'bench', ?, '', '')",
                               ((kind, json.dumps(sequences), int(time.time() * 1000)) for kind, sequences in log))
            took = median(lambda: overview(proxy), 5)
            with Terminal([BINARY, "--url", proxy], ENV) as screen:
                screen.idle(3)
                before = screen.cpu_seconds()
                screen.idle(10)
                idle = (screen.cpu_seconds() - before) / 10
            row(f"full Overview, then idle, with 20,000 dead events: {name}", f"{spell(took)}, then {idle:.1%} of a core", "", "")


NEWEST_PRICES = """
SELECT count(*) FROM (
    SELECT arg_max(entry.base_price, sequence) AS price
    FROM (SELECT sequence, property, unnest(dates) AS entry FROM events WHERE type = 'rates.changed')
    WHERE entry.date BETWEEN DATE '{first}' AND DATE '{last}' GROUP BY property, entry.date
) WHERE price < 1100"""


def state() -> None:
    """DuckDB gets its best case: the nights are parsed into typed lists as it imports."""
    jsonl, database = f"{args.work}/state.jsonl", f"{args.work}/state.duckdb"
    first = datetime.date.today() + datetime.timedelta(1)
    last = first + datetime.timedelta(364)
    with feed(args.events, "--horizon", 365) as url:
        afresh("sync", "--url", url)
    once(BINARY, "events", "status:any", "--offline", "--format", "jsonl", into=jsonl)
    duckdb = (f"{args.peers}/duckdb", database, "-noheader", "-list", "-c")
    once(*duckdb, "CREATE TABLE events AS SELECT sequence, event->>'type' AS type, (event->>'$.property.doorloom_id')::INT AS property, "
         "event->'$.data.dates' AS text, from_json(text, '[{\"date\": \"DATE\", \"base_price\": \"DOUBLE\"}]') AS dates "
         f"FROM read_json('{jsonl}', columns = {{sequence: 'BIGINT', event: 'JSON'}})")
    ours = (BINARY, "nights", "--offline", "--count", "price<1100", f"night:{first}..{last}")
    typed = NEWEST_PRICES.format(first=first, last=last)
    as_json = typed.replace("unnest(dates)", """unnest(from_json(text, '[{"date": "DATE", "base_price": "DOUBLE"}]'))""")
    took = median(lambda: once(*ours), 5)
    # The simulator's prices are seldom that low, so the answers are compared at a higher one too.
    assert output(*ours[:4], "price<6000", *ours[5:]) == output(*duckdb, typed.replace("1100", "6000"))
    for peer, query in ("DuckDB, nights as JSON", as_json), ("DuckDB, nights typed", typed):
        assert output(*ours) == output(*duckdb, query), f"{output(*ours)} and {output(*duckdb, query)}"
        versus(f"`nights 'price<1100' --count`, a year, {args.events:,}", took, peer, median(lambda: once(*duckdb, query), 5))
    for work, term in ("one property", "property:902"), ("one week", f"night:{first}..{first + datetime.timedelta(6)}"):
        row(f"the same for {work}", spell(median(lambda: once(BINARY, "nights", "--offline", "--count", "price<1100", term), 5)), "", "")
    with Terminal([BINARY, "--offline"], ENV) as screen:
        screen.until("Sequence lag")
        screen.press("3v")
        screen.until("₹")
        times = []
        for key in "j" * 150 + "l" * 150:
            screen.idle(0.03)
            screen.press(key)
            times.append(screen.until(r"\S"))
        cuts = statistics.quantiles(times, n=100)
        row("key to frame on the grid", f"p50 {spell(cuts[49])}, p99 {spell(cuts[98])}", "", "")


JOIN = """
SELECT count(*) FROM prices JOIN side.loomwatch_nights AS sent USING (property_id, night)
WHERE sent.type = 'rates.changed' AND sent.data ->> 'base_price' IS NOT prices.base_price"""


def verify() -> None:
    """The application's table has 500,000 nights, and one price in a thousand is wrong."""
    nights, table, side = (f"{args.work}/{name}" for name in ("nights.csv", "application.db", "side.db"))
    with feed(args.events, "--properties", 7000) as url:
        afresh("sync", "--url", url)
    once(BINARY, "nights", "--offline", "--format", "csv", into=nights)
    with open(nights) as saved, sqlite3.connect(table) as db:
        priced = itertools.islice((night for night in csv.DictReader(saved) if night["base_price"]), 500_000)
        db.execute("CREATE TABLE prices (property_id INT, night TEXT, base_price NUMERIC, PRIMARY KEY (property_id, night))")
        rows = db.executemany("INSERT INTO prices VALUES (?, ?, ?)", (
            (night["property_id"], night["night"], 1 if i % 1000 == 0 else night["base_price"]) for i, night in enumerate(priced))).rowcount

    began = time.perf_counter()
    command = [BINARY, "verify", "--offline", "--db", table, "--nights", "sql:SELECT * FROM prices", "--format", "csv"]
    with subprocess.Popen(command, env=ENV, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        found = sum(1 for _ in process.stdout) - 1
        megabytes = os.wait4(process.pid, 0)[2].ru_maxrss * 1024 / 1e6
    ours = time.perf_counter() - began

    began = time.perf_counter()
    once(BINARY, "apply", "--offline", "--target", side)
    db.execute("ATTACH ? AS side", (side,))
    joined = db.execute(JOIN).fetchone()[0]
    assert found == joined, f"verify found {found} differences, and the join {joined}"
    versus(f"`verify`, {rows:,} rows against {args.events:,}", ours, "apply to a side store, then join", time.perf_counter() - began)
    row("its peak memory", spell(megabytes, "MB"), "", "")


def keys():
    """The zone key redraws every screen, and says so in words that show which frame is its own."""
    with feed(args.events, "--rate", 5000) as url:
        afresh("sync", "--url", url)
        with Terminal([BINARY, "--url", url], ENV) as screen:
            screen.until("Sequence lag")
            screen.idle(5)
            memory = f"{spell(screen.peak_megabytes(), 'MB')}; {spell(screen.private_megabytes(), 'MB')}"
            row("peak and private memory with the Overview open, while 5,000 events a second arrive", memory, "", "")
            zones, times = itertools.cycle(("Kolkata time", "universal time", "your local zone")), []
            for opening in "1", "2", "\r", "3", "/villa-9\r", "\r", "3v", "4", "5":
                screen.press(opening)
                screen.idle(1)
                for zone in itertools.islice(zones, 150):
                    screen.idle(random.uniform(0.02, 0.05))
                    screen.press("z")
                    times.append(screen.until(zone))
            cuts = statistics.quantiles(times, n=100)
            row("key to frame on nine screens, while 5,000 events a second arrive", f"p50 {spell(cuts[49])}, p99 {spell(cuts[98])}", "", "")


def scale():
    with feed(args.events) as url:
        took = {"`sync`": afresh("sync", "--url", url), "start to a full Overview": median(lambda: overview(url))}
        with Terminal([BINARY, "--url", url], ENV) as screen:
            screen.until(*FULL_OVERVIEW)
            took.update(tour(screen))
            screen.idle(1)
            row("peak memory of the TUI", spell(screen.peak_megabytes(), "MB"), "", "")
            screen.press("33v")
            took["the grid"] = screen.until("₹")
            screen.idle(1)
            row("the same after the grid", spell(screen.peak_megabytes(), "MB"), "", "")
    row("archive size", spell(archive_megabytes(), "MB"), "", "")
    for command in (
        ["status"], ["events", "--count", "property:902 type:rates"], ["events", "--count", "kulkarni"], ["events", "--format", "jsonl"],
        ["events", "--format", "csv"], ["events", "--count", "--by", "property,type"], ["nights", "--count", "price<1100"], ["nights", "property:902"],
        ["show", "1"], ["report"], ["apply", "--target", f"{args.work}/{next(names)}.db"], ["prune", "--before", "15d", "--yes"],
    ):
        took["`" + " ".join(command).replace(f"{args.work}/", "") + "`"] = once(BINARY, *command, "--offline")
    for work, seconds in took.items():
        row(work, spell(seconds), "", "")


print(f"Seed {args.seed}, {args.properties} properties, {os.cpu_count()} cores.\n")
row("Work", "loomwatch", "Peer", "Ratio")
row("---", "---", "---", "---")
for part in args.parts or ["network", "apply", "memory", "archive", "actions", "state", "verify", "keys"]:
    {"network": network, "apply": apply, "memory": memory, "archive": archive, "actions": actions, "state": state, "verify": verify, "keys": keys, "scale": scale}[part]()
