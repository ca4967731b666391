"""The driver's sampling, with a made-up /proc: no real run can make the driver lose the core at a chosen moment."""

from reprobot.sandbox.inside import caps

REQUEST = {"seconds": 60, "memory": 1 << 30, "disk": 1 << 30, "output": 1 << 20, "scratch": ["/work"], "on_disk": None}


def test_threads_that_start_during_a_sample_count_towards_the_process_limit(monkeypatch):
    machine = {"tasks": 2, "last_pid": 2}

    def start_threads(count):
        machine.update(tasks=machine["tasks"] + count, last_pid=machine["last_pid"] + count)

    monkeypatch.setattr(caps.resource, "setrlimit", lambda *_: None)
    monkeypatch.setattr(caps, "_last_pid", lambda: machine["last_pid"])
    monkeypatch.setattr(caps, "_fields", lambda path: {b"Threads": machine["tasks"]} if "/1/" in path else {})
    monkeypatch.setattr(caps, "_used", lambda _: start_threads(25) or 0)
    sampler = caps.Caps(REQUEST | {"processes": 40, "own_user_namespace": True})
    assert sampler.exceeded() is None

    monkeypatch.setattr(caps, "_used", lambda _: 0)
    start_threads(14)
    machine["tasks"] = 1
    assert sampler.after_step(1, b"RuntimeError: can't start new thread") == "processes"
