# The executor and the scorer. Python 3.10 is the one version with a client for every CARLA release.
ARG UE5_IMAGE=carlasim/carla:0.10.0

FROM python:3.10-slim-bookworm AS base
# Compose runs this as a bare user id, whose home would be /, which it cannot write to.
ENV HOME=/tmp
ENV TACHOGRAPH_CACHE=/tmp/tachograph
WORKDIR /work
ENTRYPOINT ["tachograph"]

# The 0.10.0 client comes only with its server.
FROM ${UE5_IMAGE} AS ue5-server
RUN mkdir /tmp/client && cp PythonAPI/carla/dist/carla-*-cp310-*.whl /tmp/client

FROM base AS ue5
COPY --from=ue5-server /tmp/client /client
COPY . /src
RUN pip install --no-cache-dir /client/*.whl "/src[parquet]" && rm -r /src

FROM base AS ue4
ARG CARLA_VERSION=0.9.15
COPY . /src
RUN pip install --no-cache-dir "/src[bench2drive,parquet]" "carla==${CARLA_VERSION}" && rm -r /src
