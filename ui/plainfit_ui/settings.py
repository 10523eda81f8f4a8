"""Where the page listens, and where the services are."""

from plainfit.runtime.settings import Address, ServerSettings


class PageSettings(ServerSettings):
    feedback_address: Address
    search_address: Address
    explainer_address: Address
