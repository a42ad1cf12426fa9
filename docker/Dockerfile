# From the project's root: docker build -f docker/Dockerfile -t lineglass .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY config config
COPY drivers drivers
COPY service service
RUN python -m venv /opt/lineglass && /opt/lineglass/bin/pip install --no-cache-dir .

FROM python:3.11-slim
COPY --from=build /opt/lineglass /opt/lineglass
RUN useradd --uid 10001 --create-home --home-dir /data lineglass
ENV PATH=/opt/lineglass/bin:$PATH
USER 10001
# Compiled kernels, the history and recordings all go here.
WORKDIR /data
VOLUME /data
EXPOSE 5020 5556 5600 8080
# The first start compiles the kernels.
HEALTHCHECK --interval=10s --timeout=3s --start-period=120s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8080/healthz', timeout=2)"]
ENTRYPOINT ["lineglass"]
CMD ["run", "/etc/lineglass/station.toml", "--json"]
