import os
from concurrent.futures import ThreadPoolExecutor

import kcheck
import pytest

FILL = "__global__ void fill(int *x) { x[threadIdx.x] = 1; }"


def is_safe(threads, worker):
    return bool(kcheck.check(FILL, grid=1, block=threads, args=[[8]], worker=worker))


def test_one_process_serves_all_threads():
    with kcheck.Worker() as worker, ThreadPoolExecutor(4) as pool:
        assert is_safe(8, worker)
        process = worker._process
        verdicts = list(pool.map(lambda threads: is_safe(threads, worker), range(1, 17)))
        assert verdicts == [True] * 8 + [False] * 8
        assert worker._process is process
    assert process.poll() is not None


def test_a_dead_worker_is_replaced():
    with kcheck.Worker() as worker:
        assert is_safe(8, worker)
        worker._process.kill()
        worker._process.wait()
        assert not is_safe(9, worker)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_leaves_its_parents_worker_alone():
    with kcheck.Worker() as worker:
        assert is_safe(8, worker)
        if (child := os.fork()) == 0:
            status = 1
            try:
                with worker:
                    status = int(is_safe(9, worker))
            finally:
                os._exit(status)
        assert os.waitpid(child, 0)[1] == 0
        assert worker._process.poll() is None and is_safe(8, worker)


def test_a_worker_that_ends_is_an_error():
    with pytest.raises(kcheck.KcheckError, match="ended"):
        is_safe(8, kcheck.Worker(["--no-such-flag"]))


def test_a_missing_program_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("KCHECK_EXECUTABLE", str(tmp_path / "nothing"))
    with pytest.raises(kcheck.KcheckError, match="nothing"):
        is_safe(8, kcheck.Worker())
