from contextlib import contextmanager

from distributed import Client, LocalCluster


@contextmanager
def local_cluster(**options):
    """Two one-thread worker processes, on loopback only."""
    private = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **private, **options) as cluster, Client(cluster) as client:
        yield client
