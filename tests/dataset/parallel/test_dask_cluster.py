"""A real Dask scheduler and real workers, on loopback."""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from itertools import count

import pytest
from distributed import Client

from qads.dataset import Workers, read_records
from qads.dataset.parallel import dask_cluster as cluster
from qads.dataset.parallel.map_batches import map_batches
from qads.schemas import ServiceError
from tests.dataset.parallel import jobs
from tests.running import QADS, lines, started, wait_for


class Dask:
    def __init__(self, folder, stack):
        self._folder, self._stack, self._numbers, self.workers = folder, stack, count(), {}
        listing = folder / "scheduler.json"
        self.scheduler = self._start("dask_scheduler", "--port", 0, "--scheduler-file", listing)
        wait_for(lambda: listing.exists() and listing.read_text().rstrip().endswith("}"))
        self.address = json.loads(listing.read_text())["address"]

    def _start(self, program, *arguments):
        loopback = "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"
        command = sys.executable, "-m", f"distributed.cli.{program}", *arguments, *loopback
        quiet = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
        # By default a worker goes on calling a dead one for 30 seconds.
        env = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "3s"}
        return self._stack.enter_context(started(*command, cwd=self._folder, env=env, **quiet))

    def have_two_workers(self, client):
        while len(self.workers) < 2:
            name = f"worker-{next(self._numbers)}"
            self.workers[name] = self._start("dask_worker", self.address, "--no-nanny", "--nthreads", 1, "--name", name)
        wait_for(lambda: set(self.workers) == set(self._names(client).values()))

    def kill_a_worker_that_holds_a_result(self, client):
        holder = wait_for(lambda: next((at for at, keys in client.has_what().items() if "reply_to" in str(keys)), None))
        self.workers.pop(self._names(client)[holder]).kill()

    def _names(self, client):
        return {address: worker["name"] for address, worker in client.scheduler_info()["workers"].items()}


@contextmanager
def running_dask(folder):
    with ExitStack() as stack:
        yield Dask(folder, stack)


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with running_dask(tmp_path_factory.mktemp("dask")) as dask, Client(dask.address, set_as_default=False) as client:
        yield dask, client


@pytest.mark.parametrize("command", ["clean", "match", "segment", "build-pairs"])
def test_the_same_bytes_with_a_worker_killed_midway(qads, dask, tmp_path, command):
    dask, client = dask
    dask.have_two_workers(client)
    first, rest = lines(0, 300), lines(300, 520)
    with started(*QADS, command, "-", "--scheduler", dask.address, "-o", tmp_path / "cluster.jsonl") as process:
        process.stdin.write(first)
        process.stdin.flush()
        dask.kill_a_worker_that_holds_a_result(client)
        report, errors = process.communicate(rest, timeout=120)
    assert process.returncode == 0, errors
    alone = qads(command, "-", "--jobs", 1, input=first + rest)
    assert (tmp_path / "cluster.jsonl").read_bytes() == alone.stdout_bytes != b""
    assert (errors + report).decode() == alone.stderr


def test_workers_need_not_see_the_models_folder(qads, dask, tmp_path, monkeypatch):
    dask, client = dask
    if not dask.workers:
        dask.have_two_workers(client)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.jsonl").write_bytes(lines(0, 20))
    qads("train", "distance", "in.jsonl", "-o", "mine")
    command = "match", "in.jsonl", "--model", "mine"
    assert qads(*command, "--scheduler", dask.address).stdout == qads(*command).stdout


def test_a_scheduler_without_workers_and_then_one_that_dies(tmp_path, monkeypatch, caplog):
    (tmp_path / "in.jsonl").write_bytes(lines(0, 1))
    records = read_records(tmp_path / "in.jsonl")

    def until_the_scheduler_dies():
        yield from list(records) * 300
        dask.scheduler.kill()

    with running_dask(tmp_path) as dask:
        with monkeypatch.context() as patch, pytest.raises(ServiceError, match="dask worker tcp://127"):
            patch.setattr(cluster, "NO_WORKER_SECONDS", 1)
            list(map_batches(jobs.ids, records, Workers(scheduler=dask.address)))
        assert "no workers; waiting" in caplog.text
        monkeypatch.setattr(cluster, "CONNECT_SECONDS", 3)
        with pytest.raises(ServiceError, match="lost the Dask scheduler"):
            list(map_batches(jobs.ids, until_the_scheduler_dies(), Workers(scheduler=dask.address)))


def test_an_address_where_nothing_listens(qads, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        result = qads(
            "build-pairs", "-", "--scheduler", address, "-o", tmp_path / "out.jsonl", input=lines(0, 1), status=1
        )
    assert f"cannot reach a Dask scheduler at {address}" in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("address", ["foo://127.0.0.1:1", "127.0.0.1:port"])
def test_a_malformed_address(qads, address):
    assert "not an address" in qads("build-pairs", "-", "--scheduler", address, input=lines(0, 1), status=2).stderr
