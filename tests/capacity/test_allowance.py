"""With the files of cgroups as the kernel writes them, in a folder of the test's own."""

import math
import os
import resource

import pytest

from executor.capacity.allowance import Allowance
from executor.capacity.threads import thread_caps

MIB = 2**20
VERSION_2 = {
    "proc/self/cgroup": "0::/job/step\n",
    "sys/fs/cgroup/job/step/memory.max": "max\n",
    "sys/fs/cgroup/job/step/memory.current": f"{50 * MIB}\n",
    "sys/fs/cgroup/job/step/memory.events": "low 0\noom 4\noom_kill 2\noom_group_kill 0\n",
    "sys/fs/cgroup/job/step/cpu.max": "max 100000\n",
    "sys/fs/cgroup/job/memory.max": f"{100 * MIB}\n",
    "sys/fs/cgroup/job/memory.current": f"{70 * MIB}\n",
    "sys/fs/cgroup/job/memory.stat": f"anon 1\nactive_file {5 * MIB}\ninactive_file {15 * MIB}\n",
    "sys/fs/cgroup/job/cpu.max": "50000 100000\n",
    "sys/fs/cgroup/pids.max": "300\n",
    "sys/fs/cgroup/pids.current": "120\n",
}
VERSION_1_IN_A_CONTAINER = {
    "proc/self/cgroup": "8:pids:/docker/a\n4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\n0::/\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": f"{100 * MIB}\n",
    "sys/fs/cgroup/memory/memory.usage_in_bytes": f"{70 * MIB}\n",
    "sys/fs/cgroup/memory/memory.oom_control": "oom_kill_disable 0\nunder_oom 0\noom_kill 2\n",
    "sys/fs/cgroup/memory/memory.stat": f"active_file 1\ntotal_inactive_file {15 * MIB}\ntotal_active_file {5 * MIB}\n",
    "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "50000\n",
    "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000\n",
    "sys/fs/cgroup/pids/pids.max": "300\n",
    "sys/fs/cgroup/pids/pids.current": "120\n",
}


@pytest.fixture(autouse=True)
def _outside_a_job(monkeypatch):
    for name in [name for name in os.environ if name.startswith("SLURM_") or name.endswith("_NUM_THREADS")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(resource, "getrlimit", lambda _: (resource.RLIM_INFINITY, resource.RLIM_INFINITY))


def allowance(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return Allowance(root)


@pytest.mark.parametrize("files", [VERSION_2, VERSION_1_IN_A_CONTAINER])
def test_the_tightest_cgroup_counts_and_cached_files_are_free(tmp_path, files):
    found = allowance(tmp_path, files | {"proc/vmstat": "pgfault 3\noom_kill 7\n"})
    assert found.cores() == 0.5
    assert found.memory(taken=40 * MIB) == 90 * MIB
    assert found.threads(taken=100) == 280
    assert (found.kills_on_the_host(), found.kills_in_our_cgroup()) == (7, 2)


def test_without_limits_the_host_counts(tmp_path):
    files = {"proc/self/cgroup": "1:cpu:/\n", "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "-1\n"}
    found = allowance(tmp_path, files | {"sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000\n"})
    assert (found.cores(), found.threads(5)) == (len(os.sched_getaffinity(0)), math.inf)


@pytest.mark.parametrize("memory", [{"SLURM_MEM_PER_NODE": "60"}, {"SLURM_MEM_PER_CPU": "20"}])
def test_a_slurm_job_is_kept_to_what_it_asked_for_even_if_nothing_enforces_that(tmp_path, monkeypatch, memory):
    for name, value in (memory | {"SLURM_CPUS_PER_TASK": "1", "SLURM_CPUS_ON_NODE": "3"}).items():
        monkeypatch.setenv(name, value)
    assert (Allowance(tmp_path).cores(), Allowance(tmp_path).memory(0)) == (1, 60 * MIB)


def test_each_worker_gets_its_share_of_threads_unless_the_user_has_chosen(monkeypatch):
    monkeypatch.setattr(Allowance, "cores", lambda _: 32)
    assert set(thread_caps(5, is_exact=True).values()) == {"6"}
    assert set(thread_caps(64, is_exact=True).values()) == {"1"}
    monkeypatch.setenv("MKL_NUM_THREADS", "9")
    caps = thread_caps(2, is_exact=False)
    assert (caps["OMP_NUM_THREADS"], caps["MKL_NUM_THREADS"]) == ("4", "9")
    monkeypatch.setenv("OMP_NUM_THREADS", "16")
    assert thread_caps(2, is_exact=False) == {}
