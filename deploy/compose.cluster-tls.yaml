# After compose.cluster.yaml and compose.tls.yaml: TLS on the other nodes, and between the nodes.
x-node: &node
  volumes:
    - ${PLAINFIT_TLS_DIR}:/tls:ro

services:
  nats-2: *node
  nats-3: *node

configs:
  nats-route-tls:
    content: |
      tls { cert_file: "/tls/cert.pem", key_file: "/tls/key.pem", ca_file: "/tls/ca.pem" }
