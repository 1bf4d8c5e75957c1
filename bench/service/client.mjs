// Lists tools, reads a page and answers an approval, with both generations of the official TypeScript client.
// Arguments: the page, then "stdio" and a command, or "http" and the service's URL.
import assert from "node:assert/strict";
import * as two from "@modelcontextprotocol/client";
import { StdioClientTransport as StdioTwo } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [page, kind, target, ...args] = process.argv.slice(2);
const info = { name: "bench", version: "1" };
const capabilities = { elicitation: { form: {} } };
const signedIn = { requestInit: { headers: { Authorization: `Bearer ${process.env.TOKEN}` } } };
const command = { command: target, args, env: process.env };

const handshake = () => [new Client(info, { capabilities }), ElicitRequestSchema];
const stateless = () => [
  new two.Client(info, { capabilities, versionNegotiation: { mode: { pin: "2026-07-28" } } }),
  "elicitation/create",
];
const ways = {
  stdio: [
    ["stdio, 2025", handshake, () => new StdioClientTransport(command)],
    ["stdio, 2026", stateless, () => new StdioTwo(command)],
  ],
  http: [
    ["HTTP, 2025", handshake, () => new StreamableHTTPClientTransport(new URL("/mcp", target), signedIn)],
    ["HTTP, 2026", stateless, () => new two.StreamableHTTPClientTransport(new URL("/mcp", target), signedIn)],
    ["SSE", handshake, () => new SSEClientTransport(new URL("/sse", target), signedIn)],
  ],
};

for (const [name, make, transport] of ways[kind]) {
  const [client, question] = make();
  let asked = 0;
  client.setRequestHandler(question, () => {
    asked += 1;
    return { action: "accept", content: { approve: true } };
  });
  await client.connect(transport());
  const { tools } = await client.listTools();
  const read = await client.callTool({ name: "scrape_webpage", arguments: { url: page, outputFormat: ["markdown"] } });
  assert.match(read.content[0].text, /Regions/);
  const made = await client.callTool({ name: "create_profile", arguments: {} });
  assert.ok(!made.isError, made.content[0].text);
  assert.equal(asked, 1);
  await client.close();
  console.log(`  ${name}: listed ${tools.length} tools, read a page, approved a held call`);
}
