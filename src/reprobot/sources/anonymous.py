"""Makes HTTP requests that carry no credentials, and checks each redirect against the allowed addresses."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING
from urllib.parse import urljoin

if TYPE_CHECKING:
    from requests import Response

_MAX_REDIRECTS = 5
_TIMEOUT_SECONDS = 20


class NotAllowedError(Exception):
    """A request or a redirect led to a URL that is not allowed. The argument is that URL."""


@contextlib.contextmanager
def request(
    method: str, url: str, allows: Callable[[str], bool], address: Callable[[str], str] = str
) -> Iterator["Response"]:
    """The last response, unread, with the redirects as its `history`.

    `allows` checks each URL, and `address` maps it to the one to send the request to, such as a mirror's.
    Every fault of the network, also while the body is read, is raised as an OSError.
    """
    import requests
    from urllib3.exceptions import HTTPError

    history: list[Response] = []
    try:
        for _ in range(_MAX_REDIRECTS + 1):
            if not allows(url):
                raise NotAllowedError(url)
            with requests.request(
                method,
                address(url),
                headers={"Accept-Encoding": "identity"},
                # An `auth` that does nothing keeps requests from sending what ~/.netrc holds.
                auth=lambda request: request,
                allow_redirects=False,
                stream=True,
                timeout=_TIMEOUT_SECONDS,
            ) as response:
                if not response.is_redirect:
                    response.history = history
                    yield response
                    return
            history.append(response)
            url = urljoin(url, response.headers["Location"])
    except (HTTPError, ValueError) as error:
        raise ConnectionError from error
    raise requests.TooManyRedirects
