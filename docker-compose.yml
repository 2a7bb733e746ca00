# A headless CARLA server on a GPU, the executor, and the scorer. See docs/running.md.
#
#   mkdir -p runs && ROUTES=/data/bench2drive220.xml USER_ID=$(id -u):$(id -g) docker compose run --rm scorer

x-tachograph: &tachograph
  build:
    context: .
    args:
      CARLA_VERSION: ${CARLA_VERSION:-0.9.15}
  user: ${USER_ID:-1000:1000}

services:
  carla:
    image: ${CARLA_IMAGE:-carlasim/carla}:${CARLA_VERSION:-0.9.15}
    command: bash CarlaUE4.sh -RenderOffScreen -nosound -carla-rpc-port=2000
    runtime: nvidia
    environment:
      NVIDIA_VISIBLE_DEVICES: all
      # Vulkan needs the graphics capability, which is not among the defaults.
      NVIDIA_DRIVER_CAPABILITIES: all
    # No port is published: CARLA has no authentication, and only the executor needs to reach it.
    healthcheck:
      test: ["CMD", "bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/2000"]
      interval: 5s
      start_period: 5m

  executor:
    <<: *tachograph
    command:
      - run
      - /work/routes.xml
      - --agent=${AGENT:-expert}
      - --server=carla:2000
      - --routes-subset=${ROUTES_SUBSET:-}
      - --out=/work/runs/${RUN:-run}
    volumes:
      - type: bind
        source: ${ROUTES:-./routes.xml}
        target: /work/routes.xml
        read_only: true
      - ./runs:/work/runs
    stop_grace_period: 30s
    depends_on:
      carla:
        condition: service_healthy

  scorer:
    <<: *tachograph
    command: ["score", "/work/runs/${RUN:-run}"]
    network_mode: none
    volumes:
      - ./runs:/work/runs:ro
    depends_on:
      executor:
        condition: service_completed_successfully
