"""A SLURM cluster of pretend nodes, whose daemons run as the present user."""

import getpass
import os
import socket
import subprocess
import time

NODES = ["node1", "node2", "node3", "node4", "node5"]


def wait_for(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


def slurm(*words, **settings):
    result = subprocess.run([str(word) for word in words], capture_output=True, text=True, timeout=30, **settings)
    assert result.returncode == 0, f"{words}: {result.stderr}"
    return result.stdout.strip()


def configuration(folder):
    host, user = socket.gethostname().split(".")[0], getpass.getuser()
    settings = {
        "ClusterName": "tenfold",
        "SlurmctldHost": f"{host}(127.0.0.1)",
        "SlurmUser": user,
        "SlurmdUser": user,
        "AuthInfo": f"socket={folder}/munge.socket",
        "StateSaveLocation": folder,
        "SlurmctldPidFile": folder / "controller.pid",
        "SlurmdPidFile": folder / "%n" / "pid",
        "SlurmdSpoolDir": folder / "%n",
        "TmpFS": folder / "%n",
        "MailProg": "/bin/true",
        "ProctrackType": "proctrack/linuxproc",
        "SelectType": "select/cons_tres",
        "SlurmdParameters": "config_overrides",  # believe the nodes' descriptions
        "SchedulerParameters": "sched_interval=1,batch_sched_delay=0,sched_min_interval=0",
        "PreemptType": "preempt/partition_prio",
        "PreemptMode": "REQUEUE",
    }
    lines = [f"{name}={value}" for name, value in settings.items()]
    for port, node in enumerate(NODES, 7001):
        lines.append(f"NodeName={node} NodeHostname={host} NodeAddr=127.0.0.1 Port={port} CPUs=8")
    lines.append("PartitionName=ordinary Nodes=ALL PriorityTier=1 Default=YES")
    lines.append("PartitionName=urgent Nodes=ALL PriorityTier=2")
    return "\n".join(lines) + "\n"


def environment(folder):
    """Processes on different pretend nodes must not take each other for neighbours that share memory."""
    mpi = {"pml": "ob1", "btl": "self,tcp", "btl_tcp_if_include": "lo", "oob_tcp_if_include": "lo"}
    return {
        "SLURM_CONF": str(folder / "slurm.conf"),
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_mpi_yield_when_idle": "1",
        "OMP_WAIT_POLICY": "passive",
        **{f"OMPI_MCA_{name}": value for name, value in mpi.items()},
    }


def start(folder):
    """Returns the daemons."""
    assert os.getppid() == 1, "these tests need tests/support/isolate: use make test-slurm"

    def daemon(name, *words):
        with open(folder / f"{name}.log", "w") as log:
            return subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def all_are_idle():
        return slurm("sinfo", "--noheader", "--partition=ordinary", "--format=%D %T") == f"{len(NODES)} idle"

    for name in [name for name in os.environ if name.startswith(("SLURM_", "SBATCH_", "SQUEUE_", "SINFO_"))]:
        del os.environ[name]
    os.environ.update(environment(folder))
    (folder / "slurm.conf").write_text(configuration(folder))
    (folder / "munge.key").touch(mode=0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
    daemons = [daemon("munge", "munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)]
    wait_for((folder / "munge.socket").exists, "munged")
    daemons.append(daemon("controller", "slurmctld", "-D"))
    for node in NODES:
        (folder / node).mkdir()
        daemons.append(daemon(node, "slurmd", "-D", "-N", node))
    wait_for(all_are_idle, f"the nodes; see the logs in {folder}")
    return daemons
