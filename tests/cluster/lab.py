"""Clusters on hosts in network namespaces, for the scenarios here and the benchmarks in bench/cluster.

Host 1 is the client's, and each node has the next host. All of it ends with the program.
"""

import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
LAN = HERE.parent / "multicast/lan"
PAIRS = HERE / "pairs.exp"
SKIPPED = 77
CLIENT = 1


def enter_lan(hosts, rate="unshaped"):
    """Runs this program again on the switch of a private Ethernet, unless it is there."""
    if "GRP_LAN" not in os.environ:
        os.execv(LAN, [LAN, "run", str(hosts), rate, sys.executable, "-B", *sys.argv])
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    os.chdir(tempfile.mkdtemp())


def expect(condition, *details):
    if not condition:
        raise AssertionError("\n".join(map(str, details)))


def eventually(condition, what, limit=60):
    deadline = time.monotonic() + limit
    while not (result := condition()):
        expect(time.monotonic() < deadline, f"timed out waiting for {what}")
        time.sleep(0.02)
    return result


def run(*command, check=True, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=280, **options)
    expect(not check or done.returncode == 0, done.args, done.stdout, done.stderr)
    return done


def on(host, *command, core=None):
    pinned = [] if core is None else ["taskset", "-c", core]
    return list(map(str, ["ip", "netns", "exec", f"h{host}", *pinned, *command]))


def address(host):
    return f"10.9.0.{host}"


def write_markers(path, count, seed=1, remarks=0):
    """A model of pairs.exp with some faults of both its rules, and about `remarks` more bytes."""
    chance = random.Random(seed)
    side = 12 * count**0.5
    words = [f"{chance.getrandbits(40):x}" for _ in range(500)]
    lines = [f"#{i + 1}=MARKER({chance.uniform(-side / 100, side):.3f},{chance.uniform(0, side):.3f});"
             f" /* {' '.join(chance.choices(words, k=remarks // count // 11))} */" for i in range(count)]
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("\n".join([
        "ISO-10303-21;", "HEADER;", "FILE_DESCRIPTION((''),'2;1');",
        "FILE_NAME('','2020-01-01T00:00:00',(''),(''),'','','');", "FILE_SCHEMA(('SURVEY'));", "ENDSEC;",
        "DATA;", *lines, "ENDSEC;", "END-ISO-10303-21;", ""]))
    return [path, "--schema", PAIRS]


class Check:
    """A run of `grpvalidate check` on the client's host."""

    def __init__(self, program, arguments, core=None):
        self.output, self.errors = tempfile.TemporaryFile("w+"), tempfile.TemporaryFile("w+")
        self.began = time.monotonic()
        self.process = subprocess.Popen(on(CLIENT, program, "check", *arguments, "--format", "json", core=core),
                                        stdout=self.output, stderr=self.errors)

    def wait(self):
        signal.alarm(240)
        _, status, usage = os.wait4(self.process.pid, 0)
        signal.alarm(0)
        self.seconds = time.monotonic() - self.began
        self.cpu_seconds = usage.ru_utime + usage.ru_stime
        self.process.returncode = os.waitstatus_to_exitcode(status)
        self.output.seek(0)
        self.errors.seek(0)
        self.result = (self.process.returncode, self.output.read())
        self.log = self.errors.read()
        return self

    def tasks(self, kind="tasks_done"):
        return {node["name"]: node[kind] for node in json.loads(self.log.splitlines()[-1])["nodes"]}

    def expect_same_as(self, other):
        expect(self.result == other.result and self.result[1], "the reports differ", self.log,
               self.result[0], self.result[1][:1000], other.result[0], other.result[1][:1000])
        return self


class Grid:
    """Sites in a row: each has a link to the next alone, which carries no multicast."""

    def __init__(self, program, sizes, link_rate=None, top="", each_node="threads = 1"):
        self.program, self.processes, self.hosts, self.sites = program, {}, {}, []
        text = top + "\n"
        for site, size in zip("abcdefgh", sizes):
            text += f'[[site]]\nname = "{site}"\n'
            if self.sites:
                text += f'[[link]]\nbetween = ["{chr(ord(site) - 1)}", "{site}"]\n'
            self.sites.append([] if self.sites else [CLIENT])
            for i in range(size):
                name, host = f"{site}{i + 1}", len(self.hosts) + 2
                self.hosts[name] = host
                self.sites[-1].append(host)
                text += f'[[node]]\nname = "{name}"\naddress = "{address(host)}"\nsite = "{site}"\n{each_node}\n'
        Path("cluster.toml").write_text(text)
        self.option = ["--cluster", Path("cluster.toml").resolve()]
        self.cluster("credentials")
        if len(sizes) > 1:
            self.wire_sites(link_rate)

    def wire_sites(self, rate):
        def addresses(hosts):
            return "{" + ",".join(map(address, hosts)) + "}"

        rules = ['oifname "wan*" ip daddr 224.0.0.0/4 drop']
        for i, hosts in enumerate(self.sites):
            commands = [f"link add site{i} up type bridge mcast_snooping 0"]
            commands += [f"link set port{host} master site{i}" for host in hosts]
            if i > 0:
                commands += [f"link add wan{i} type veth peer name wan{i}back",
                             f"link set wan{i} master site{i - 1} up", f"link set wan{i}back master site{i} up"]
            run("ip", "-batch", "-", input="\n".join(commands))
            for end in (f"wan{i}", f"wan{i}back") if i > 0 and rate else ():
                run("tc", "qdisc", "add", "dev", end, "root", "tbf", "rate", rate, "burst", "64kb", "limit", "512kb")
            rules += [f"ip saddr {addresses(hosts)} ip daddr {addresses(others)} drop"
                      for k, others in enumerate(self.sites) if abs(i - k) > 1]
        run("nft", "add chain bridge lan sites { type filter hook forward priority 1; }\n" +
            "".join(f"add rule bridge lan sites {rule}\n" for rule in rules))

    def cluster(self, *command, check=True):
        return run(*on(CLIENT, self.program, "cluster", *command, *self.option), check=check)

    def status(self):
        return {x["name"]: x for x in json.loads(self.cluster("status", "--format", "json", check=False).stdout)["nodes"]}

    def launch(self, name, core=None):
        command = on(self.hosts[name], self.program, "node", "--name", name, *self.option, core=core)
        with open(f"{name}.log", "w") as log:
            self.processes[name] = subprocess.Popen(command, stderr=log)

    def expect_no_restart(self):
        """No node has crashed or started afresh since it was last launched."""
        for name, process in self.processes.items():
            log = Path(f"{name}.log").read_text()
            expect(process.poll() is None and "afresh" not in log, f"{name} has status {process.poll()}", log)

    def start(self, names=None, core=None):
        for name in self.hosts if names is None else names:
            self.launch(name, core)
        self.await_idle()
        return self

    def await_idle(self):
        def is_idle():
            status = self.status()
            return all(status[name]["state"] == "idle" or x.poll() is not None for name, x in self.processes.items())

        eventually(is_idle, "the nodes to be idle")

    def set_transport(self, transport):
        """Of every site, for the nodes that start from now on."""
        text = re.sub(r'transport = .*\n', "", Path("cluster.toml").read_text())
        Path("cluster.toml").write_text(text.replace("[[site]]\n", f'[[site]]\ntransport = "{transport}"\n'))

    def await_task_on(self, name):
        eventually(lambda: any(x["rule"] for x in self.status()[name].get("running", [])), f"a task on {name}")

    def kill(self, name):
        if process := self.processes.pop(name, None):
            process.kill()
            process.wait()

    def plug(self, name, state):
        run("ip", "link", "set", f"port{self.hosts[name]}", state)

    def check(self, *arguments, core=None):
        return Check(self.program, [*arguments, *self.option], core)

    def check_alone(self, *arguments, core=None):
        return Check(self.program, arguments, core).wait()


def bytes_through(device, direction="tx"):
    return json.loads(run("ip", "-j", "-s", "link", "show", device).stdout)[0]["stats64"][direction]["bytes"]
