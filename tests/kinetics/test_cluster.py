import os
import signal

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
    adata = kinetics.simulate_dataset(120, 800, rng=0)
    local = kinetics.fit(adata, progress=False)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        before = set(client.run(os.getpid).values())
        checkpoint = KillsAWorker(min(before))
        remote = kinetics.fit(adata, client=client, checkpoint=checkpoint, progress=False)
        assert checkpoint.victim not in client.run(os.getpid).values()
    assert len(checkpoint) > 20
    pd.testing.assert_frame_equal(remote.genes, local.genes, check_exact=True)
    assert np.array_equal(remote.scan.estimates, local.scan.estimates)
