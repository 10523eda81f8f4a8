# TLS to NATS and between the services, from the files in PLAINFIT_TLS_DIR. See docs/deployment.md.
x-files: &files
  - ${PLAINFIT_TLS_DIR:?set it to the folder with ca.pem, cert.pem and key.pem}:/tls:ro

x-service: &service
  volumes: *files
  environment:
    PLAINFIT_TLS_CA: /tls/ca.pem
    PLAINFIT_TLS_CERT: /tls/cert.pem
    PLAINFIT_TLS_KEY: /tls/key.pem

services:
  nats:
    volumes: *files
  search: *service
  estimator: *service
  explainer: *service
  feedback: *service
  ui:
    volumes:
      - ${PLAINFIT_TLS_DIR}/ca.pem:/tls/ca.pem:ro
    environment:
      PLAINFIT_TLS_CA: /tls/ca.pem

configs:
  nats-tls:
    content: |
      tls { cert_file: "/tls/cert.pem", key_file: "/tls/key.pem" }
