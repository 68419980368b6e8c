"""A scripted stand-in for the Anthropic, OpenAI and Gemini APIs, on loopback.

Usage: model.py SCRIPT LOG PORT_FILE. SCRIPT is a JSON list of [tool, arguments]; the model makes
one call a turn and then says that it is done. Every request with tools is appended to LOG.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Call = tuple[str, Any] | None

SCRIPT, LOG, PORT_FILE = map(Path, sys.argv[1:])
calls = list(enumerate(json.loads(SCRIPT.read_text())))


def anthropic(call: Call, name: str) -> list[Json]:
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": "Done."}
    if call:
        block = {"type": "tool_use", "id": name, "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": name, "type": "message", "role": "assistant", "model": "script", "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(call: Call, name: str) -> list[Json]:
    item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    if call and isinstance(call[1], str):
        item = {"type": "custom_tool_call", "call_id": name, "name": call[0], "input": call[1]}
    elif call:
        namespace, _, tool = call[0].rpartition(".")
        item = {"type": "function_call", "call_id": name, "name": tool, "arguments": json.dumps(call[1])}
        item |= {"namespace": namespace} if namespace else {}
    return [
        {"type": "response.created", "response": {"id": name}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": name}},
    ]


def gemini(call: Call, _name: str) -> list[Json]:
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "Done."}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        number, call = -1, None
        if request.get("tools"):
            with LOG.open("a") as log:
                print(json.dumps(request), file=log)
            number, call = calls.pop(0) if calls else (number, call)
        speak = anthropic if "/messages" in self.path else openai if "/responses" in self.path else gemini
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in speak(call, f"call_{number}"):
            kind = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{kind}data: {json.dumps(event)}\n\n".encode())


server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
PORT_FILE.write_text(str(server.server_port))
server.serve_forever()
