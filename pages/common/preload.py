"""Uses the time in which the page is starting: the browser fetches Plotly, and the server begins on the studies."""

from pathlib import Path

import streamlit as st
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pages.common import head_start

OPEN_ON_CHARTS = ("", "relevance", "calibration")


def with_hint(app: ASGIApp) -> ASGIApp:
    scripts = (Path(st.__file__).parent / "static" / "static" / "js").glob("PlotlyChart.*.js")
    hints = [(b"link", f"<./static/js/{script.name}>; rel=modulepreload".encode()) for script in scripts]

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_hint(message: Message) -> None:
            if dict(message.get("headers", ())).get(b"content-type", b"").startswith(b"text/html"):
                page = scope["path"].rpartition("/")[2]
                head_start.begin(page, dict(Request(scope).query_params))
                message = {**message, "headers": [*message["headers"], *hints * (page in OPEN_ON_CHARTS)]}
            await send(message)

        await app(scope, receive, send_with_hint if scope["type"] == "http" else send)

    return serve
