"""What every page needs for the keyboard and for screen readers."""


def attach() -> None:
    """Called once in each run, before the page."""
