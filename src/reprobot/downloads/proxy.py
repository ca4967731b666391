"""Gives a job the proxy that answers from fetched files, and reads which URLs the job asked it for."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from reprobot.cache import folders, records
from reprobot.downloads.inside import serve
from reprobot.sandbox.model import Job, Run, UnsupportedJobError

_FOLDER = "/opt/downloads"
_PROXY = f"{_FOLDER}/proxy"
_NOTES = "/tmp/.downloads"
_PORT = "48080"
_LONGEST_NOTES = 1_000_000
_VARIABLES = {
    **dict.fromkeys(("http_proxy", "https_proxy"), f"http://127.0.0.1:{_PORT}"),
    "no_proxy": "localhost,127.0.0.1,::1",
    **dict.fromkeys(("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"), f"{_PROXY}/authority.pem"),
    "HF_HUB_DISABLE_XET": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


def proxy_path(cache: Path, hosts: Sequence[str]) -> Path:
    return cache / "downloads" / f"proxy-{records.digest(hosts, Path(serve.__file__).read_text())}"


def write_proxy(hosts: Sequence[str], folder: Path) -> None:
    """Writes the proxy's script, its hosts and a certificate for them.

    The certificate's authority is trusted in the sandbox alone, and that authority's key is thrown away.
    """
    import trustme

    names = sorted({host.partition("/")[0] for host in hosts})
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "authority.pem")
    authority.issue_cert("localhost", *names).private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    (folder / "hosts").write_text("\n".join(names))
    (folder / "serve.py").write_bytes(Path(serve.__file__).read_bytes())
    folders.seal(folder)


def with_proxy(job: Job, proxy: Path, answers: Mapping[str, Path], size: int) -> Job:
    """The job with a first command that starts the proxy. `answers` has the fetched folder of each URL.

    The limits on disk and memory grow by `size`, the files' bytes, since the script saves its own copies.
    """
    megabytes = size >> 20
    limits = replace(job.limits, disk_mb=job.limits.disk_mb + megabytes, memory_mb=job.limits.memory_mb + megabytes)
    mounts = {f"{_FOLDER}/{serve.folder_name(url)}": path for url, path in answers.items()}
    return replace(
        job,
        commands=((job.python, "-I", "-S", f"{_PROXY}/serve.py", _PORT, _FOLDER, _NOTES), *job.commands),
        mounts=job.mounts | mounts | {_PROXY: proxy},
        variables=_VARIABLES | job.variables,
        limits=limits,
        collect=_NOTES,
    )


def without_proxy(run: Run) -> tuple[Run, list[str]]:
    """The run as if the proxy had not been started, and the URLs that were asked for, in order."""
    if run.steps and run.steps[0].exit_code:
        raise UnsupportedJobError("its Python cannot run the proxy for downloads")
    urls = (run.collected or b"")[:_LONGEST_NOTES].decode(errors="replace").splitlines()
    return replace(run, steps=run.steps[1:], collected=None), urls
