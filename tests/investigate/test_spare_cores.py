import contextlib
import threading

from reprobot.investigate.spare_cores import SpareCores


def test_a_task_waits_for_an_idle_core():
    cores, has_run = SpareCores(2), threading.Event()
    with cores.working_on("a"), cores.working_on("a"), contextlib.ExitStack() as stack:
        with cores.working_on("b"):
            stack.enter_context(cores.meanwhile([has_run.set]))
            assert not has_run.wait(0.7)
        assert has_run.wait(30)


def test_a_task_that_found_no_idle_core_in_time_never_runs():
    cores, has_run = SpareCores(1), threading.Event()
    with cores.working_on("a"), cores.meanwhile([has_run.set]):
        pass
    assert not has_run.wait(0.7)
