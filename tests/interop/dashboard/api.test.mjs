// The description is valid OpenAPI, and a real reply of every endpoint fits it.

import assert from "node:assert/strict";

import { Validator } from "@seriousme/openapi-schema-validator";
import Ajv from "ajv/dist/2020.js";

import { branch, serve } from "./support.mjs";

const server = await serve(0);
const description = await (await fetch(`${server.url}/openapi.json`)).json();
assert.deepEqual(await new Validator().validate(structuredClone(description)), { valid: true });

const ajv = new Ajv({ strict: false, validateFormats: false });
function assertFits(schema, value, what) {
  const fits = ajv.compile({ ...schema, components: description.components });
  assert.ok(fits(value), `${what}: ${ajv.errorsText(fits.errors)}`);
}

branch("by-api", "api.txt", "fine");
const bodies = {
  enqueue: { branches: ["by-api"], summary: "A summary", meta: { key: "value" }, no_run: true },
  cancel: { entries: ["by-api"] },
  pause: { reason: "for a moment" },
  resume: { no_run: true },
  claim: { scopes: ["api.txt", "symbol:Api=modify"], intent: "Try the API", ttl: "5m" },
  release: {},
};

let checked = 0;
for (const [path, methods] of Object.entries(description.paths)) {
  for (const [method, operation] of Object.entries(methods)) {
    const body = bodies[operation.operationId];
    if (method === "post") assertFits(operation.requestBody.content["application/json"].schema, body, path);
    const query = operation.operationId === "stream" ? "?after=0" : "";
    const url = server.url + path.replace(/{\w+}/, "2") + query;
    const headers = { Authorization: `Bearer ${server.token}` };
    const response = await fetch(url, { method, headers, body: JSON.stringify(body) });
    assert.equal(response.status, 200, path);
    const content = operation.responses[200].content[response.headers.get("content-type")];
    if (content["x-event-data"]) assertFits(content["x-event-data"], await firstEvent(response), path);
    else assertFits(content.schema, await response.json(), path);
    checked++;
  }
}
const failure = description.components.responses.Failure.content["application/json"].schema;
assertFits(failure, await (await fetch(`${server.url}/v1/status`)).json(), "a refusal");
await server.stop();
assert.ok(checked > Object.keys(bodies).length);
console.log(`ok: ${checked} endpoints answer as described`);

async function firstEvent(response) {
  let text = "";
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    const data = /^data: (.*)\n/m.exec((text += chunk));
    if (data) return JSON.parse(data[1]);
  }
}
