"""Whose turn it is to use an environment."""

import threading
import time

from reprobot.investigate.environment_queue import EnvironmentQueue


def test_those_who_wait_for_one_environment_go_together_so_that_it_is_installed_once(tmp_path):
    holding, order = EnvironmentQueue(1, 10**9), []

    def use(name):
        with holding.hold(tmp_path / name, []):
            order.append(name)
            # The cache has room for one.
            if not (tmp_path / name).is_dir():
                [each.rmdir() for each in tmp_path.iterdir()]
                (tmp_path / name).mkdir()

    threads = [threading.Thread(target=use, args=(name,)) for name in "abcbcb"]
    with holding.hold(tmp_path, []):
        for count, thread in enumerate(threads, 1):
            thread.start()
            while len(holding._waiting) < count:
                time.sleep(0.001)
    for thread in threads:
        thread.join()

    assert "".join(order) == "bbbcca"
