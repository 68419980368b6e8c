// Two agents share one file, through the official TypeScript client. It checks each result against the tool's schema.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync } from "node:fs";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const mode = process.argv[2];
let progressReports = 0;

async function connect(name) {
  const client = new Client({ name, version: "1" }, { versionNegotiation: { mode } });
  await client.connect(new StdioClientTransport({ command: "land", args: ["mcp"], cwd: name, env: process.env }));
  assert.equal(client.getNegotiatedProtocolVersion() >= "2026-07-28", mode === "auto");
  assert.equal((await client.listTools()).tools.length, 10);

  async function call(tool, args = {}) {
    const result = await client.callTool({ name: tool, arguments: args }, { onprogress: () => progressReports++ });
    assert.equal(result.isError, false, JSON.stringify(result));
    return result.structuredContent;
  }

  async function signAndLand() {
    appendFileSync(`${name}/greeting.txt`, `${name}\n`);
    execFileSync("git", ["commit", "--quiet", "--all", "--message", `Greet ${name}`], { cwd: name });
    assert.equal((await call("radar")).ok, true);
    assert.equal((await call("enqueue_land")).ok, true);
    assert.equal((await call("land_status", { wait: true })).entries[0].state, "landed");
  }

  return { client, call, signAndLand };
}

const [ann, bob] = [await connect("ann"), await connect("bob")];
const claim = { scopes: ["greeting.txt"], intent: "add my name" };

assert.equal((await ann.call("claim", claim)).ok, true);
assert.equal((await ann.call("extend", { ttl: "1h" })).claims.length, 1);
assert.equal((await ann.call("report_intent", { scopes: ["api:greet=extend"], intent: "more names" })).ok, true);
const refused = await bob.call("claim", claim);
assert.deepEqual([refused.ok, refused.holders[0].agent], [false, "ann"]);
assert.equal((await bob.call("check", { scopes: ["greeting.txt"] })).ok, false);
await ann.signAndLand();

assert.deepEqual((await bob.call("status")).notices.map((notice) => notice.kind), ["claim_freed"]);
assert.equal((await bob.call("claim", claim)).ok, true);
assert.equal((await bob.call("sync")).onto, "staging");
await bob.signAndLand();
assert.deepEqual((await bob.call("release")).released, []);
assert.equal((await bob.client.callTool({ name: "sync", arguments: { onto: "nobody" } })).isError, true);
assert.ok(progressReports > 0);

console.log(`TypeScript client, protocol ${ann.client.getNegotiatedProtocolVersion()}: both agents landed`);
await Promise.all([ann.client.close(), bob.client.close()]);
