"""Settings, read from environment variables that start with PLAINFIT_."""

from typing import Annotated, Literal, TypeVar

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from plainfit.errors import PlainfitError

PREFIX = "PLAINFIT_"

Secret = Annotated[SecretStr, Field(min_length=16)]
Address = Annotated[str, Field(pattern=r"^\S+:\d+$")]
Port = Annotated[int, Field(ge=1, le=65535)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)


class ServerSettings(Settings):
    host: str = "127.0.0.1"
    port: Port
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"


class ServiceSettings(ServerSettings):
    nats_url: str
    nats_token: Secret
    grant_secret: Secret


S = TypeVar("S", bound=Settings)


def load_settings(kind: type[S]) -> S:
    try:
        return kind()
    except ValidationError as error:
        # The error's own text would print the values, and some are secrets.
        faults = (
            f"{PREFIX}{str(e['loc'][0]).upper()} ({e['msg'].lower()})" for e in error.errors()
        )
        raise PlainfitError(f"Put these settings right: {', '.join(faults)}.") from None
