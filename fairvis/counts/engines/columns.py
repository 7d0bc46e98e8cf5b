"""A table's columns as the user has tidied them, each listed at most once for each scope."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import pyarrow as pa

from fairvis.core.roles import Roles
from fairvis.counts.engines.engine import Engine
from fairvis.counts.engines.listing import Listing, bin_values, list_values, too_many
from fairvis.counts.engines.sql import Scope
from fairvis.tables.cleaning import rename_column
from fairvis.tables.numbers import parse_number


@dataclass(frozen=True, eq=False)
class Columns:
    engine: Engine
    roles: Roles
    rename: Mapping[str, Mapping[str, str]]
    _listed: dict[tuple[Scope, str], Listing | None] = field(default_factory=dict, repr=False)

    def listing(self, scope: Scope, name: str) -> Listing:
        """For a column that cannot be done without."""
        column = self.engine.fields[name]
        listing = self.find(scope, name, self.engine.head[column.sql].combine_chunks())
        if listing is None:
            raise too_many(self.engine, column)
        return listing

    def find(
        self, scope: Scope, name: str, seen: pa.Array, edges: tuple[float, ...] = ()
    ) -> Listing | None:
        """None if the values are too many, and are not numbers. Some of them have been `seen`."""
        column, roles = self.engine.fields[name], self.roles
        if (scope, name) not in self._listed:
            self._listed[scope, name] = self._renamed(list_values(scope, column))
        if self._listed[scope, name] is not None or name in self.rename:
            return self._listed[scope, name]
        cuts = [*edges, *roles.bands.get(name, ())]
        if name == roles.score and roles.threshold is not None:
            cuts.append(roles.threshold)
        named = (*roles.unknown.get(name, ()), *roles.where.get(name, ()))
        points = [number for number in map(parse_number, named) if number is not None]
        # A weight of zero is no weight, and a protected amount of zero may be unknown.
        if name == roles.weight or name in roles.protected:
            points.append(0.0)
        return bin_values(scope, column, seen, cuts, points)

    def _renamed(self, listing: Listing | None) -> Listing | None:
        if listing is None or listing.field.name not in self.rename:
            return listing
        typed, changes = rename_column(listing.typed, self.rename[listing.field.name], listing.rows)
        return replace(listing, typed=typed, changes=(*listing.changes, *changes))
