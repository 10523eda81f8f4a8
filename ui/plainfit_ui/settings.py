"""Where the page listens, and where the services are."""

from pydantic import HttpUrl

from plainfit.runtime.settings import Address, ServerSettings


class PageSettings(ServerSettings):
    # Where visitors see the page, if a proxy in front of it rewrites Host.
    public_url: HttpUrl | None = None
    feedback_address: Address
    search_address: Address
    explainer_address: Address
