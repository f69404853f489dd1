from contextlib import contextmanager

import dask
from distributed import Client, LocalCluster


@contextmanager
def local_cluster(**options):
    """Two one-thread worker processes, on loopback only."""
    private = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        # Otherwise a worker is given up for good if it is down 15 s after a death, as when two tests kill it.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        LocalCluster(n_workers=2, threads_per_worker=1, **private, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client
