import pytest

from graphkit.runtime.container import cpu_limit, memory_left

VERSION_2 = {
    "cgroup": "0::/pod/job",
    "mountinfo": "30 25 0:26 / {top}/all rw,nosuid shared:4 - cgroup2 cgroup2 rw",
    "all/pod/cpu.max": "150000 100000",
    "all/pod/memory.max": "1000",
    "all/pod/memory.current": "700",
    "all/pod/memory.stat": "anon 500\ninactive_file 100",
    "all/pod/job/cpu.max": "max 100000",
    "all/pod/job/memory.max": "800",
    "all/pod/job/memory.current": "50",
}
VERSION_1 = {
    "cgroup": "4:memory:/docker/a/job\n3:cpu,cpuacct:/docker/a/job\n0::/",
    "mountinfo": "31 25 0:27 /docker/a {top}/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
    "32 25 0:28 /docker/a {top}/memory rw - cgroup cgroup rw,memory",
    "cpu/cpu.cfs_quota_us": "-1",
    "cpu/cpu.cfs_period_us": "100000",
    "cpu/job/cpu.cfs_quota_us": "75000",
    "cpu/job/cpu.cfs_period_us": "50000",
    "memory/memory.limit_in_bytes": "1000",
    "memory/memory.usage_in_bytes": "700",
    "memory/memory.stat": "inactive_file 1\ntotal_inactive_file 100",
}
UNLIMITED = VERSION_2 | dict.fromkeys(["all/pod/memory.max", "all/pod/job/memory.max"], "max") | {"all/pod/cpu.max": ""}
CACHED_2 = VERSION_2 | {"all/pod/memory.stat": "anon 50\nshmem 50\nfile 650\nactive_file 550\ninactive_file 50"}
CACHED_1 = VERSION_1 | {"memory/memory.stat": "total_active_file 550\ntotal_inactive_file 50"}
THROTTLED = UNLIMITED | {"all/pod/memory.high": "max", "all/pod/job/memory.high": "300"}


@pytest.mark.parametrize(
    ("files", "limits"),
    [
        (VERSION_2, (1.5, 400)),
        (VERSION_1, (1.5, 400)),
        (CACHED_2, (1.5, 750)),
        (CACHED_1, (1.5, 900)),
        (THROTTLED, (None, 250)),
        (UNLIMITED, (None, None)),
        ({}, (None, None)),
    ],
)
def test_the_tightest_of_nested_groups_counts_less_what_it_holds(tmp_path, files, limits):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text.format(top=tmp_path) + "\n")
    assert (cpu_limit(tmp_path), memory_left(tmp_path)) == limits
