"""Signing a report off. A signature holds for the very words and figures that were signed."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date

from fairvis.core.errors import InputError
from fairvis.core.text import joined
from fairvis.reports.documents.blocks import Document, Signer, SignOff

_TYPED = "A signature marked /s/ was typed into FairVis, which does not check who typed it."


@dataclass(frozen=True, kw_only=True)
class Signature:
    """`covers` is the fingerprint of the unsigned report, which is of this `kind`.

    It is empty until she signs.
    """

    kind: str
    capacity: str
    name: str = ""
    position: str = ""
    conclusion: str = ""
    day: str = ""
    covers: str = ""


def places(document: Document) -> tuple[Signer, ...]:
    """Who is to sign. A model card has no such place."""
    boxes = (block for block in document.blocks if isinstance(block, SignOff))
    return tuple(signer for box in boxes for signer in box.signers)


def sign(document: Document, typed: Signature) -> Signature:
    needed = {"your conclusion": typed.conclusion, "your name": typed.name}
    if lacking := [what for what, given in needed.items() if not given.strip()]:
        raise InputError(f"To sign, write {joined(lacking)}.")
    today = date.today()
    return replace(typed, day=f"{today.day} {today:%B %Y}", covers=_fingerprint(document))


def holding(document: Document, signatures: Iterable[Signature]) -> list[Signature]:
    """Those that were given for this unsigned report, just as it now reads."""
    own = [each for each in signatures if each.kind == document.kind]
    covers = _fingerprint(document) if own else None
    return [each for each in own if each.covers == covers]


def signed(document: Document, signatures: Iterable[Signature]) -> Document:
    """The report with each signature that holds in its place, and named under the title."""
    if not (given := {each.capacity: each for each in holding(document, signatures)}):
        return document

    def filled(place: Signer) -> Signer:
        if (each := given.get(place.capacity)) is None:
            return place
        name = ", ".join(filter(None, (each.name, each.position)))
        return Signer(place.capacity, name, f"/s/ {each.name}", each.day, each.conclusion)

    blocks = tuple(
        SignOff(f"{block.statement} {_TYPED}", tuple(map(filled, block.signers)))
        if isinstance(block, SignOff)
        else block
        for block in document.blocks
    )
    names = joined(dict.fromkeys(each.name for each in given.values()))
    byline = " · ".join(filter(None, (document.byline, f"Signed off by {names}")))
    return replace(document, byline=byline, blocks=blocks)


def _fingerprint(document: Document) -> str:
    return hashlib.sha256(ascii(document).encode()).hexdigest()
