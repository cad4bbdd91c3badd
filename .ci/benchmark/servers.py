"""The simulator and throwaway databases, all on loopback."""
import contextlib
import glob
import http.client
import http.server
import os
import re
import shutil
import socket
import subprocess
import threading
import time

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
