// `npm run -s bench -- --peer FOLDER`: times eks-install and Terraform side by side on the rig.
import { cpus, loadavg, totalmem } from "node:os";
import { resolve } from "node:path";
import { InvalidArgumentError, program } from "@commander-js/extra-typings";
import { stringify } from "yaml";
import { buildProduct } from "../test/rig/product.ts";
import { installTerraform, MODULES } from "./peer.ts";
import { chainSeconds, resultsOf, table } from "./results.ts";
import { commandsFor, ROWS, type Row } from "./rows.ts";
import { type Findings, runSession } from "./session.ts";
import type { Size } from "./shapes.ts";
import { installedSizes } from "./size.ts";

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number of 1 or more.");
  return Number(text);
}

function scale(text: string): number {
  if (!/^\d*\.?\d+$/.test(text)) throw new InvalidArgumentError("Give a number, such as 1 for real time.");
  return Number(text);
}

function rowIds(text: string): string[] {
  const ids = text.split(",");
  if (!ids.every((id) => Object.hasOwn(ROWS, id)))
    throw new InvalidArgumentError(`The rows are ${Object.keys(ROWS).join(", ")}.`);
  return ids;
}

const modules = Object.entries(MODULES).map(([name, version]) => `${name} (${version})`);
const options = program
  .name("npm run -s bench --")
  .requiredOption("--peer <folder>", `a folder that holds checkouts of ${modules.join(", ")}`)
  .option("--rows <a,b>", `any of ${Object.keys(ROWS).join(", ")} (default: all but large-create)`, rowIds)
  .option("--runs <n>", "timed runs of each command, after one to warm up", count, 3)
  .option("--cycles <n>", "runs of the rows that create or destroy", count, 1)
  .option("--latency <scale>", "the share of AWS's durations when such a row is chosen", scale, 0.05)
  .option("--json", "print one JSON document, with every sample")
  .parse()
  .opts();

async function main(): Promise<void> {
  // npm moves to the package's folder, and keeps the user's in INIT_CWD.
  const terraform = await installTerraform(resolve(process.env.INIT_CWD ?? "", options.peer));
  await buildProduct();
  const machine = {
    processor: cpus()[0]?.model,
    cores: cpus().length,
    gigabytes: Math.round(totalmem() / 2 ** 30),
    node: process.version,
    loadAtStart: loadavg()[0],
  };

  const chosen = Object.entries(ROWS).filter(([id, row]) => options.rows?.includes(id) ?? !row.slow);
  const rows: Row[] = chosen.map(([, row]) => row);
  const session = async (size: Size): Promise<Findings> => {
    const names = commandsFor(rows, size);
    return names.length > 0 ? runSession(size, names, { ...options, terraform }) : { latency: 0, samples: {} };
  };
  const findings = { small: await session("small"), large: await session("large") };

  const latency = { small: findings.small.latency, large: findings.large.latency };
  const conditions = {
    machine,
    runs: options.runs,
    cycles: options.cycles,
    latency,
    chainSeconds: chainSeconds(latency.small),
    eksPlugin: process.env.RIG_EKS_PLUGIN || process.env.RIG_PLUGINS === "real" ? "real" : "stand-in",
    resources: { small: findings.small.resources, large: findings.large.resources },
    installedMegabytes: await installedSizes(terraform),
    totalSeconds: process.uptime(),
  };
  const results = chosen.flatMap(([id, row]) => resultsOf(id, row, findings));
  const rounded = (_: unknown, value: unknown) => (typeof value === "number" ? Number(value.toFixed(2)) : value);
  console.log(
    options.json
      ? JSON.stringify({ ...conditions, results }, null, 2)
      : `${table(results)}\n\n${stringify(conditions, rounded)}`,
  );
}

await main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
process.exit();
