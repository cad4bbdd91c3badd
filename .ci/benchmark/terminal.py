"""Runs a program on a pseudo-terminal and times what it draws."""
import fcntl
import os
import pty
import re
import select
import signal
import struct
import termios
import time

SEQUENCES = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]|\x1b[()][0-9A-B]")
# What a real terminal answers to the questions that programs wait for.
ANSWERS = {b"\x1b]11;?": b"\x1b]11;rgb:0000/0000/0000\x1b\\", b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62;22c"}


class Terminal:
    def __init__(self, command, env, columns=160, rows=45):
        self.began = time.perf_counter()
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
            env = {name: value for name, value in env.items() if name != "CI"}
            os.execve(command[0], command, {**env, "TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8"})
        self.drawn = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        os.close(self.fd)

    def read(self, timeout):
        if select.select([self.fd], [], [], max(timeout, 0))[0]:
            chunk = os.read(self.fd, 1 << 20)
            for question, answer in ANSWERS.items():
                if question in chunk:
                    os.write(self.fd, answer)
            self.drawn = self.drawn[-(1 << 16):] + chunk

    def until(self, *patterns, timeout=90):
        """Gives the seconds from the start, or the last key, until all patterns have been drawn."""
        while not all(re.search(p.encode(), SEQUENCES.sub(b"", self.drawn)) for p in patterns):
            if time.perf_counter() - self.began > timeout:
                raise TimeoutError(f"{patterns} not in {SEQUENCES.sub(b'', self.drawn)[-4000:].decode(errors='replace')}")
            self.read(0.1)
            self.drawn_at = time.perf_counter()
        return self.drawn_at - self.began

    def press(self, keys):
        self.drawn, self.began = b"", time.perf_counter()
        os.write(self.fd, keys.encode())

    def idle(self, seconds):
        end = time.perf_counter() + seconds
        while time.perf_counter() < end:
            self.read(end - time.perf_counter())

    def megabytes(self, field):
        with open(f"/proc/{self.pid}/status") as status:
            return int(re.search(field + r":\s+(\d+)", status.read())[1]) * 1024 / 1e6

    def peak_megabytes(self):
        return self.megabytes("VmHWM")

    def private_megabytes(self):
        """Leaves out mapped files, such as the program and the index's image, which processes share."""
        return self.megabytes("RssAnon")

    def cpu_seconds(self):
        with open(f"/proc/{self.pid}/stat") as stat:
            fields = stat.read().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
