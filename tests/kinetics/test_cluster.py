import os
import signal
import threading
import time

import numpy as np
import pandas as pd
import pytest

from analysis import kinetics

distributed = pytest.importorskip("distributed")


class KillsAWorker(dict):
    """A checkpoint that kills one worker process when the third chunk comes in."""

    def __init__(self, victim):
        self.victim = victim

    def __setitem__(self, key, value):
        super().__setitem__(key, value)
        if len(self) == 3:
            os.kill(self.victim, signal.SIGKILL)


def test_a_cluster_gives_the_local_result_though_a_worker_dies():
    adata = kinetics.simulate_dataset(240, 1500, size_cv=0.4, rng=0)
    local = kinetics.fit(adata, progress=False)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        before = set(client.run(os.getpid).values())
        checkpoint = KillsAWorker(min(before))
        remote = kinetics.fit(adata, client=client, checkpoint=checkpoint, progress=False)
        assert checkpoint.victim not in client.run(os.getpid).values()
    assert len(checkpoint) > 20
    pd.testing.assert_frame_equal(remote.genes, local.genes, check_exact=True)
    assert np.array_equal(remote.scan.estimates, local.scan.estimates, equal_nan=True)


def test_a_scheduler_without_workers_says_so_and_one_that_closes_ends_the_run(caplog):
    adata = kinetics.simulate_dataset(10, 200, rng=0)
    options = {
        "n_workers": 0,
        "host": "127.0.0.1",
        "dashboard_address": None,
        "processes": False,
        "protocol": "tcp",
    }
    with distributed.LocalCluster(**options) as cluster:
        client = distributed.Client(cluster.scheduler_address, timeout=2)

        def close_once_told():
            deadline = time.monotonic() + 60
            while "no workers" not in caplog.text and time.monotonic() < deadline:
                time.sleep(0.1)
            cluster.close()

        closer = threading.Thread(target=close_once_told)
        closer.start()
        with pytest.raises(ConnectionError, match=r"has closed.*run the same again"):
            kinetics.fit(adata, client=client, checkpoint={}, progress=False)
        closer.join()
        client.close()
    assert "no workers" in caplog.text
