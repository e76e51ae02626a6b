"""How the benchmark drives each tool on a network that tests/multicast/lan has made."""

import filecmp
import json
import math
import os
import re
import shutil
import subprocess
import time
from collections import namedtuple
from contextlib import ExitStack, contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAN = ROOT / "tests/multicast/lan"
SENDER = 1

# `sent` is what left the sender's interface, with all headers. `all_but_one` is the time until only the
# last copy was missing.
Result = namedtuple("Result", "seconds sent all_but_one")


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def table(*headings):
    row(*headings)
    print("|---" * len(headings) + "|")


def address(host):
    return f"10.9.0.{host}"


def on(host, *command):
    return ["ip", "netns", "exec", f"h{host}", *map(str, command)]


@contextmanager
def running(command):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


class Network:
    def __init__(self, receivers, megabits, scratch):
        self.receivers = range(SENDER + 1, SENDER + 1 + receivers)
        self.bystander = self.receivers.stop
        self.megabits = megabits
        self.scratch = scratch

    def set_loss(self, percent):
        subprocess.run([os.environ["GRP_LAN"], "loss", str(percent), *map(str, self.receivers)], check=True)

    def set_port_rate(self, host, megabits):
        subprocess.run([os.environ["GRP_LAN"], "rate", f"{megabits}mbit", str(host)], check=True)

    def drop(self, match):
        subprocess.run([os.environ["GRP_LAN"], "drop", match], check=True)

    def bytes_sent(self):
        link = json.loads(subprocess.check_output(on(SENDER, "ip", "-json", "-stats", "link", "show", "eth0")))
        return link[0]["stats64"]["tx"]["bytes"]

    def beside_tcp(self, tool, file, source, algorithm):
        """The bytes a second of a transfer, and of a TCP flow that was there first, while both ran."""
        target = self.receivers[0]
        marks = []

        def mark():
            sockets = subprocess.check_output(on(source, "ss", "-tin", "dport = :5201"), text=True)
            marks.append((time.time(), max(map(int, re.findall(r"bytes_acked:(\d+)", sockets)))))

        with running(on(target, "iperf3", "--server", "--bind", address(target))):
            time.sleep(0.3)
            with running(on(source, "iperf3", "--client", address(target), "--time", 0, "--congestion", algorithm)):
                time.sleep(0.5)
                result = tool.transfer(file, mark)
        (began, before), (ended, after) = marks
        return file.stat().st_size / result.seconds, (after - before) / (ended - began)


class Tool:
    """The clock starts when the sender is launched, with the receivers already waiting."""

    time_limit = 25

    def __init__(self, net):
        self.net = net

    def transfer(self, file, mark=lambda: None):
        folders = {host: self.net.scratch / f"inbox{host}" for host in self.net.receivers}
        with ExitStack() as stack:
            for host, folder in folders.items():
                folder.mkdir()
                stack.callback(shutil.rmtree, folder)
                stack.enter_context(running(on(host, *self.receiver(host, folder / file.name))))
            time.sleep(0.5)
            sent_before = self.net.bytes_sent()
            mark()
            began = time.time()
            sender = stack.enter_context(running(on(SENDER, "timeout", "--signal=KILL", self.time_limit, *self.sender(file))))
            status = sender.wait()
            exited = time.time()
            mark()
            sent = self.net.bytes_sent() - sent_before
            time.sleep(0.3)
            copies = [folder / file.name for folder in folders.values()]
            whole = all(copy.exists() and filecmp.cmp(file, copy, shallow=False) for copy in copies)
            if not self.accepts(status, whole):
                return Result(math.inf, sent, math.inf)
            times = [began, *sorted(copy.stat().st_ctime for copy in copies)]
            return Result(self.finished(exited, times[-1]) - began, sent, times[-2] - began)

    def accepts(self, status, whole):
        """A peer may hang under loss. That counts as an endless run, unless the copies arrived."""
        return whole

    def finished(self, exited, last_written):
        """A peer is not charged for its closing handshake."""
        return last_written


class Grpcast(Tool):
    time_limit = 120

    def __init__(self, net, program, label, send=(), receive=(), prefix=()):
        super().__init__(net)
        self.program, self.label, self.send, self.receive = [*prefix, program], label, send, receive
        self.key = net.scratch / "key"
        if not self.key.exists():
            subprocess.run([program, "keygen", self.key], check=True)

    def receiver(self, host, copy):
        where = ["--interface", address(host), "--output", copy.parent]
        return [*self.program, "receive", "--key", self.key, *where, "--once", *self.receive]

    def sender(self, file):
        where = ["--interface", address(SENDER), "--to", ",".join(map(address, self.net.receivers))]
        return [*self.program, "send", file, "--key", self.key, *where, *self.send]

    def accepts(self, status, whole):
        if status != 0 or not whole:
            raise RuntimeError(f"{self.label} exited with {status}, and its copies are {'right' if whole else 'wrong'}")
        return True

    def finished(self, exited, last_written):
        """A copy appears only after its check, so the clock runs until the sender has heard of them all."""
        return exited


class Udpcast(Tool):
    label = "udpcast"
    common = ["--interface", "eth0", "--nokbd", "--no-progress"]

    def receiver(self, host, copy):
        return ["udp-receiver", *self.common, "--file", copy, "--nosync"]

    def sender(self, file):
        start = ["--min-receivers", len(self.net.receivers), "--rexmit-hello-interval", 100]
        return ["udp-sender", *self.common, "--file", file, "--full-duplex", *start]


class Uftp(Tool):
    """Without encryption, and told the rate: its best case."""

    label = "UFTP, told the rate"

    def receiver(self, host, copy):
        return ["uftpd", "-d", "-I", "eth0", "-U", f"{host:#010x}", "-B", 4 << 20, "-D", copy.parent]

    def sender(self, file):
        kilobits = self.net.megabits * 975 or -1
        hosts = ",".join(f"{host:#010x}" for host in self.net.receivers)
        tuning = ["-R", kilobits, "-b", 1400, "-B", 512 << 10, "-r", "0.02:0.01:1", "-s", 50]
        return ["uftp", "-I", "eth0", "-Y", "none", *tuning, "-H", hosts, file]
