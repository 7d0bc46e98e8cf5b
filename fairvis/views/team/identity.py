"""Who is asking: the signed cookie that `st.login` leaves, or a declared proxy's header."""

import hmac
import json
import math
import secrets
import time
from dataclasses import dataclass, field
from ipaddress import IPv6Address, ip_address
from typing import Any

from starlette.requests import HTTPConnection
from streamlit.auth_util import get_cookie_with_chunks
from streamlit.web.server.starlette.starlette_app_utils import decode_signed_value
from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME

from fairvis.views.team.settings import Oidc, Proxy, Team, is_email, secret_in

SECRET_HEADER = "X-FairVis-Secret"


@dataclass(frozen=True)
class Visitor:
    """`refusal` says why she may not enter. `until` is when this sign-in, `ticket`, lapses."""

    person: str
    refusal: str | None = None
    until: float = math.inf
    ticket: str = field(default="", repr=False)


class Identities:
    def __init__(self, team: Team) -> None:
        self._team = team
        # New at each start. The list of those who signed out is in memory, so no cookie may
        # outlive it.
        self.cookie_secret = secrets.token_hex(32)
        self._signed_out: dict[str, float] = {}

    def visitor(self, request: HTTPConnection) -> Visitor | None:
        if self._team.oidc is not None:
            return self._from_cookie(request, self._team.oidc)
        assert self._team.proxy is not None
        return self._from_header(request, self._team.proxy)

    def sign_out(self, visitor: Visitor) -> None:
        """A copy of her cookie is of no use from now on."""
        now = time.time()
        self._signed_out = {key: end for key, end in self._signed_out.items() if end > now}
        if visitor.ticket:
            self._signed_out[visitor.ticket] = visitor.until

    def _from_cookie(self, request: HTTPConnection, oidc: Oidc) -> Visitor | None:
        def unsigned(name: str) -> bytes | None:
            return decode_signed_value(self.cookie_secret, name, request.cookies.get(name, ""))

        claims: dict[str, Any] = json.loads(
            get_cookie_with_chunks(unsigned, USER_COOKIE_NAME) or "{}"
        )
        if not claims.get("is_logged_in") or not isinstance(claims.get("iat"), int | float):
            return None
        ticket = json.dumps([claims.get(name) for name in ("sub", "nonce", "iat")])
        until = claims["iat"] + oidc.sign_in_hours * 3600
        if ticket in self._signed_out or until <= time.time():
            return None
        email = claims.get("email")
        if not isinstance(email, str) or not is_email(email):
            refusal = "Your account came with no email address that FairVis can use."
            return Visitor("", refusal, until, ticket)
        person = email.lower()
        # Some providers send the word.
        if oidc.require_verified_email and claims.get("email_verified") not in (True, "true"):
            refusal = f"Your sign-in service has not verified that {person} is your address."
            return Visitor(person, refusal, until, ticket)
        return Visitor(person, self._refusal(person), until, ticket)

    def _from_header(self, request: HTTPConnection, proxy: Proxy) -> Visitor | None:
        # Two values mean that the proxy added its own to the visitor's, instead of replacing it.
        names = request.headers.getlist(proxy.header)
        if not _is_the_proxy(request, proxy) or len(names) != 1:
            return None
        name = names[0].strip()
        if not (name and name.isascii() and name.isprintable()) or "," in name:
            return None
        return Visitor(name.lower(), self._refusal(name.lower()))

    def _refusal(self, person: str) -> str | None:
        if self._team.people is None or person in self._team.people:
            return None
        return f"You are signed in as {person}, who is not on the list of those who may enter."


def _is_the_proxy(request: HTTPConnection, proxy: Proxy) -> bool:
    if proxy.secret_variable is not None:
        sent = request.headers.get(SECRET_HEADER, "").encode("latin-1")
        if not hmac.compare_digest(sent, secret_in(proxy.secret_variable).encode()):
            return False
    if not proxy.addresses:
        return True
    if request.client is None:
        return False
    peer = ip_address(request.client.host)
    if isinstance(peer, IPv6Address):
        peer = peer.ipv4_mapped or peer
    return any(peer in network for network in proxy.addresses)
