# The executor and the scorer. Python 3.10 is the one version with a client for every CARLA release.
FROM python:3.10-slim-bookworm

ARG CARLA_VERSION=0.9.15
COPY . /src
RUN pip install --no-cache-dir /src "carla==${CARLA_VERSION}" && rm -r /src

ENV TACHOGRAPH_CACHE=/tmp/tachograph
WORKDIR /work
ENTRYPOINT ["tachograph"]
