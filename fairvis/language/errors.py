"""What a provider's error means. They disagree on the status, so the body is read too."""

import json
import re
from dataclasses import dataclass
from typing import Any

from fairvis.models.http import ServiceError

MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)

_FILTER_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")
_MODERATED = re.compile("requires moderation|input was flagged", re.IGNORECASE)
# Anthropic gives these no code of their own.
_NO_CREDIT = re.compile(r"credit balance is too low|reached your specified .*usage limits")
_DAILY_QUOTA = re.compile(rb'"quotaId"\s*:\s*"[^"]*PerDay')


@dataclass(frozen=True)
class ProviderError:
    """`message` may quote a secret. `has_flagged_input` is how OpenRouter marks moderation."""

    status: int | None
    code: str = ""
    message: str = ""
    has_flagged_input: bool = False
    is_daily_quota: bool = False

    @classmethod
    def of(cls, failure: ServiceError) -> "ProviderError":
        try:
            body: Any = json.loads(failure.said)
            # Gemini wraps its error in a list.
            error = (body[0] if isinstance(body, list) else body)["error"]
            if isinstance(error, str):
                return cls(failure.status, message=error)
            return cls(
                failure.status,
                str(error.get("code") or error.get("type")),
                str(error.get("message") or ""),
                "flagged_input" in (error.get("metadata") or ()),
                bool(_DAILY_QUOTA.search(failure.said)),
            )
        except MALFORMED:
            return cls(failure.status)

    @property
    def is_filtered(self) -> bool:
        is_moderated = self.has_flagged_input or bool(_MODERATED.search(self.message))
        return self.code in _FILTER_CODES or (self.status == 403 and is_moderated)

    @property
    def is_bad_key(self) -> bool:
        """Gemini answers 400."""
        return self.status == 401 or (self.status == 400 and "valid API key" in self.message)

    @property
    def is_out_of_credit(self) -> bool:
        is_said = self.code == "insufficient_quota" or bool(_NO_CREDIT.search(self.message))
        return self.status == 402 or is_said


def is_lasting(failure: ServiceError) -> bool:
    """Whether waiting cannot help, even if the status is 429."""
    error = ProviderError.of(failure)
    return error.is_out_of_credit or error.is_daily_quota or error.is_filtered
