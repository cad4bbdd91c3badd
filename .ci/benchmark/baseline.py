"""The peer for sync and apply: one page after another, in plain Python.

usage: baseline.py URL [STORE]. With a store, it upserts each night, booking and
property into SQLite and commits once a page.
"""
import http.client
import json
import sqlite3
import sys
import urllib.parse

SCHEMA = """
CREATE TABLE nights (property, type, night, sequence, data, context, PRIMARY KEY (property, type, night));
CREATE TABLE things (type, id, sequence, data, PRIMARY KEY (type, id));
CREATE TABLE position (id PRIMARY KEY, sequence);
"""
NEWER = "sequence = excluded.sequence, data = excluded.data"


def apply(db, event):
    kind, sequence, data = event["type"], event["sequence"], event["data"]
    if event["window"]:
        context = json.dumps({name: value for name, value in data.items() if name != "dates"})
        db.executemany(
            f"INSERT INTO nights VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET {NEWER}, "
            "context = excluded.context WHERE excluded.sequence > sequence",
            [(event["property"]["doorloom_id"], kind, night["date"], sequence, json.dumps(night), context)
             for night in data["dates"]])
    elif event["property"]:
        subject = data["id"] if kind == "booking.changed" else event["property"]["doorloom_id"]
        db.execute(
            f"INSERT INTO things VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET {NEWER} WHERE excluded.sequence > sequence",
            (kind, subject, sequence, json.dumps(data)))


def main():
    url = urllib.parse.urlsplit(sys.argv[1])
    db = sqlite3.connect(sys.argv[2]) if len(sys.argv) > 2 else None
    if db:
        db.executescript(SCHEMA)
    connection = http.client.HTTPConnection(url.netloc)
    after, more = 0, True
    while more:
        connection.request("GET", f"{url.path}/events?limit=200&after_sequence={after}", headers={"Authorization": "Bearer bench"})
        page = json.load(connection.getresponse())
        after, more = page["cursor"]["next_after_sequence"], page["cursor"]["has_more"]
        if db:
            for row in page["data"]:
                apply(db, row["event"])
            db.execute("REPLACE INTO position VALUES (1, ?)", (after,))
            db.commit()


main()
