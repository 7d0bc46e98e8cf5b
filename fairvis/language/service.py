"""What is common to models behind a web address: the address, and one exchange."""

from collections.abc import Callable
from dataclasses import replace
from urllib.parse import urlsplit

from fairvis.core.errors import InputError
from fairvis.core.text import quoted
from fairvis.language.access import KEY_VARIABLE
from fairvis.language.calls import Reply, Status, Waiting
from fairvis.language.errors import MALFORMED, ProviderError
from fairvis.models.http import Client, ServiceError


def endpoint(base_url: str, name: str) -> str:
    """The address of one operation. A bare host gets the usual /v1.

    >>> endpoint("http://127.0.0.1:8080", "chat/completions")
    'http://127.0.0.1:8080/v1/chat/completions'
    >>> endpoint("http://127.0.0.1/v1/chat/completions/?version=2", "embeddings")
    'http://127.0.0.1/v1/embeddings?version=2'
    """
    parts = urlsplit(base_url)
    path = parts.path.rstrip("/")
    for operation in ("/chat/completions", "/messages", "/embeddings"):
        if path.endswith(operation):
            return parts._replace(path=f"{path.removesuffix(operation)}/{name}").geturl()
    return parts._replace(path=f"{path or '/v1'}/{name}").geturl()


def exchange(
    client: Client,
    address: str,
    body: object,
    read: Callable[[bytes], Reply],
    waiting: Waiting,
    secret: str,
) -> Reply:
    """Post and read. A malformed reply is asked for again, as often as a failed one."""
    for _ in range(len(client.pauses) + 1):
        try:
            return _without(secret, read(client.post(address, body, waiting)))
        except ServiceError as error:
            return _reply_to(error, secret)
        except MALFORMED:
            waiting("Trying again, because a reply was malformed")
    return Reply(Status.FAILED, why="its reply did not have the expected shape")


def _without(secret: str, reply: Reply) -> Reply:
    """A proxy may echo the key. A local server's stand-in, such as "test", is only a word."""
    if len(secret) < (16 if secret.isalpha() else 8):
        return reply
    text, model = (part.replace(secret, "…") for part in (reply.text, reply.model))
    return replace(reply, text=text, model=model)


def _reply_to(failure: ServiceError, secret: str) -> Reply:
    error = ProviderError.of(failure)
    if error.is_filtered:
        return Reply(Status.FILTERED, why="the prompt was stopped by a content filter")
    # A message about a key may quote part of it.
    if error.is_bad_key:
        raise InputError(
            f"The service wants a valid key ({failure.why}). Give one, or set {KEY_VARIABLE}."
        )
    if error.is_out_of_credit:
        raise InputError(
            "The account has no credit left, or has reached its spending limit. Add some and "
            "start again: answers so far are kept."
        )
    if error.is_daily_quota:
        raise InputError(
            "The account has used up today's quota. Raise it, or start again tomorrow: answers so "
            "far are kept."
        )
    message = error.message.replace(secret, "…") if secret else error.message
    is_told = message and error.status in (400, 404, 413, 422)
    why = failure.why + (f" and said {quoted(message, most=240)}" if is_told else "")
    return Reply(Status.FAILED, why=why)
