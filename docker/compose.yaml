# LINEGLASS_CONSOLE_PASSWORD=... docker compose -f docker/compose.yaml up --build
name: lineglass

x-lineglass: &lineglass
  image: lineglass
  pull_policy: never
  init: true
  restart: unless-stopped
  volumes: ["data:/data"]
  healthcheck: { disable: true }

services:
  keys:
    <<: *lineglass
    build: { context: .., dockerfile: docker/Dockerfile }
    pull_policy: build
    restart: "no"
    entrypoint: ["sh", "-c", "test -d keys || lineglass keys keys"]

  station:
    <<: *lineglass
    depends_on: { keys: { condition: service_completed_successfully } }
    command: ["run", "/etc/lineglass/station.toml"]
    environment:
      LINEGLASS_CONSOLE_PASSWORD: ${LINEGLASS_CONSOLE_PASSWORD:?choose a password for the console}
    volumes: ["data:/data", "./station.toml:/etc/lineglass/station.toml:ro"]
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:5556:5556"]
    healthcheck: { disable: false }

  worker:
    <<: *lineglass
    depends_on: { station: { condition: service_healthy } }
    command: ["worker", "tcp://station:5600", "--keys", "keys/worker"]
    deploy: { replicas: 2 }

  plc:
    <<: *lineglass
    depends_on: { station: { condition: service_healthy } }
    command: ["plc-sim", "station:5020"]

networks:
  default:
    ipam: { config: [{ subnet: 172.30.57.0/24 }] }

volumes:
  data: {}
