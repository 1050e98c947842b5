"""Tells one browser from another, by a random cookie that no address holds and no script can read."""

import re

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pages.common import kept_visits

_SECONDS = 30 * 24 * 3600


def mark() -> str | None:
    """This browser's mark. None if it refuses cookies."""
    return _valid(st.context.cookies.get(_name()))


def with_mark(app: ASGIApp) -> ASGIApp:
    """Marks the browser whenever it opens a page, even one that it has cached."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or "text/html" not in (request := Request(scope)).headers.get("accept", ""):
            await app(scope, receive, send)
            return
        # Servers on one host share cookies, whatever their ports, so a mark that is there stays.
        value = _valid(request.cookies.get(_name())) or kept_visits.new_key()
        # With Strict, a link from another site would arrive unmarked, and the mark would be replaced.
        cookie = f"{_name()}={value}; Path=/{_base()}; Max-Age={_SECONDS}; HttpOnly; SameSite=Lax"

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.append("set-cookie", cookie + "; Secure" * (scope["scheme"] == "https"))
                headers.append("cache-control", "private")  # a proxy must not hand the mark to the next visitor
            await send(message)

        await app(scope, receive, send_marked)

    return serve


def _base() -> str:
    return str(st.get_option("server.baseUrlPath")).strip("/")


def _name() -> str:
    """A server under a path is also sent the cookie of one at the root, so each has its own name."""
    return f"kernelscope{_base().encode().hex()}"


def _valid(value: object) -> str | None:
    return value if isinstance(value, str) and re.fullmatch(r"[\w-]{32}", value, re.ASCII) else None
