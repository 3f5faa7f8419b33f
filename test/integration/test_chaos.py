"""Faults under load lose no record, park no good one, and apply none twice.

`run_chaos` holds the checks, which `make soak` shares.
"""

import random

from harness.chaos import (
    POSTGRES_SETTINGS,
    Servers,
    change_leader,
    fill_disk,
    kill_broker,
    kill_postmaster,
    kill_worker,
    run_chaos,
    running_servers,
    terminate_worker,
)
from harness.disk import FullDevice


def test_crashes_a_full_disk_and_lost_brokers_leave_each_record_applied_once(bindir, seed):
    faults = [kill_worker, kill_postmaster, terminate_worker, fill_disk, change_leader, kill_broker]
    random.Random(seed).shuffle(faults)
    with running_servers(bindir) as servers:
        print(*(it.__name__ for it in faults), f"on {servers.disk.description}")
        try:
            run_chaos(servers, faults, seed)
        finally:
            print(servers.postgres.log()[-6000:])


def test_a_device_with_no_space_delays_records_and_parks_none(own_server, kafka, seed):
    """The stand-in for a full disk, which the test above uses only where it cannot mount."""
    server, _ = own_server(POSTGRES_SETTINGS)
    run_chaos(Servers(server, kafka, FullDevice()), [fill_disk], seed)

    assert "is retrying after SQLSTATE 53100" in server.log()
