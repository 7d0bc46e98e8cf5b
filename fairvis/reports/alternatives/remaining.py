"""The groups that an alternative leaves outside a limit, counted as its own audit counts them."""

from collections.abc import Sequence

from fairvis.core.findings import Verdict
from fairvis.core.text import counted, listed
from fairvis.reports.headline import most_worrying
from fairvis.subgroups.details import GroupFinding


def still_outside(judged: Sequence[GroupFinding]) -> str:
    """A clause that names the worst of them, or "". A group that fails twice counts once."""
    failing = dict.fromkeys(f.slice for f in most_worrying(judged) if f.verdict is Verdict.FAIL)
    if not failing:
        return ""
    names = listed((group.label for group in failing), most=3)
    return f"{counted(len(failing), 'group')} would still be outside the limit: {names}"
