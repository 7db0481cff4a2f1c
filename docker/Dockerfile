# Build from the top of the checkout: docker build -f docker/Dockerfile -t stackledger .
FROM python:3.13-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
ENV UV_PROJECT_ENVIRONMENT=/opt/stackledger UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy
# The dependencies are a layer of their own, which a change to the code does not rebuild.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project
COPY README.md ./
COPY app app
COPY migrations migrations
RUN uv sync --frozen --no-dev --no-editable

FROM python:3.13-slim
RUN useradd --uid 10001 --no-create-home stackledger && install -d -o stackledger /data
COPY --from=build /opt/stackledger /opt/stackledger
COPY docker/healthcheck.py /opt/healthcheck.py
ENV PATH=/opt/stackledger/bin:$PATH STACKLEDGER_DATA_DIR=/data STACKLEDGER_HOST=0.0.0.0
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s CMD ["python", "/opt/healthcheck.py"]
ENTRYPOINT ["stackledger"]
CMD ["serve"]
