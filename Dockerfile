FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY docs docs
COPY src src
RUN python -m venv /opt/browsergate \
    && /opt/browsergate/bin/pip install --no-cache-dir --constraint requirements.lock '.[agents,hosted,service]'

FROM python:3.11-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends chromium chromium-headless-shell \
        fonts-liberation fonts-noto-cjk tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home browsergate \
    && install --directory --owner browsergate --mode 700 /state /keys
COPY --from=build /opt/browsergate /opt/browsergate
ENV PATH=/opt/browsergate/bin:$PATH \
    BROWSERGATE_HOME=/state \
    BROWSERGATE_KEY_FILE=/keys/vault.key
# For anyone but root, Chromium runs in its sandbox or not at all.
USER 10001
VOLUME /state /keys
EXPOSE 8931
# tini reaps the processes that Chromium leaves behind.
ENTRYPOINT ["tini", "--", "browsergate"]
CMD ["serve", "--http", "--host", "0.0.0.0"]
