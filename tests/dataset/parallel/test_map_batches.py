import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

import pytest

from qads.dataset import ReadOptions, Workers, read_records
from qads.dataset.io.input import Entry
from qads.dataset.parallel import map_batches as workers
from qads.dataset.parallel.batches import batches_of
from qads.dataset.parallel.map_batches import map_batches
from qads.dataset.readers.formats import count_lines
from qads.exports.release.demo import SAMPLE
from qads.schemas import DataError, ServiceError
from tests.builders import session
from tests.dataset.parallel import jobs
from tests.running import lines


@pytest.fixture
def corpus(tmp_path):
    def write(content, **options):
        (tmp_path / "in.jsonl").write_bytes(content)
        return read_records(tmp_path / "in.jsonl", ReadOptions(**options))

    yield write
    assert not multiprocessing.active_children()


@pytest.mark.parametrize("count", [1, 2])
def test_invalid_and_repeated_records_are_skipped_wherever_the_work_runs(corpus, count):
    all_invalid = b'{"id": "x"}\n' * 500
    records = corpus(lines(0, 300) + lines(7, 8) + lines(300, 600) + all_invalid + lines(600, 610), skip_invalid=True)
    batches = list(map_batches(jobs.ids, records, Workers(jobs=count)))
    assert [len(batch) for batch in batches] == [250, 249, 101, 10]
    assert [id for batch in batches for id in batch] == [f"s{number}" for number in range(610)]
    assert records.skipped == 501


def test_a_workers_warnings_and_error_arrive_in_order(corpus, caplog):
    with pytest.raises(DataError, match="s500 will not do"):
        list(map_batches(jobs.complain, corpus(lines(0, 1000)), Workers(jobs=2)))
    assert caplog.messages == [f"a batch starts at s{number}" for number in (0, 250, 500)]


def test_a_worker_that_dies_is_named(corpus):
    with pytest.raises(ServiceError, match="--jobs 1"):
        list(map_batches(jobs.die, corpus(lines(0, 1)), Workers(jobs=2)))


@pytest.mark.parametrize(("least", "sized", "here"), [(751, True, 3), (750, True, 0), (500, False, 2)])
def test_by_default_workers_start_only_for_large_input(corpus, monkeypatch, least, sized, here):
    monkeypatch.setattr(workers, "cores", lambda: 2)
    records = corpus(lines(0, 750))
    pids = list(map_batches(jobs.pid, records if sized else iter(records), Workers(jobs=None), workers_from=least))
    assert [pid == os.getpid() for pid in pids] == [True] * here + [False] * (3 - here)


def test_a_missing_main_guard_is_named(tmp_path):
    script = f"from qads.dataset import *\nwrite_pairs({str(SAMPLE)!r}, None, workers=Workers(jobs=2))"
    (tmp_path / "script.py").write_text(script)
    error = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True).stderr
    assert 'if __name__ == "__main__":' in error.splitlines()[-1] and "memory" not in error


@pytest.mark.parametrize(("threads", "forked"), [(0, True), (1, False)])
def test_workers_are_forked_only_from_a_lone_thread_and_warn_once(threads, forked):
    script = f"""
import logging, threading
from qads.dataset.parallel.map_batches import Workers, map_batches
from qads.dataset.parallel.processes import prefer_fork
from tests.builders import session
from tests.dataset.parallel import jobs
prefer_fork()
logging.basicConfig(format="%(message)s")
jobs.INHERITED = True
for _ in range({threads}):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
print(list(map_batches(jobs.inherited, [session("PD")], Workers(jobs=2))))
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=Path(__file__).parents[3])
    assert (run.stdout, run.stderr) == (f"[{forked}]\n", "a batch starts at s1\n")


def test_large_records_make_small_batches_in_any_form():
    large = session("PD" * 10, texts=["字" * 20_000] * 20)
    for item in large, Entry("", large.model_dump()), Entry("", large.model_dump_json()):
        assert [len(batch) for batch in batches_of([item] * 12)] == [5, 5, 2]


def test_only_files_of_json_lines_have_a_known_size(corpus, tmp_path):
    assert count_lines(corpus(lines(0, 30).rstrip()).inputs) == 30
    assert count_lines(read_records("-").inputs) is None
    assert count_lines(corpus(b"a,b\n", format="csv").inputs) is None
