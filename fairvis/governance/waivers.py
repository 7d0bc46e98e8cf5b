"""Signed justifications, each of which lets one blocking cell through for one model version."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from fairvis.core.errors import InputError
from fairvis.core.findings import Verdict
from fairvis.core.plain import to_plain
from fairvis.core.slices import Slice
from fairvis.core.text import listed, quoted
from fairvis.governance import keys
from fairvis.governance.policy import Policy
from fairvis.tables.reading import Upload

FORMAT = 1
KIND = "fairvis-justifications"


class Cell(NamedTuple):
    check: str
    metric: str
    slice: Slice


@dataclass(frozen=True, kw_only=True)
class Waiver:
    """`verdict` is the one that the signer saw. It holds through the day `expires`, in UTC."""

    policy: str
    policy_hash: str
    model_version: str
    check: str
    metric: str
    slice: dict[str, str]
    verdict: Verdict
    justification: str
    signer: str
    signed: date
    expires: date
    signature: str = ""

    @property
    def cell(self) -> Cell:
        return Cell(self.check, self.metric, Slice(self.slice))

    @property
    def message(self) -> bytes:
        """What is signed: every other field, as JSON with sorted keys and no spaces."""
        fields = {name: value for name, value in to_plain(self).items() if name != "signature"}
        document = {"format": FORMAT, "kind": KIND, **fields}
        return json.dumps(document, sort_keys=True, separators=(",", ":")).encode()


def signed_as(verdict: Verdict, has_figure: bool) -> Verdict:
    """A small group that blocks with no figure is an open case, and no evidence of a harm."""
    is_open = verdict is Verdict.INSUFFICIENT_DATA and not has_figure
    return Verdict.INCONCLUSIVE if is_open else verdict


def today() -> date:
    return datetime.now(UTC).date()


def sign_waivers(
    policy: Policy,
    model_version: str,
    cells: Iterable[tuple[Cell, Verdict]],
    *,
    justification: str,
    expires: date,
    key: bytes,
    passphrase: str = "",
) -> list[Waiver]:
    secret = keys.secret_key_of(key, passphrase)
    line = keys.public_line(secret)
    signer = next((name for name, each in policy.keys.items() if each.strip() == line), None)
    if signer is None:
        named = f"only the keys of {listed(policy.keys)}" if policy.keys else "no key"
        raise InputError(
            f"The policy names {named}, so a signature with this key would be refused. Use a key "
            "that it names, or add this one to the policy and run the gate again.",
            option="key",
        )
    if not justification.strip():
        raise InputError("Write why the release may go ahead.", option="reason")
    if expires < today():
        raise InputError(f"{expires} has passed. Choose a later day.", option="expires")
    unsigned = (
        Waiver(
            policy=policy.id,
            policy_hash=policy.hash,
            model_version=model_version,
            check=cell.check,
            metric=cell.metric,
            slice=dict(cell.slice),
            verdict=verdict,
            justification=justification.strip(),
            signer=signer,
            signed=today(),
            expires=expires,
        )
        for cell, verdict in cells
    )
    return [replace(each, signature=keys.sign(secret, each.message)) for each in unsigned]


def objection_to(waiver: Waiver, policy: Policy, model_version: str) -> str | None:
    """Why a justification does not hold for this policy and model today, if it does not."""
    if waiver.signer not in policy.keys:
        return f"the policy names no key for {quoted(waiver.signer)}"
    if not keys.is_signed(policy.keys[waiver.signer], waiver.message, waiver.signature):
        return "it was altered after signing, or not signed with the key that the policy names"
    if waiver.policy != policy.id:
        return f"it was signed for the policy {quoted(waiver.policy)}"
    if waiver.policy_hash != policy.hash:
        return "the policy has changed since it was signed"
    if waiver.model_version != model_version:
        return f"it was signed for the model {quoted(waiver.model_version)}"
    if waiver.expires < today():
        return f"it expired on {waiver.expires}"
    return None


def dump_waivers(waivers: Iterable[Waiver]) -> bytes:
    document = {"format": FORMAT, "kind": KIND, "justifications": to_plain(list(waivers))}
    return (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode()


def load_waivers(file: Upload) -> list[Waiver]:
    from pydantic import TypeAdapter

    try:
        document: Any = json.loads(file.content)
        if document["kind"] != KIND:
            raise KeyError(KIND)
        if (version := document["format"]) == FORMAT:
            listing = json.dumps(document["justifications"])
            return TypeAdapter(list[Waiver]).validate_json(listing, strict=True, extra="forbid")
        why = f"has format {version}, and this FairVis reads format {FORMAT}. Update FairVis"
    except (ValueError, LookupError, TypeError, RecursionError):
        why = "is not a signed justification, or is damaged. Use the file as it was signed"
    raise InputError(f"{quoted(file.name)} {why}.", option="justification")
