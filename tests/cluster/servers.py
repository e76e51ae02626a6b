"""Real ssh and Slurm servers on the lab's hosts. They run as a user of their own, so they need no root."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from lab import CLIENT, SKIPPED, address, eventually, on, run

USER = "lab"


def require(*programs):
    for program in programs:
        if not shutil.which(program):
            print(f"{program} is not installed")
            sys.exit(SKIPPED)


def as_user(host, *command):
    return on(host, "unshare", "--map-user=1000", "--map-group=1000", "--uts", "--keep-caps", "sh", "-c",
              f'hostname h{host} && exec setpriv --inh-caps=-all --ambient-caps=-all "$@"', "sh", *command)


def add_user(hosts):
    """Lays other files over the host's, for this namespace alone."""
    files = {"passwd": f"root:x:0:0::/root:/bin/sh\n{USER}:x:1000:1000::{Path.cwd()}:/bin/sh\n",
             "group": f"root:x:0:\n{USER}:x:1000:\n",
             "hosts": "127.0.0.1 localhost\n" + "".join(f"{address(x)} h{x}\n" for x in [CLIENT, *hosts])}
    for name, text in files.items():
        Path(name).write_text(text)
        run("mount", "--bind", name, f"/etc/{name}")


def serve(host, *command):
    with open(f"server{host}.log", "a") as log:
        subprocess.Popen(as_user(host, *command), stdout=log, stderr=log)


def await_servers(condition, what):
    try:
        eventually(condition, what, 30)
    except AssertionError:
        for log in sorted(Path().glob("server*.log")):
            print(log, log.read_text()[-2000:], sep="\n")
        raise


def start_ssh(hosts):
    """Returns the client's command."""
    require("sshd", "ssh", "ssh-keygen")
    add_user(hosts)
    here = Path.cwd()
    for key in ("host_key", "user_key"):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    Path("known_hosts").write_text("* " + Path("host_key.pub").read_text())
    Path("sshd_config").write_text(f"HostKey {here}/host_key\nAuthorizedKeysFile {here}/user_key.pub\n"
                                   "StrictModes no\nUsePAM no\nPidFile none\nPort 2222\n")
    Path("ssh_config").write_text(f"Port 2222\nUser {USER}\nIdentityFile {here}/user_key\nUserKnownHostsFile {here}/known_hosts\n")
    for host in hosts:
        serve(host, shutil.which("sshd"), "-D", "-e", "-f", here / "sshd_config")
    for host in hosts:
        await_servers(lambda: "listening" in Path(f"server{host}.log").read_text(), "sshd")
    return ["ssh", "-F", str(here / "ssh_config")]


def start_slurm(hosts):
    """The client's host is the controller's."""
    require("munged", "slurmctld", "slurmd", "srun", "sbatch")
    add_user(hosts)
    here = Path.cwd()
    here.chmod(0o755)
    Path("munge.key").write_bytes(os.urandom(64))
    Path("munge.key").chmod(0o600)
    serve(CLIENT, "munged", "--foreground", "--force", f"--key-file={here}/munge.key", f"--socket={here}/munge",
          f"--pid-file={here}/munge.pid", f"--seed-file={here}/munge.seed")
    await_servers(Path("munge").exists, "munged")
    settings = {"ClusterName": "lab", "SlurmctldHost": f"h{CLIENT}", "SlurmUser": USER, "SlurmdUser": USER,
                "AuthInfo": f"socket={here}/munge", "StateSaveLocation": here / "state", "MailProg": "/bin/true",
                "SlurmdSpoolDir": here / "spool-%n", "SlurmctldPidFile": here / "controller.pid",
                "SlurmdPidFile": here / "%n.pid", "ProctrackType": "proctrack/pgid", "TaskPlugin": "task/none",
                "SelectType": "select/cons_tres", "SchedulerParameters": "batch_sched_delay=0",
                "NodeName": ",".join(f"h{x}" for x in hosts) + " CPUs=1", "PartitionName": "all Nodes=ALL Default=YES"}
    Path("slurm.conf").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    # Nothing here uses control groups, and this version alone does not look for them at the start.
    Path("cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    os.environ["SLURM_CONF"] = str(here / "slurm.conf")
    serve(CLIENT, "slurmctld", "-D")
    for host in hosts:
        serve(host, "slurmd", "-D")
    await_servers(lambda: run(*as_user(CLIENT, "sinfo", "-h", "-o", "%t"), check=False).stdout.split() == ["idle"], "Slurm")
