"""Signing a report or the committee's pack, and the copies that are kept as they were signed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any, Protocol

import streamlit as st

from fairvis.core.blocks import Document, Signer, Slide
from fairvis.core.errors import InputError
from fairvis.core.text import listed
from fairvis.dashboard import text
from fairvis.dashboard.reports.paper import download_buttons
from fairvis.dashboard.widgets import bound
from fairvis.dashboard.workspace import Workspace
from fairvis.documents.particulars import Signature, fingerprint, holding, places, sign
from fairvis.documents.signed_copies import (
    SignedCopy,
    after_signing,
    after_withdrawing,
    load_copies,
)

_PART = "signed/"
_MOST_LISTED = 5


class SignatureStore(Protocol):
    """Where signatures and signed copies are kept. `noun` is the word for what is signed."""

    @property
    def noun(self) -> str: ...

    def signatures(self) -> tuple[Signature, ...]: ...

    def put_signatures(self, signatures: tuple[Signature, ...]) -> None: ...

    def copies(self) -> Mapping[str, bytes]: ...

    def put_copy(self, key: str, content: bytes | None) -> None: ...


@dataclass(frozen=True)
class ReportSignatures:
    """Those of the open audit's reports."""

    workspace: Workspace
    noun: str = "report"

    def signatures(self) -> tuple[Signature, ...]:
        return self.workspace.particulars.signatures

    def put_signatures(self, signatures: tuple[Signature, ...]) -> None:
        self.workspace.particulars = replace(self.workspace.particulars, signatures=signatures)

    def copies(self) -> Mapping[str, bytes]:
        parts = dict(self.workspace.parts).items()
        return {name.removeprefix(_PART): it for name, it in parts if name.startswith(_PART)}

    def put_copy(self, key: str, content: bytes | None) -> None:
        self.workspace.store_part(_PART + key, content)


def keep_copy(
    store: SignatureStore, unsigned: Document, name: str, slides: tuple[Slide, ...] = ()
) -> None:
    """Keep the document with the signatures that hold, unless there are none or it is kept."""
    copies, _ = load_copies(store.copies())
    for key, content in after_signing(copies, unsigned, store.signatures(), name, slides).items():
        store.put_copy(key, content)


def ask(
    store: SignatureStore,
    document: Document,
    name: str,
    *,
    slides: tuple[Slide, ...] = (),
    named_above: str = "",
    lacking: Sequence[str] = (),
    changes_by_itself: bool = False,
) -> None:
    """`document` is as it was before anyone signed it, and `name` is its file's.

    One that `changes_by_itself` is signed only if it still reads as it did before the click.
    `named_above` is the place whose signer has just given her name, under the page's own heading.
    Nobody can sign while any field is `lacking`.
    """
    if not (signers := places(document)):
        return
    keep_copy(store, document, name, slides)
    refusal = f"To sign, fill in {listed(lacking)}." if lacking else ""
    if changes_by_itself and not _is_as_read(store, document):
        refusal = f"The {store.noun} changed while it was open, so it is not signed. Read it again."
    if not named_above:
        text.heading("Sign off")
    given = [each for each in store.signatures() if each.kind == document.kind]
    held = holding(document, given)
    if any(each.covers and each not in held for each in given):
        said = f"The {store.noun} has changed since it was signed. Read it, and sign again."
        text.say(said, "warning")
    for number, place in enumerate(signers):
        earlier = _kept(store, document, place)
        key = f"sign-{number}" if store.noun == "report" else f"{store.noun}-sign-{number}"
        if earlier is not None and earlier in held:
            with st.container(border=True, gap="xsmall", key=key):
                text.say(f"{place.capacity}: signed by {earlier.name}.")
                undo = partial(take_back, store, earlier)
                st.button("Take the signature back", key=f"{key}-back", on_click=undo)
            continue
        is_named = place.capacity == named_above
        box, is_open = st.container(key=key, gap="xsmall"), earlier is not None or not signers[1:]
        with box if is_named else box.expander(place.capacity, expanded=is_open):
            if signature := _form(store, document, place, key, refusal, is_named=is_named):
                _keep(store, signature)
                keep_copy(store, document, name, slides)
                st.rerun()


def take_back(store: SignatureStore, signature: Signature) -> None:
    """The copy that was signed stays, and its entry says that the signature was taken back."""
    _keep(store, replace(signature, covers=""))
    for key, content in after_withdrawing(load_copies(store.copies())[0], signature).items():
        store.put_copy(key, content)


def _is_as_read(store: SignatureStore, document: Document) -> bool:
    key, now = f"{store.noun}-as-read", fingerprint(document)
    before, st.session_state[key] = st.session_state.get(key), now
    return bool(before == now)


def _form(
    store: SignatureStore,
    document: Document,
    place: Signer,
    key: str,
    refusal: str,
    *,
    is_named: bool,
) -> Signature | None:
    """The signature, once she gives it. Until then what she types is kept as covering nothing."""

    def so_far() -> Signature:
        kept = _kept(store, document, place)
        name = "" if is_named else place.name
        return kept or Signature(kind=document.kind, capacity=place.capacity, name=name)

    def field(part: str) -> dict[str, Any]:
        def keep(typed: Any) -> None:
            _keep(store, replace(so_far(), covers="", **{part: typed}))

        return bound(f"{key}-{part}", getattr(so_far(), part), keep)

    public = ", in a public version too" if store.noun == "report" else ""
    st.text_area(
        "What do you conclude?",
        height=96,
        placeholder="What the results show, and what is to be done",
        help=f"It is printed above your name as you type it{public}. Any later change to the "
        f"{store.noun} undoes a signature.",
        **field("conclusion"),
    )
    # A name that differs from the one above is never out of sight.
    is_brief = is_named and so_far().name in ("", place.name)
    if not is_brief:
        st.text_input("Your name", **field("name"))
        st.text_input("Your position", **field("position"))
    with st.container(horizontal=True):
        # Not in a callback, which might run before that of the field that she has just left.
        is_pressed = st.button(
            "Sign", key=f"{key}-sign", icon=":material/signature:", type="primary"
        )
        if is_brief:
            with st.popover("Add your position", type="tertiary"):
                st.text_input("Your position", **field("position"))
                st.text_input("Your own name, if a team is named above", **field("name"))
    if not is_pressed:
        return None
    if refusal:
        text.say(refusal, "problem")
        return None
    typed = so_far()
    if is_named and not typed.name.strip():
        typed = replace(typed, name=place.name)
    try:
        return sign(document, typed)
    except InputError as error:
        text.problem(error)
        return None


def _kept(store: SignatureStore, document: Document, place: Signer) -> Signature | None:
    by_place = {(each.kind, each.capacity): each for each in store.signatures()}
    return by_place.get((document.kind, place.capacity))


def _keep(store: SignatureStore, new: Signature) -> None:
    place = new.kind, new.capacity
    others = (each for each in store.signatures() if (each.kind, each.capacity) != place)
    store.put_signatures((*others, new))


def list_copies(store: SignatureStore) -> dict[str, SignedCopy]:
    """Draws the signed copies with their downloads, and gives them by key, newest first."""
    copies, problems = load_copies(store.copies())
    if not copies and not problems:
        return {}
    with st.container(key=f"signed-{store.noun}s"):
        text.heading("Signed copies")
        text.say("Each is kept as it was signed, whatever has changed since.", "muted")
        text.warnings(list(dict.fromkeys(problems)))
        entries = list(copies.items())
        for key, copy in entries[:_MOST_LISTED]:
            _entry(key, copy)
        if earlier := entries[_MOST_LISTED:]:
            with st.expander(f"Earlier copies ({len(earlier):,})"):
                for key, copy in earlier:
                    _entry(key, copy)
    return copies


def _entry(key: str, copy: SignedCopy) -> None:
    document, name = copy.document, f"{copy.name}-signed-{copy.time.astimezone():%Y-%m-%d-%H%M}"
    with st.container(border=True, gap="xsmall"):
        text.say(f"{document.kind}: {document.title}")
        text.say(f"Signed by {copy.signers}. Kept on {moment(copy.time)}.", "muted")
        if copy.withdrawn is not None:
            text.say(f"A signature was taken back on {moment(copy.withdrawn)}.", "warning")
            name += "-taken-back"
        menu = st.popover(
            "Download this copy", icon=":material/download:", key=f"copy-{key}", on_change="rerun"
        )
        if menu.open:
            with menu:
                download_buttons(copy.as_read, name, f"download-signed-{key}")


def moment(time: datetime) -> str:
    """The day and the time on this computer's clock."""
    local = time.astimezone()
    return f"{local.day} {local:%B %Y at %H:%M}"
