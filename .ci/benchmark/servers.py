"""The simulator and throwaway databases, all on loopback."""
import contextlib
import glob
import http.client
import http.server
import json
import os
import re
import shutil
import socket
import subprocess
import threading
import time
import urllib.parse
from collections.abc import Iterator

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def free_port():
    with socket.socket() as s:
        s.bind(("127.0.0.1", 0))
        return s.getsockname()[1]


@contextlib.contextmanager
def running(command, **options):
    process = subprocess.Popen(command, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


@contextlib.contextmanager
def simulator(binary, *flags):
    with running([binary, "sim", "--listen", "127.0.0.1:0", *map(str, flags)], stderr=subprocess.PIPE, text=True) as process:
        yield re.search(r"http://\S+", process.stderr.readline())[0]


def home(work, name, user):
    """Makes a server's directory. Databases refuse to run as root."""
    path = f"{work}/{name}"
    os.mkdir(path)
    if os.geteuid() != 0:
        return path, {"cwd": path}
    shutil.chown(path, user)
    return path, {"cwd": path, "user": user}


def retry(command):
    for _ in range(300):
        if subprocess.run(command, **QUIET).returncode == 0:
            return
        time.sleep(0.1)
    raise TimeoutError(command)


@contextlib.contextmanager
def postgres(work):
    """Yields a function that makes a new database and gives its URL. Settings are the defaults."""
    programs, port = max(glob.glob("/usr/lib/postgresql/*/bin")), free_port()
    path, who = home(work, "postgres", "postgres")
    subprocess.run([f"{programs}/initdb", "-D", path, "-U", "bench", "-A", "trust", "-E", "UTF8"], check=True, **QUIET, **who)

    def create(name):
        retry([f"{programs}/createdb", "-h", "127.0.0.1", "-p", str(port), "-U", "bench", name])
        return f"postgres://bench@127.0.0.1:{port}/{name}"
    with running([f"{programs}/postgres", "-D", path, "-h", "127.0.0.1", "-p", str(port), "-k", path], **QUIET, **who):
        yield create


@contextlib.contextmanager
def mariadb(work):
    port = free_port()
    path, who = home(work, "mariadb", "mysql")
    settings = ["--no-defaults", f"--datadir={path}"]
    subprocess.run(["mariadb-install-db", *settings, "--auth-root-authentication-method=normal"], check=True, **QUIET, **who)

    def create(name):
        retry(["mariadb", "--no-defaults", "-h", "127.0.0.1", "-P", str(port), "-u", "root", "-e", f"CREATE DATABASE {name}"])
        return f"mysql://root@127.0.0.1:{port}/{name}"
    with running(["/usr/sbin/mariadbd", *settings, "--bind-address=127.0.0.1", f"--port={port}", f"--socket={path}/socket"], **QUIET, **who):
        yield create


@contextlib.contextmanager
def counting_proxy(url, change=lambda body: body):
    """Yields a URL that leads to url, and a list that gains an item for each request. Replies go through change."""
    requests, address = [], url.split("/")[2]

    class Relay(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            upstream = http.client.HTTPConnection(address)
            upstream.request("GET", self.path, headers={"Authorization": "Bearer bench"})
            body = change(upstream.getresponse().read())
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", requests
        server.shutdown()


@contextlib.contextmanager
def large_pages(pages: int, megabytes: int) -> Iterator[str]:
    """Yields the URL of a feed of padded pings. Like a PHP server, it does not say how long a reply will be."""
    head, message = 200 * pages, "x" * (megabytes * 1_000_000 // 200)

    def row(sequence: int) -> bytes:
        event = {"id": f"E{sequence}", "type": "ping", "sequence": sequence, "integration": {"id": 1}, "data": {"message": message}}
        return json.dumps({"sequence": sequence, "status": "delivered", "event": event}).encode()

    class Feed(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            query = dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(self.path).query))
            after = int(query["after_sequence"])
            last = min(after + int(query["limit"]), head)
            cursor = {"next_after_sequence": last, "has_more": last < head, "latest_sequence": head}
            self.send_response(200)
            self.end_headers()
            with contextlib.suppress(ConnectionError):  # loomwatch drops a reply that it has no room for
                self.wfile.write(b'{"data":[')
                for sequence in range(after + 1, last + 1):
                    self.wfile.write(row(sequence) + (b"," if sequence < last else b""))
                self.wfile.write(b'],"cursor":%s}' % json.dumps(cursor).encode())

        def log_message(self, *_: object) -> None:
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Feed) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()
