FROM python:3.11-slim-bookworm

# Debian drops old versions from its archive, so pinning them would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 tftriage \
    && install --directory --owner tftriage --mode 700 /data

WORKDIR /app
COPY requirements.txt ./
RUN pip install --no-cache-dir --requirement requirements.txt
COPY pyproject.toml README.md ./
COPY bot bot
COPY rules rules
RUN pip install --no-cache-dir --no-deps .

# Without MALLOC_ARENA_MAX, glibc keeps freed memory for each thread apart.
ENV TFTRIAGE_HOME=/data PORT=8080 MALLOC_ARENA_MAX=2
USER 10001
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import os, urllib.request as r; r.urlopen('http://127.0.0.1:' + os.environ['PORT'] + '/healthz')"]

# tini reaps the git processes that a killed analysis leaves behind.
ENTRYPOINT ["tini", "--"]
CMD ["tftriage", "serve"]
