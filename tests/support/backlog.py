"""A made-up package whose latest release fixes some speeds, and reports on it whose groups are known."""

from tests.support.github_bot import REPORT, release

SPIN = "def spin(speed):\n    if {}:\n        raise ValueError('cannot spin at zero speed')\n"
KINDS = ("still-there", "fixed", "needs-info", "cannot-tell")


def publish(index):
    release(index, "1.0", SPIN.format("False"))
    release(index, "1.1", SPIN.format("speed % 4 < 2"))
    release(index, "1.2", SPIN.format("speed % 4 == 0"))


def body(number):
    """Its group is KINDS[number % 4]."""
    return "It wobbles, and I have no script." if number % 4 == 2 else REPORT.replace("spin(0)", f"spin({number})")
