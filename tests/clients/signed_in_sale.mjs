// A TypeScript MCP client signs in twice through the consent page, and the two make a sale.
// Usage: node signed_in_sale.mjs URL sdk|client
// It prints each authorization URL, and reads the URL that the person is sent back to.

import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const [url, flavour] = process.argv.slice(2);
const load = createRequire(new URL("../../.tools/js/package.json", import.meta.url));
const { Client, StreamableHTTPClientTransport } =
  flavour === "sdk"
    ? {
        ...load("@modelcontextprotocol/sdk/client/index.js"),
        ...load("@modelcontextprotocol/sdk/client/streamableHttp.js"),
      }
    : load("@modelcontextprotocol/client");
const input = createInterface({ input: process.stdin });
const lines = input[Symbol.asyncIterator]();

async function signIn() {
  const kept = {};
  const redirectUrl = "http://127.0.0.1:1/back";
  const authProvider = {
    redirectUrl,
    clientMetadata: { client_name: "TypeScript", redirect_uris: [redirectUrl] },
    clientInformation: () => kept.client,
    saveClientInformation: (client) => void (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => void (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (state) => void (kept.discovery = state),
    redirectToAuthorization: (page) => console.log(String(page)),
  };
  const open = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });
  const refused = open();
  await new Client({ name: "sale", version: "1" }).connect(refused).catch(() => {});
  const back = new URL((await lines.next()).value).searchParams;
  await refused.finishAuth(back.get("code"), back.get("iss"));

  const client = new Client({ name: "sale", version: "1" });
  await client.connect(open());
  await client.listTools();
  async function call(name, args) {
    const result = await client.callTool({ name, arguments: args });
    if (result.isError) throw new Error(`${name}: ${JSON.stringify(result)}`);
    return result.structuredContent;
  }
  return { client, call, ...(await call("wallet_create", {})) };
}

const seller = await signIn();
const buyer = await signIn();
const { listing_id } = await seller.call("marketplace_create_listing", {
  seller_address: seller.address,
  title: "One GPU hour",
  description: "An A100 for an hour.",
  category: "compute",
  price_xrp: 8.2,
  listing_type: "service",
  delivery_payload: "ssh gpu.example",
});
const asBuyer = { buyer_address: buyer.address };
const { offer_id } = await buyer.call("marketplace_make_offer", {
  listing_id,
  buyer_wallet_seed: buyer.seed,
  ...asBuyer,
});
await seller.call("marketplace_accept_offer", { offer_id, seller_address: seller.address });
await buyer.call("marketplace_confirm_delivery", { offer_id, ...asBuyer });
await Promise.all([seller.client.close(), buyer.client.close()]);
input.close();
console.log(seller.address);
