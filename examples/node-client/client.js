// Values a bicycle and haggles for it, with nothing of Haggler's but its proto files.
// node client.js [VALUATION_ADDRESS] [AGENT_ADDRESS]

import path from "node:path";
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import loader from "@grpc/proto-loader";

const [valuationAddress = "localhost:50051", agentAddress = "localhost:50052"] = process.argv.slice(2);

const protos = loader.loadSync(["haggler/v1/valuation.proto", "haggler/v1/negotiation.proto"], {
  includeDirs: [path.join(import.meta.dirname, "../../proto")],
  longs: Number,
  enums: String,
  defaults: true,
});
const { ValuationService, NegotiationService } = grpc.loadPackageDefinition(protos).haggler.v1;

const metadata = new grpc.Metadata();
if (process.env.HAGGLER_TOKEN) metadata.set("authorization", `Bearer ${process.env.HAGGLER_TOKEN}`);

function connect(Service, address) {
  const client = new Service(address, grpc.credentials.createInsecure()); // to another machine: createSsl()
  return (method, request) => promisify(client[method]).call(client, request, metadata, { deadline: Date.now() + 30_000 });
}

// Money is whole minor units. An empty currency means the market's own, in hundredths.
const amount = (whole) => ({ minorUnits: whole * 100 });

function shown({ minorUnits, currency }) {
  const format = new Intl.NumberFormat("en-US", currency ? { style: "currency", currency } : {});
  return format.format(minorUnits / 10 ** (currency ? format.resolvedOptions().maximumFractionDigits : 2));
}

async function main() {
  const valuer = connect(ValuationService, valuationAddress);
  const agent = connect(NegotiationService, agentAddress);
  const item = { title: "Trek FX 3, 2019", description: "Size 54cm. One scratch.", price: amount(450) };

  const { valuation } = await valuer("Value", { item });
  console.log(`Market value: ${shown(valuation.marketValue)}, from ${shown(valuation.low)} to ${shown(valuation.high)}`);
  for (const { title, price } of valuation.comparables.slice(0, 3)) console.log(`  ${shown(price)}  ${title}`);

  const { session } = await agent("StartSession", { mandate: { item, role: "ROLE_SELLER", limit: amount(380) } });
  for (const text of ["Would you take 300?", "How about 350?", "OK, deal."]) {
    const { reply } = await agent("Send", { sessionId: session.id, message: { text } });
    console.log(`Buyer:  ${text}\nSeller: ${reply.text}`);
    if (reply.status === "STATUS_DEAL") console.log(`Deal at ${shown(reply.price)}`);
    if (reply.status !== "STATUS_OPEN") break;
  }
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
