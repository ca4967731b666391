# reprobot itself, for other CI systems and hosts that are not Linux. It starts its containers on the host's engine:
#
#   docker build -t reprobot .
#   docker run --rm -i -v /var/run/docker.sock:/var/run/docker.sock -v /var/cache/reprobot:/var/cache/reprobot \
#     reprobot run - < report.md

ARG BASE_IMAGE=debian:bookworm-slim
FROM ${BASE_IMAGE}

RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends ca-certificates git python3-venv \
    && rm -rf /var/lib/apt/lists/*

COPY requirements.txt /opt/reprobot/
RUN python3 -m venv /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir --disable-pip-version-check --require-hashes --only-binary :all: \
        -r /opt/reprobot/requirements.txt

# Run from source, since building a wheel would fetch tools that requirements.txt does not pin.
COPY templates /opt/reprobot/templates
COPY src /opt/reprobot/src
RUN echo /opt/reprobot/src > "$(echo /opt/venv/lib/python3*/site-packages)/reprobot.pth" \
    && /opt/venv/bin/python -m compileall -q /opt/reprobot/src \
    && printf '#!/bin/sh\nexec /opt/venv/bin/python -I -m reprobot "$@"\n' > /usr/local/bin/reprobot \
    && chmod 755 /usr/local/bin/reprobot \
    && chmod -R a+rX /opt/reprobot

# The engine takes mounts as paths on the host, so this folder must be mounted at the same path.
ENV REPROBOT_CACHE_DIR=/var/cache/reprobot LANG=C.UTF-8
WORKDIR /reports
ENTRYPOINT ["reprobot"]
