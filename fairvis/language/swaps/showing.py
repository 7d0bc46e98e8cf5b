"""A swap test's answers, arranged for reading."""

from itertools import zip_longest

from fairvis.core.slices import Slice
from fairvis.language.calls import Exchange
from fairvis.language.runs import Run


def alike(run: Run, template: int) -> list[dict[Slice, Exchange]]:
    """Sets of one call for each group, to the same template. They are in order, not picked."""
    by_group: dict[Slice, list[Exchange]] = {}
    for each in sorted(run.exchanges, key=lambda each: each.call.repeat):
        if each.call.about["template"] == template:
            by_group.setdefault(Slice(each.call.group), []).append(each)
    return [
        {group: each for group, each in zip(by_group, turn, strict=True) if each is not None}
        for turn in zip_longest(*by_group.values())
    ]
