"""The files that are open, and the choices made about them."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from fairvis.governance.enforcing import recipe_of
from fairvis.governance.policy import Policy
from fairvis.models.scoring import Scored
from fairvis.tables.reading import Upload
from fairvis.tables.recipe import Recipe
from fairvis.tables.samples import Sample


@dataclass(frozen=True, eq=False)
class Place:
    """A path, or an address with a table. An address may hold a password, so it is never shown."""

    address: str = field(repr=False)
    table: str | None = None

    @property
    def name(self) -> str:
        return self.table or ("The database" if "://" in self.address else Path(self.address).name)


@dataclass(frozen=True)
class Draft:
    """The files, and the choices made about them, at one moment. `policy` is the one in force."""

    source: Upload | Path | Place | None = None
    second: Upload | None = None
    sample: Sample | None = None
    recipe: Recipe = field(default_factory=Recipe)
    policy: Policy | None = None
    scored: Scored | None = None

    def under(self, policy: Policy | None) -> "Draft":
        """With this policy in force, or with none and the usual limits."""
        if policy is not None:
            roles = recipe_of(policy, self.recipe).roles
            own = replace(self.recipe, roles=roles).following(self.recipe)
            file = replace(self.recipe, wording=own.wording)
            return replace(self, policy=policy, recipe=recipe_of(policy, file))
        settings = replace(self.recipe.settings, limits=None)
        return replace(self, policy=None, recipe=replace(self.recipe, settings=settings))

    def within_its_policy(self) -> "Draft":
        """Choices that depart from a policy take it out of force: no result may claim it."""
        return self if self == self.under(self.policy) else self.under(None)
