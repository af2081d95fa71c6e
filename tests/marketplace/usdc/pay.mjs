// Answers the x402 challenge on standard input with the stock client, as the key in PAYER_KEY.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(`${process.env.JS_TOOLS}/`);
const { x402Client } = require("@x402/core/client");
const { AuthCaptureEvmScheme } = require("@x402/evm/auth-capture/client");
const { privateKeyToAccount } = require("viem/accounts");

const client = x402Client.fromConfig({
  schemes: [
    {
      network: "eip155:*",
      client: new AuthCaptureEvmScheme(privateKeyToAccount(process.env.PAYER_KEY)),
    },
  ],
  spendControls: false,
});
console.log(JSON.stringify(await client.createPaymentPayload(JSON.parse(readFileSync(0)))));
