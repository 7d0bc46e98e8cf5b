"""The provider's UserInfo endpoint (OpenID Connect Core 1.0, section 5.3).

Some providers, such as Okta's org server, say only there whether an address is verified.
"""

import logging
from typing import Any

import httpx

from fairvis.views.team.settings import safe_address

_TIMEOUT_SECONDS = 10
_LOG = logging.getLogger(__name__)


async def email_claims(metadata_url: str, access_token: str, subject: str) -> dict[str, Any]:
    """`email` and `email_verified`, which only count together. Empty if it gives no address."""
    try:
        async with httpx.AsyncClient(timeout=_TIMEOUT_SECONDS, follow_redirects=False) as client:
            metadata = (await client.get(metadata_url)).raise_for_status().json()
            if not (endpoint := metadata.get("userinfo_endpoint")):
                return {}
            bearer = {"Authorization": f"Bearer {access_token}"}
            reply = await client.get(safe_address(endpoint), headers=bearer)
        told = reply.raise_for_status().json()
        if told.get("sub") != subject:
            raise ValueError("it answered about someone else")
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, AttributeError) as error:
        why = str(error).partition("\n")[0] or type(error).__name__
        _LOG.warning("The sign-in service's userinfo endpoint could not be used: %s", why)
        return {}
    claims = {name: told.get(name) for name in ("email", "email_verified")}
    return claims if claims["email"] else {}
