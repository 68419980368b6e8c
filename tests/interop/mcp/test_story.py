"""Two agents share one file, through the official Python client. It checks each result against the tool's schema."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters


class Agent:
    """Both agents use one server, and say by `worktree` who is calling."""

    def __init__(self, client, name):
        self.client, self.name, self.progress_reports = client, name, 0

    async def note_progress(self, *_):
        self.progress_reports += 1

    async def call(self, tool, **arguments):
        arguments["worktree"] = str(Path(self.name).resolve())
        result = await self.client.call_tool(tool, arguments, progress_callback=self.note_progress)
        assert not result.is_error, result
        return result.structured_content

    def sign(self):
        with Path(self.name, "greeting.txt").open("a") as greeting:
            print(self.name, file=greeting)
        subprocess.run(["git", "commit", "--quiet", "--all", "--message", "Greet"], cwd=self.name, check=True)

    async def land(self):
        assert (await self.call("radar"))["ok"]
        assert (await self.call("enqueue_land"))["ok"]
        assert (await self.call("land_status", wait=True))["entries"][0]["state"] == "landed"


async def story(mode):
    server = StdioServerParameters(command="land", args=["mcp"], cwd="repo", env=dict(os.environ))
    async with Client(server, mode=mode) as client:
        assert (client.protocol_version >= "2026-07-28") == (mode == "auto")
        assert len((await client.list_tools()).tools) == 10
        ann, bob = Agent(client, "ann"), Agent(client, "bob")
        claim = {"scopes": ["greeting.txt"], "intent": "add my name"}

        assert (await ann.call("claim", **claim))["ok"]
        refused = await bob.call("claim", **claim)
        assert (refused["ok"], refused["holders"][0]["agent"]) == (False, "ann")
        ann.sign()
        granted, _ = await asyncio.gather(bob.call("claim", wait=True, **claim), ann.land())
        assert granted["ok"] and granted["catch_up"], granted
        assert bob.progress_reports > 0

        assert (await bob.call("sync"))["onto"] == "staging"
        bob.sign()
        await bob.call("enqueue_land")
        landed = await bob.call("land_status", wait=True)
        assert "landed" in [notice["kind"] for notice in landed["notices"]], landed
        assert [entry["state"] for entry in (await ann.call("status"))["entries"]] == ["landed", "landed"]
        print(f"Python client, protocol {client.protocol_version}: both agents landed")


if __name__ == "__main__":
    asyncio.run(story(sys.argv[1]))
