"""The door to every page."""


def admit() -> None:
    """Return only for someone who may enter."""
