# CARLA's UE4 image with the towns that it lacks. Put AdditionalMaps_<version>.tar.gz beside this file.
ARG CARLA_IMAGE=carlasim/carla
ARG CARLA_VERSION=0.9.15
FROM ${CARLA_IMAGE}:${CARLA_VERSION}

ARG CARLA_VERSION
# As ImportAssets.sh does, but without keeping the archive in a layer.
RUN --mount=type=bind,source=AdditionalMaps_${CARLA_VERSION}.tar.gz,target=/tmp/maps.tar.gz \
    tar --extract --skip-old-files --file /tmp/maps.tar.gz
