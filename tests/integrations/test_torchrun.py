"""Two real torchrun agents, each a "machine" with a network namespace of its own, joined only to the other."""

import os
import signal
import subprocess
import sys

import pytest
import yaml
from helpers import TINY, wait_until

from thirtyone.agents import Checkpoint

ADDRESSES = "10.31.0.1", "10.31.0.2"
# The leader hangs once, in an evaluation. The follower leaves its process id, so that the test can kill it.
CODE = """
import os, pathlib, time

here = pathlib.Path(__file__).parent
rollout_steps = []

def reward(outcomes):
    rollout_steps.append(1)
    if os.environ["RANK"] == "1":
        (here / "follower").write_text(str(os.getpid()))
    return outcomes.share

class Bot:
    def act(self, view):
        if len(rollout_steps) > 20 and not (here / "evaluating").exists():
            (here / "evaluating").touch()
            time.sleep(600)
        return view.legal_actions[-1]
"""
CONFIG = TINY | {"reward": "ours.py:reward", "eval_against": "ours.py:Bot", "save_seconds": 0}


def inside(holder):
    return ["nsenter", f"--target={holder.pid}", "--user", "--net", "--preserve-credentials"]


def namespace(*within):
    """Start a process that holds a new network namespace until its input is closed."""
    holder = subprocess.Popen([*within, "sh", "-c", "echo ready && cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    if not holder.stdout.readline():
        pytest.skip("this system allows no network namespaces")
    return holder


@pytest.fixture
def launch(tmp_path):
    first = namespace("unshare", "--map-root-user", "--net")
    second = namespace(*inside(first), "unshare", "--net")
    link = f"ip link add name wire0 type veth peer name wire1 netns {second.pid}"
    subprocess.run([*inside(first), *link.split()], check=True)
    for index, machine in enumerate((first, second)):
        for command in (
            f"addr add {ADDRESSES[index]}/24 dev wire{index}",
            f"link set wire{index} up",
            "link set lo up",
        ):
            subprocess.run([*inside(machine), "ip", *command.split()], check=True)
    agents = []

    def start(folders, *words):
        for index, machine in enumerate((first, second)):
            options = f"--nnodes 2 --max-restarts 2 --rdzv-backend c10d --rdzv-endpoint {ADDRESSES[0]} --rdzv-id job"
            options += f" --local-addr {ADDRESSES[index]} --rdzv-conf is_host={int(index == 0)}"
            command = [sys.executable, "-m", "torch.distributed.run", *options.split(), "-m", "thirtyone.cli"]
            with (tmp_path / f"log{index}").open("w") as log:
                agent = subprocess.Popen(
                    [*inside(machine), f"--wd={folders[index]}", *command, "train", *words],
                    env=os.environ | {"GLOO_SOCKET_IFNAME": f"wire{index}"},
                    stdout=log,
                    stderr=log,
                )
            agents.append(agent)
        return agents

    yield start
    for process in (*agents, first, second):
        process.terminate()
        process.wait()


def logs(folder):
    return "".join(file.read_text() for file in sorted(folder.glob("log?")))


def test_the_run_goes_on_after_a_worker_is_killed_during_an_evaluation(launch, tmp_path):
    """Only the killed worker's agent counts a restart."""
    (tmp_path / "ours.py").write_text(CODE)
    (tmp_path / "c.yaml").write_text(yaml.safe_dump(CONFIG))
    agents = launch([tmp_path, tmp_path], "c.yaml", "--out", "run")
    wait_until(lambda: (tmp_path / "evaluating").exists() or agents[0].poll() is not None)
    os.kill(int((tmp_path / "follower").read_text()), signal.SIGKILL)

    assert [agent.wait(240) for agent in agents] == [0, 0], logs(tmp_path)
    assert "step 1,024 to 2,048" in logs(tmp_path)
    assert Checkpoint.load(tmp_path / "run").steps == 2048


def test_machines_that_do_not_share_the_folder_are_refused_at_the_start(launch, tmp_path):
    folders = tmp_path / "first", tmp_path / "second"
    for folder in folders:
        folder.mkdir()
        (folder / "c.yaml").write_text(yaml.safe_dump(TINY))
    launch(folders, "c.yaml", "--out", "run")
    wait_until(lambda: "a folder that all of them share" in logs(tmp_path))
    assert not list(tmp_path.glob("*/run/config.yaml"))
