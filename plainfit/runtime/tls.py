"""TLS for gRPC and NATS, from the PEM files that the settings name."""

import ssl
from pathlib import Path

import grpc

from plainfit.errors import PlainfitError
from plainfit.runtime.settings import TlsSettings


def trusting(authority: Path) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=authority)
    except OSError:
        raise PlainfitError(
            f"{authority} holds no certificate that can be read; "
            "set PLAINFIT_TLS_CA to your authority's PEM file."
        ) from None


def channel_credentials(authority: Path) -> grpc.ChannelCredentials:
    # gRPC itself would only say that the service is unavailable.
    trusting(authority)
    return grpc.ssl_channel_credentials(authority.read_bytes())


def server_credentials(settings: TlsSettings) -> grpc.ServerCredentials | None:
    """None if TLS is not asked for."""
    certificate, key, authority = settings.tls_cert, settings.tls_key, settings.tls_ca
    if not (certificate or key or authority):
        return None
    if not (certificate and key and authority):
        raise PlainfitError(
            "TLS needs PLAINFIT_TLS_CERT, PLAINFIT_TLS_KEY and PLAINFIT_TLS_CA; "
            "set all three, or none."
        )
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError:
        raise PlainfitError(
            f"{certificate} and {key} are not a certificate and its key; set PLAINFIT_TLS_CERT "
            "and PLAINFIT_TLS_KEY to PEM files that match, can be read and have no password."
        ) from None
    return grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())])
