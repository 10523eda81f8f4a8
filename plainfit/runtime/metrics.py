"""The Prometheus metrics that every service has. docs/deployment.md lists them."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics, start_http_server

from plainfit.errors import PlainfitError

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 15, 60)

CALLS = Counter("plainfit_calls", "gRPC calls that have ended", ["method", "code"])
CALL_SECONDS = Histogram("plainfit_call_seconds", "Time for a call", ["method"], buckets=_SECONDS)
DELIVERIES = Counter("plainfit_deliveries", "Events and jobs received", ["stream", "outcome"])
DELIVERY_SECONDS = Histogram(
    "plainfit_delivery_seconds", "Time for an event or job", ["stream"], buckets=_SECONDS
)
BACKLOG = Gauge("plainfit_backlog", "Events or jobs waiting at the last delivery", ["stream"])
STORE_CONNECTED = Gauge("plainfit_store_connected", "1 while NATS is connected, and otherwise 0")
STORE_FULL = Gauge("plainfit_store_full", "1 while the store's disk is full, and otherwise 0")
STORE_LOSSES = Gauge("plainfit_store_losses", "Losses to damaged files that have been found")


def serve_metrics(host: str, port: int) -> None:
    disable_created_metrics()  # type: ignore[no-untyped-call]
    try:
        start_http_server(port, host)
    except OSError:
        raise PlainfitError(
            f"Cannot serve metrics on {host}:{port}; set PLAINFIT_METRICS_PORT to a free port."
        ) from None
