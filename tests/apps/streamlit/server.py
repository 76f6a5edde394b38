"""Streamlit's command line, with an access log: each request, and each message that arrives on a WebSocket."""

from starlette.applications import Starlette
from streamlit.web.cli import main

serve = Starlette.__call__


async def serve_and_log(app, scope, receive, send):
    async def receive_and_log():
        event = await receive()
        if event["type"] == "websocket.receive":
            print("access: SOCKET", scope["path"], flush=True)
        return event

    if scope["type"] == "http":
        print("access:", scope["method"], scope["path"], flush=True)
    await serve(app, scope, receive_and_log, send)


# Streamlit turns uvicorn's access log off, and that has no messages anyway.
Starlette.__call__ = serve_and_log
main(prog_name="streamlit")
