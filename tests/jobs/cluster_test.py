"""Jobs on three sites in a row, in network namespaces. Takes the paths of grpjob and of the tests' plug-ins."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests/cluster"))
import lab  # noqa: E402
from lab import CLIENT, expect, on, run  # noqa: E402

program, probes = sys.argv[1:]
lab.enter_lan(6)
grid = lab.Grid(program, [2, 2, 1], top='[[domain]]\nname = "probes"')
text = Path("cluster.toml").read_text()
Path("cluster.toml").write_text(text.replace('site = "b"', 'site = "b"\ndomain = "probes"'))
shutil.copytree(Path(program).parent / "plugins", "plugins")
shutil.copytree(probes, "plugins", dirs_exist_ok=True)
for name, host in grid.hosts.items():
    own_folder = ["--plugin-dir", "plugins"] if name[0] == "b" else []
    command = on(host, program, "node", "--name", name, *grid.option, *own_folder)
    grid.processes[name] = subprocess.Popen(command, stderr=subprocess.DEVNULL)
grid.await_idle()


def job(tasks):
    Path("job.xml").write_text(f"<job>{tasks}</job>")
    return run(*on(CLIENT, program, "run", "job.xml", *grid.option), check=False)


def expect_examples():
    for example, size in (("matrix_product.xml", 200), ("heat.xml", 9)):
        command = on(CLIENT, program, "run", ROOT / "examples/jobs" / example, f"--set=size={size}")
        expect(run(*command, *grid.option).stdout == run(*command, "--workers", 1).stdout, example)


expect_examples()

# A domain chooses the nodes, and each node checks every task against its own plug-ins before any runs.
signed = '<strategy name="sign" into="x"/><gather value="x"/><print on="0">{x}</print>'
done = job(f'<task domain="probes">{signed}</task><task domain="probes" workers="3">{signed}</task>')
expect(done.stdout == "w0w1\nw0w1w2\n", done)
done = job(f'<task domain="probes">{signed}</task>\n<task>{signed}</task>')
expect((done.returncode, done.stdout) == (2, "") and "job.xml:2: unknown strategy sign" in done.stderr, done)
done = job('<task domain="gpu"/>')
expect(done.returncode == 2 and "job.xml:1: no running node is in the domain gpu" in done.stderr, done)

# A node gets rid of a strategy that does not stop.
done = job('<task domain="probes"><strategy on="0" name="stubborn"/><fail>enough</fail></task>')
expect(done.returncode == 1 and "enough (worker 1 on b2)" in done.stderr, done)
grid.await_idle()

# A lost node ends the job, and the next one does without it.
done = job('<task domain="probes"><write file="out"/><strategy on="1" name="signal" number="9"/></task>')
expect(done.returncode == 1 and "worker 1 on b2 was lost" in done.stderr and not Path("out").exists(), done)
grid.kill("b2")
grid.await_idle()
done = job('<task><print on="0">{workers}</print></task>')
expect(done.stdout == "4\n" and "node b2 is absent" in done.stderr, done)
expect_examples()
