// `npm run demo`: the real commands against an emulated account, which is then discarded.
import { spawn } from "node:child_process";
import { once } from "node:events";
import chalk from "chalk";
import { startRig } from "./index.ts";
import { buildProduct } from "./product.ts";

const STEPS = ["eks-install up --name demo --yes", "kubectl get nodes", "eks-install destroy --name demo --yes"];

const [rig] = await Promise.all([startRig(), buildProduct()]);
console.log(`An emulated AWS account (${rig.account}, ${rig.region}) on this machine. Nothing here reaches AWS.`);
try {
  for (const step of STEPS) {
    console.log(chalk.bold(`\n$ ${step}`));
    const child = spawn(step, { shell: true, env: rig.env, cwd: rig.home, stdio: "inherit" });
    rig.supervise(child);
    const [code] = await once(child, "exit");
    if (code !== 0) throw new Error(`\`${step}\` exited with code ${code}`);
  }
  const left = await rig.inventory();
  console.log(
    `\nAfter ${rig.calls().length} AWS calls, the account holds:\n${left.map((line) => `  ${line}`).join("\n")}`,
  );
  if (left.some((line) => !line.startsWith("s3:bucket "))) throw new Error("Only the state bucket should be left.");
} finally {
  await rig.stop();
}
