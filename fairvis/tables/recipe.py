"""Everything that a user has decided about a file."""

from dataclasses import dataclass, field, replace

from fairvis.core.roles import Roles
from fairvis.core.settings import Settings
from fairvis.core.wording import Wording
from fairvis.tables.cleaning import Cleaning
from fairvis.tables.reading import ReadOptions
from fairvis.tables.spelling import key

# Each pair of phrases, with the answers that it puts in words.
_WORDED = {
    ("yes", "no"): ("prediction", "positive", "score", "threshold", "selected", "rank", "top"),
    ("true", "false"): ("label", "label_positive"),
}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to read a file, what its columns stand for, and how its groups are compared."""

    reading: ReadOptions = field(default_factory=ReadOptions)
    cleaning: Cleaning = field(default_factory=Cleaning)
    roles: Roles = field(default_factory=Roles)
    wording: Wording = field(default_factory=Wording)
    settings: Settings = field(default_factory=Settings)

    def following(self, before: "Recipe") -> "Recipe":
        """This recipe, without the phrases that it carried over from answers that have changed.

        Wording that was given together with the new answers is meant for them, and stays.
        """
        if self.wording is not before.wording:
            return self
        old, new = before.roles, self.roles
        stale = [
            phrase
            for phrases, roles in _WORDED.items()
            if any(_is_changed(getattr(old, role), getattr(new, role)) for role in roles)
            for phrase in phrases
        ]
        if old.decision is not None and old.task != new.task:
            stale += ["yes", "no"]
        if not stale:
            return self
        return replace(self, wording=replace(self.wording, **dict.fromkeys(stale, "")))


def _is_changed(old: object, new: object) -> bool:
    """To give an answer that was open changes none, nor does another spelling of it."""
    was, now = (set(map(key, each if isinstance(each, tuple) else [each])) for each in (old, new))
    return old not in (None, ()) and was != now
