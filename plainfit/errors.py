"""The one error and the one warning that Plainfit addresses to its users."""


class PlainfitError(ValueError):
    """Something that the user can put right. The message is one plain sentence on how."""


class PlainfitWarning(UserWarning):
    """The result stands, but the user should know something about it."""
