#!/usr/bin/env python3
"""Clusters across hosts, with real faults and real servers. Exits with 77 where it cannot run."""

import argparse
import json
import os
import random
import resource
import signal
import time
from ctypes.util import find_library
from pathlib import Path

import lab
import servers
from lab import CLIENT, Grid, expect, run, write_markers

FAULTS = ("kill", "freeze", "cut", "restart", "starve")


def strike(grid, name, fault):
    process = grid.processes.get(name)
    if fault in ("kill", "restart"):
        grid.kill(name)
    if fault == "restart":
        grid.launch(name)
    if fault == "cut":
        grid.plug(name, "down")
    if fault == "freeze" and process:
        process.send_signal(signal.SIGSTOP)
    if fault == "starve" and process and process.poll() is None:
        resource.prlimit(process.pid, resource.RLIMIT_AS, (1 << 20, 1 << 20))


def faults(given):
    """Nodes and gateways of three sites are killed, frozen, cut off, restarted and left without memory."""
    lab.enter_lan(7)
    grid = Grid(given.program, [2, 2, 2]).start()
    for i in range(24):
        batch = ["batch", *write_markers(f"batch/{i}.stp", 600, i, 20_000)[1:]]
    jobs = [write_markers("one.stp", 3000, remarks=1_000_000), batch]
    alone = [grid.check_alone(*job) for job in jobs]
    done = reassigned = 0
    for seed in range(given.seed, given.seed + given.runs):
        chance = random.Random(seed)
        kind = int(seed % 4 == 3)
        check = grid.check(*jobs[kind], "--stats", "--threads", 1)
        plan = [(chance.choice(list(grid.hosts)), chance.choice(FAULTS)) for _ in range(chance.randint(1, 6))]
        for name, fault in plan:
            time.sleep(chance.uniform(0, alone[kind].seconds / len(plan)))
            strike(grid, name, fault)
            if chance.random() < 0.25:
                time.sleep(chance.uniform(0, 0.2))
                grid.plug(name, "up")
                if name in grid.processes:
                    grid.processes[name].send_signal(signal.SIGCONT)
        check.wait().expect_same_as(alone[kind])
        counts = [sum(check.tasks(x).values()) for x in ("tasks_done", "tasks_reassigned")]
        done, reassigned = done + counts[0], reassigned + counts[1]
        print(f"seed {seed}: the same report in {check.seconds:.1f} s; {counts[0]} remote tasks, {counts[1]} reassigned;",
              ", ".join(f"{fault} {name}" for name, fault in plan), flush=True)
        # Nodes that were only frozen or cut off must recover by themselves. A starved one may crash or start afresh.
        for name, fault in plan:
            grid.plug(name, "up")
            if fault in ("kill", "starve"):
                strike(grid, name, "restart")
            elif name in grid.processes:
                grid.processes[name].send_signal(signal.SIGCONT)
        grid.await_idle()
        grid.expect_no_restart()
    print(f"{given.runs} runs: {done} remote tasks, {reassigned} reassigned")


def sites(given):
    """The model crosses each slow link once, compressed, and not again while the nodes keep it."""
    servers.require("lz4")
    lab.enter_lan(13, "1gbit")
    grid = Grid(given.program, [4, 4, 4], "50mbit").start()
    job = write_markers("model.stp", 7000, remarks=6_000_000)
    run("lz4", "-1", "model.stp", "model.lz4")
    packed = Path("model.lz4").stat().st_size
    alone = grid.check_alone(*job)
    places = {"link a-b": ("wan1", "tx"), "link b-c": ("wan2", "tx"), "out of gateway c1": (f"port{grid.hosts['c1']}", "rx")}
    for attempt, least, most in (("first", 0.5, 1.1), ("second", 0, 0.1)):
        before = {name: lab.bytes_through(*place) for name, place in places.items()}
        check = grid.check(*job, "--stats", "--threads", 1).wait().expect_same_as(alone)
        copies = {name: (lab.bytes_through(*place) - before[name]) / packed for name, place in places.items()}
        print(f"{attempt} run, in copies of {packed} bytes:", ", ".join(f"{k} {v:.3f}" for k, v in copies.items()))
        print(check.tasks())
        expect(least <= min(copies.values()) and max(copies["link a-b"], copies["link b-c"]) <= most, copies)
        expect(copies["out of gateway c1"] < 2, "the model was not multicast inside the site", copies)
        expect(all(any(n for name, n in check.tasks().items() if name[0] == site) for site in "abc"), check.log)
        grid.await_idle()


def takeover(given):
    """Another node replaces a lost gateway, and the site behind it works again."""
    lab.enter_lan(5)
    grid = Grid(given.program, [1, 2, 1]).start()
    job = write_markers("model.stp", 20000)
    check = grid.check(*job, "--threads", 1)
    grid.await_task_on("c1")
    grid.kill("b1")
    time.sleep(0.5)
    grid.await_task_on("c1")
    expect(grid.cluster("status", check=False).returncode == 1, "a node is down, so the status must be 1")
    check.process.kill()
    grid.await_idle()


def firewall(given):
    """With only the nodes' own port open, the links carry the model."""
    lab.enter_lan(3)
    grid = Grid(given.program, [2]).start()
    run(lab.LAN, "drop", "meta l4proto udp")
    grid.check(*write_markers("model.stp", 20000), "--threads", 1)
    for name in grid.hosts:
        grid.await_task_on(name)


def transports(given):
    """Each transport carries the model. If one cannot, the links do, and the client says so."""
    lab.enter_lan(3)
    grid = Grid(given.program, [2])
    # Large enough for a transfer even to a node that joins late, and so alone.
    job = write_markers("model.stp", 6000, remarks=9_000_000)
    alone = grid.check_alone(*job)

    def check_with(transport):
        for name in grid.hosts:
            grid.kill(name)
        grid.set_transport(transport)
        check = grid.start().check(*job, "--stats", "--threads", 1).wait().expect_same_as(alone)
        expect(any(check.tasks().values()), transport, check.log)
        return check.log

    for transport in ("udp", "tcp", *(["fabric"] if find_library("fabric") else [])):
        expect("transport failed" not in (log := check_with(transport)), transport, log)
        loaded = any("libfabric" in Path(f"/proc/{x.pid}/maps").read_text() for x in grid.processes.values())
        expect(loaded == (transport == "fabric"), transport, "must load libfabric only if it is fabric")
    os.environ["FI_PROVIDER"] = "none"
    expect("transport failed" in (log := check_with("fabric")), log)


def many(given):
    """32 nodes form a group and finish a job, though the client begins with fewer descriptors than that."""
    lab.enter_lan(33)
    grid = Grid(given.program, [32]).start()
    resource.setrlimit(resource.RLIMIT_NOFILE, (24, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    grid.cluster("status")
    job = write_markers("model.stp", 5000)
    check = grid.check(*job, "--stats", "--threads", 1).wait().expect_same_as(grid.check_alone(*job))
    working = sum(n > 0 for n in check.tasks().values())
    print(f"{working} of 32 nodes did tasks in {check.seconds:.1f} s")
    expect(working >= 16, check.log)


def ssh(given):
    """`up` and `down`, with a site behind a jump host, a domain's own program, and a node that hangs."""
    lab.enter_lan(5)
    command = servers.start_ssh([2, 3, 4, 5])
    Path("it's here").symlink_to(given.program)
    domain = f'[[domain]]\nname = "spare"\nprogram = "~/it\'s here"\narguments = ["--nice"]'
    grid = Grid(given.program, [1, 2, 1], top=f"ssh = {json.dumps(command)}\n{domain}")
    text = Path("cluster.toml").read_text().replace('name = "b2"', 'name = "b2"\ndomain = "spare"')
    Path("cluster.toml").write_text(text.replace('name = "c"', f'name = "c"\nssh_options = ["-J", "{lab.address(3)}"]'))
    grid.cluster("up")
    pids = {name: node["pid"] for name, node in grid.status().items()}
    niceness = {name: Path(f"/proc/{pid}/stat").read_text().split()[-34] for name, pid in pids.items()}
    expect(niceness["b2"] == "19" != niceness["a1"], niceness)
    grid.cluster("up")
    expect(pids == {name: node["pid"] for name, node in grid.status().items()}, "running nodes must be left alone")

    check = grid.check(*write_markers("long.stp", 60000), "--threads", 1)
    grid.await_task_on("c1")
    check.process.kill()
    job = write_markers("model.stp", 100)
    expect(list(grid.check(*job, "--stats", "--domain", "spare").wait().tasks()) == ["b2"], "the domain was ignored")

    run("sh", "-c", f"kill -STOP {pids['b1']}")
    grid.cluster("down")
    for pid in pids.values():
        lab.eventually(lambda: not Path(f"/proc/{pid}/exe").exists(), "a node to end")
    Path("it's here").unlink()
    failed = grid.cluster("up", check=False)
    expect(failed.returncode == 1 and "it did not start" in failed.stdout and "not found" in failed.stdout, failed)


def slurm(given):
    """One line of srun or sbatch forms the group."""
    lab.enter_lan(4)
    servers.start_slurm([2, 3, 4])
    job = write_markers("model.stp", 4500)
    alone = lab.Check(given.program, job).wait().result[1]
    line = list(map(str, [given.program, "check", *job, "--slurm", "--format", "json", "--stats", "--threads", 1]))
    done = run(*servers.as_user(CLIENT, "srun", "-N3", *line), check=False)
    run(*servers.as_user(CLIENT, "sbatch", "-N3", "--wait", "-o", "out", "-e", "err", "--wrap", " ".join(line)), check=False)
    for report, log in ((done.stdout, done.stderr), (Path("out").read_text(), Path("err").read_text())):
        expect(report == alone, report[:1000], log)
        nodes = json.loads(next(x for x in log.splitlines() if x.startswith("{")))["nodes"]
        expect([x["name"] for x in nodes if x["tasks_done"] > 0] == ["h3", "h4"], log)


if __name__ == "__main__":
    cases = {case.__name__: case for case in (faults, sites, takeover, firewall, transports, many, ssh, slurm)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=cases)
    parser.add_argument("--program", type=lambda x: Path(x).resolve(), default=lab.HERE / "../../build/bin/grpvalidate")
    parser.add_argument("--runs", type=int, default=4, help="with faults")
    parser.add_argument("--seed", type=int, default=0, help="of the first of those")
    arguments = parser.parse_args()
    cases[arguments.case](arguments)
