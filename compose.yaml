# The same processes that `plainfit up` starts, one to a container. See docs/deployment.md.
name: plainfit

x-settings: &settings
  PLAINFIT_HOST: 0.0.0.0
  PLAINFIT_PORT: "50051"
  PLAINFIT_NATS_URL: nats://nats:4222
  PLAINFIT_NATS_TOKEN: ${PLAINFIT_NATS_TOKEN:?set it in .env, as docs/deployment.md shows}
  PLAINFIT_GRANT_SECRET: ${PLAINFIT_GRANT_SECRET:?set it in .env, as docs/deployment.md shows}
  PLAINFIT_ESTIMATOR_ADDRESS: estimator:50051
  PLAINFIT_METRICS_HOST: ${PLAINFIT_METRICS_HOST:-127.0.0.1}
  PLAINFIT_METRICS_PORT: "9100"
  PLAINFIT_LOG_LEVEL: ${PLAINFIT_LOG_LEVEL:-INFO}

x-logging: &logging
  driver: json-file
  options: { max-size: 10m, max-file: "2" }

x-service: &service
  restart: unless-stopped
  logging: *logging
  init: true
  environment: *settings
  depends_on:
    nats:
      condition: service_healthy
  healthcheck:
    test: [CMD, python, -m, plainfit.runtime.health]
    interval: 10s
    timeout: 5s
    start_period: 1m

services:
  nats:
    image: nats:2.10.27-alpine
    restart: unless-stopped
    logging: *logging
    entrypoint: [sh, /etc/nats/start.sh, nats-server]
    command: [--config, /etc/nats/plainfit.conf]
    environment:
      # Compose makes a container anew when its environment changes, but not when a config does.
      PLAINFIT_NATS_TOKEN: ${PLAINFIT_NATS_TOKEN:?set it in .env, as docs/deployment.md shows}
    configs:
      - source: nats-start
        target: /etc/nats/start.sh
      - source: nats
        target: /etc/nats/plainfit.conf
      - source: nats-tls
        target: /etc/nats/tls.conf
      - source: nats-cluster
        target: /etc/nats/cluster.conf
    volumes:
      - store:/data
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
      interval: 5s
      timeout: 3s

  search:
    <<: *service
    build: { context: ., dockerfile: services/search/Dockerfile }

  estimator:
    <<: *service
    build: { context: ., dockerfile: services/estimator/Dockerfile }

  explainer:
    <<: *service
    build: { context: ., dockerfile: services/explainer/Dockerfile }

  feedback:
    <<: *service
    build: { context: ., dockerfile: services/feedback/Dockerfile }
    environment:
      <<: *settings
      PLAINFIT_LINK_TOKEN: ${PLAINFIT_LINK_TOKEN:?set it in .env, as docs/deployment.md shows}
      PLAINFIT_SEARCH_ADDRESS: search:50051

  ui:
    build: { context: ., dockerfile: ui/Dockerfile }
    restart: unless-stopped
    logging: *logging
    init: true
    environment:
      PLAINFIT_HOST: 0.0.0.0
      PLAINFIT_PORT: "8501"
      PLAINFIT_PUBLIC_URL: ${PLAINFIT_PUBLIC_URL:-}
      PLAINFIT_FEEDBACK_ADDRESS: feedback:50051
      PLAINFIT_SEARCH_ADDRESS: search:50051
      PLAINFIT_EXPLAINER_ADDRESS: explainer:50051
    ports:
      # With several replicas of the page, give a range such as 8501-8504.
      - 127.0.0.1:${PLAINFIT_PAGE_PORTS:-8501}:8501
    depends_on:
      search: { condition: service_healthy }
      estimator: { condition: service_healthy }
      explainer: { condition: service_healthy }
      feedback: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -m, plainfit_ui.health]
      interval: 10s
      timeout: 5s
      start_period: 30s

configs:
  # A cluster's node deletes the streams that a single server made, and a single server cannot open
  # a cluster's. So neither starts on the other's files. Only a cluster's node has NODE.
  nats-start:
    content: |
      holds() { grep -qs "\"num_replicas\":$$1" "/data"/jetstream/*/streams/*/meta.inf; }
      refuse() {
        echo "This volume holds the data of $$1, so NATS was not started and nothing has changed." \
          "Start it $$2 deploy/compose.cluster.yaml, as before. To move the data, see" \
          "'Moving to or from a cluster' in docs/deployment.md." >&2
        exit 78
      }
      if holds 1; then
        [ -z "$$NODE" ] || refuse "a single server" without
      elif holds "[2-5]"; then
        [ -n "$$NODE" ] || refuse "a cluster" with
      fi
      exec "$$@"
  nats:
    content: |
      listen: "0.0.0.0:4222"
      http: "127.0.0.1:8222"
      authorization { token: "${PLAINFIT_NATS_TOKEN}" }
      jetstream { store_dir: "/data", sync_interval: always, max_file_store: 1PB }
      include ./tls.conf
      include ./cluster.conf
  # The files in deploy/ fill these in.
  nats-tls:
    content: "# No TLS.\n"
  nats-cluster:
    content: "# One node.\n"

volumes:
  store:
