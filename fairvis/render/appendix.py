"""The appendix of a document, which opens with the list of its sections."""

from collections.abc import Iterable, Sequence
from itertools import dropwhile

from fairvis.core.blocks import Block, Bullets, Heading


def appendix_at(blocks: Sequence[Block]) -> int | None:
    """The place of the heading that opens the appendix, if there is one."""
    places = (at for at, x in enumerate(blocks) if isinstance(x, Heading) and x.opens_appendix)
    return next(places, None)


def with_appendix(blocks: Sequence[Block], first: Iterable[Block] = ()) -> tuple[Block, ...]:
    """The blocks with these `first` in their appendix, if they have one, and its list made anew."""
    if (at := appendix_at(blocks)) is None:
        return tuple(blocks)
    own = dropwhile(lambda block: not isinstance(block, Heading), blocks[at + 1 :])
    rest = (*first, *own)
    titles = tuple(x.text for x in rest if isinstance(x, Heading) and x.level == 1)
    return (*blocks[: at + 1], Bullets(titles), *rest)
