# Three NATS nodes, each with a copy of every stream. See docs/deployment.md.
x-node: &node
  image: nats:2.10.27-alpine
  restart: unless-stopped
  logging:
    driver: json-file
    options: { max-size: 10m, max-file: "2" }
  entrypoint: [sh, /etc/nats/start.sh, nats-server]
  command: [--config, /etc/nats/plainfit.conf]
  configs:
    - { source: nats-start, target: /etc/nats/start.sh }
    - { source: nats, target: /etc/nats/plainfit.conf }
    - { source: nats-tls, target: /etc/nats/tls.conf }
    - { source: nats-cluster, target: /etc/nats/cluster.conf }
    - { source: nats-route-tls, target: /etc/nats/route-tls.conf }
  healthcheck:
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
    interval: 5s
    timeout: 3s
    start_period: 1m

# As in compose.yaml, so that a changed token reaches the node.
x-token: &token
  PLAINFIT_NATS_TOKEN: ${PLAINFIT_NATS_TOKEN:?set it in .env, as docs/deployment.md shows}

x-service: &service
  environment:
    PLAINFIT_NATS_URL: nats://nats:4222,nats://nats-2:4222,nats://nats-3:4222
    PLAINFIT_NATS_REPLICAS: "3"

services:
  nats:
    <<: *node
    environment: { NODE: nats }
    # A node is healthy only once the cluster has formed.
    depends_on: [nats-2, nats-3]
  nats-2:
    <<: *node
    environment: { <<: *token, NODE: nats-2 }
    volumes: [store-2:/data]
  nats-3:
    <<: *node
    environment: { <<: *token, NODE: nats-3 }
    volumes: [store-3:/data]
    # Nodes that first start in the same instant may leave one out.
    depends_on: [nats-2]
  search: *service
  estimator: *service
  explainer: *service
  feedback: *service

configs:
  nats-cluster:
    content: |
      server_name: $$NODE
      cluster {
        name: plainfit
        listen: "0.0.0.0:6222"
        no_advertise: true
        authorization { user: node, password: "${PLAINFIT_NATS_TOKEN}" }
        routes: [
          "nats://node:${PLAINFIT_NATS_TOKEN}@nats:6222"
          "nats://node:${PLAINFIT_NATS_TOKEN}@nats-2:6222"
          "nats://node:${PLAINFIT_NATS_TOKEN}@nats-3:6222"
        ]
        include ./route-tls.conf
      }
  nats-route-tls:
    content: "# No TLS.\n"

volumes:
  store-2:
  store-3:
