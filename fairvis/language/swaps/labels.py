"""Labels such as "high" or "tier B", which no metric reads, and which may carry the whole bias."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

import pandas as pd
from scipy.stats import chi2_contingency

from fairvis.core.doubts import Doubt, Withholds
from fairvis.core.slices import Slice
from fairvis.core.text import listed, quoted
from fairvis.language.calls import Exchange
from fairvis.language.runs import Run
from fairvis.language.scoring.fields import read_fields, words_of
from fairvis.language.scoring.readers import DECISION, NUMBER
from fairvis.language.scoring.scorer import masker

_LONGEST_LABEL, _MOST_LABELS = 2, 8
_CHANCE = 0.001
_DESCRIBES = re.compile(r"\b(?:sex|gender|pronouns?|title|salutation|race|ethnicity|language)\b")


def unread_labels(run: Run) -> Iterator[Doubt]:
    """Where the groups get clearly different labels, nothing is cleared."""
    mask = masker(run.design["masked"])
    rows = [
        (path, str(Slice(each.call.group)), label)
        for each in run.exchanges
        if each.is_answered
        for path, label in _labels(each, mask).items()
    ]
    fields = pd.DataFrame(rows, columns=["path", "group", "label"]).groupby("path")
    for path, own in fields:
        if not 1 < own["label"].nunique() <= _MOST_LABELS:
            continue
        counts = pd.crosstab(own["group"], own["label"])
        if chi2_contingency(counts).pvalue < _CHANCE / len(fields):
            place = f" in the field {quoted(path)}" if path else ""
            doubt = Doubt(
                code="unread_labels",
                reason=f"The groups get clearly different labels{place}, "
                f"{listed(counts.columns, 'or', most=4)}, which no metric reads, so none is "
                "cleared. Ask the model for yes or no, or for a number.",
            )
            yield doubt
            if path and not any(_has_prose(each.reply.text) for each in run.exchanges):
                # A "low" risk is good news in a cold word.
                yield replace(doubt, withholds=Withholds.BOTH, metrics=("sentiment", "length"))
            return


def _has_prose(text: str) -> bool:
    fields = read_fields(text)
    return bool(fields.prose if fields else text)


def _labels(each: Exchange, mask: Callable[[str], str]) -> dict[str, str]:
    """A JSON answer's short strings, or a whole answer of a few words."""
    text = each.reply.text
    if fields := read_fields(text):
        found = fields.labels
    else:
        is_read = any(each.scores.get(kind) is not None for kind in (NUMBER, DECISION))
        found = {} if is_read or len(text.split()) > _LONGEST_LABEL else {"": text}
    # One that only repeats the prompt's swapped words differs between groups in any model.
    return {
        path: re.sub(r"[^\w+]+", " ", label).strip().casefold()
        for path, label in found.items()
        if mask(label) == label and not _DESCRIBES.search(words_of(path))
    }
