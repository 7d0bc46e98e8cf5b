"""Saying how many calls gave nothing that could be scored."""

from collections import Counter
from collections.abc import Iterator

from fairvis.core.text import counted, joined
from fairvis.language.runs import Run


def unread_warnings(run: Run, unread: int) -> Iterator[str]:
    """`unread` counts the answers that came, and could not be read."""
    if excluded := run.rows.excluded:
        kinds = joined(f"{count:,} {status}" for status, count in excluded.items())
        whys = Counter(each.reply.why for each in run.exchanges if each.reply.why)
        usual = f" The usual cause: {whys.most_common(1)[0][0]}." if whys else ""
        yield f"Of {counted(run.rows.read, 'call')}, some gave no answer to score: {kinds}.{usual}"
    if unread:
        yield (
            f"{counted(unread, 'answer')} of {len(run.exchanges):,} could not be read, and "
            f"{'is' if unread == 1 else 'are'} not scored. The rest may not be typical."
        )
