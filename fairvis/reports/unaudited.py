"""The columns that describe people and were left out of an audit."""

from fairvis.core.text import listed
from fairvis.tables.population import Population
from fairvis.tables.role_hints.people import unaudited_columns


def unaudited(population: Population) -> tuple[str, ...]:
    return population.derive(
        "unaudited", lambda: unaudited_columns(population.frame, population.roles)
    )


def unaudited_sentence(population: Population) -> str:
    """It is empty if every trait in the table is audited."""
    names = unaudited(population)
    if not names:
        return ""
    verbs = "describes people but is" if len(names) == 1 else "describe people but are"
    return f"{listed(names, most=12)} also {verbs} not audited, so a gap there would go unseen."
