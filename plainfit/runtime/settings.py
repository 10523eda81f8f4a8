"""Settings, read from environment variables that start with PLAINFIT_."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, FilePath, SecretStr, ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, SettingsConfigDict

from plainfit.errors import PlainfitError

PREFIX = "PLAINFIT_"

Secret = Annotated[SecretStr, Field(min_length=16)]
# host:port, several with commas between, or a file that holds them and may change.
ADDRESSES = r"[^\s,/]+:\d{1,5}(,[^\s,/]+:\d{1,5})*"
Address = Annotated[str, Field(pattern=rf"^({ADDRESSES}|file:/.+)$")]
# No password may stand in one, because URLs reach logs and command lines.
_NATS_URL = r"(nats|tls)://[^\s,@/]+"
Port = Annotated[int, Field(ge=1, le=65535)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)


class ClientSettings(Settings):
    # With it, every connection to a service or to NATS uses TLS.
    tls_ca: FilePath | None = None


class TlsSettings(ClientSettings):
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None


class StoreSettings(ClientSettings):
    nats_url: Annotated[str, Field(pattern=rf"^{_NATS_URL}(,{_NATS_URL})*$")]
    nats_token: Secret
    # How many nodes of a cluster keep each stream.
    nats_replicas: Annotated[int, Field(ge=1, le=5)] = 1


class ServerSettings(ClientSettings):
    host: str = "127.0.0.1"
    port: Port
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"


class ServiceSettings(ServerSettings, StoreSettings, TlsSettings):
    grant_secret: Secret
    metrics_host: str = "127.0.0.1"
    metrics_port: Port | None = None


S = TypeVar("S", bound=Settings)


def load_settings(kind: type[S], **given: Any) -> S:
    """What is given comes before the environment."""
    try:
        return kind(**given)
    except ValidationError as error:
        # The error's own text would print the values, and some are secrets.
        faults = (f"{PREFIX}{str(e['loc'][0]).upper()} ({_fault(e)})" for e in error.errors())
        raise PlainfitError(f"Put these settings right: {', '.join(faults)}.") from None


def _fault(error: ErrorDetails) -> str:
    if error["type"] != "string_pattern_mismatch":
        return error["msg"].lower()
    if error["loc"] == ("nats_url",):
        return "give nats://host:port with no password, or several with commas between"
    return "give host:port, or several with commas between"
