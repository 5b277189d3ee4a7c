import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { accountOf, refused } from "./support/account.ts";
import { succeed, useRig, writeConfig } from "./support/rig.ts";

// Each test plans an edit of one cluster, and only the last one applies any.
const rig = await useRig();
const account = accountOf(rig, "prod");
const web = { name: "web", desired: 3, max: 9 };
const jobs = { name: "jobs", type: "fargate", namespaces: ["batch", "reports"] };
const own = { name: "own", type: "self-managed", desired: 1 };
const reading = { Effect: "Allow", Action: ["s3:GetObject", "s3:ListBucket"], Resource: "*" };
const api = (...Statement) => [{ namespace: "apps", serviceAccount: "api", policy: { Statement } }];
const config = {
  name: "prod",
  tags: { team: "shop" },
  deletionProtection: true,
  endpoint: { allowedCidrs: ["203.0.113.0/24"] },
  logs: { types: ["api", "audit", "authenticator", "scheduler"], retentionDays: 3653 },
  iam: { permissionsBoundary: "arn:aws:iam::aws:policy/PowerUserAccess" },
  network: { nat: "per-zone", zones: 2 },
  nodeGroups: [web, jobs, own],
  podIdentities: api(reading),
};
const UP = ["up", "--yes"];
const edit = (changes) => writeConfig(rig, { ...config, ...changes });
edit();
await succeed(rig, UP);

test("a missing line weakens nothing, and the refusal has the lines to write", async () => {
  const logs = { retentionDays: 3653 };
  edit({ deletionProtection: undefined, endpoint: {}, logs, iam: {}, nodeGroups: [{ name: "web" }, jobs, own] });
  const error = await refused(rig, "weakens", [...UP, "--allow-removals"]);
  for (const line of [
    "deletionProtection: false",
    "endpoint.allowedCidrs: [203.0.113.0/24]",
    "logs.types: [",
    "iam.permissionsBoundary: none",
    "nodeGroups[0].max: 9",
  ]) {
    expect(error).toContain(line);
  }
});

test("capacity, a way out, logs, permissions and lone pods do not go without --allow-removals", async () => {
  const [{ metadata }] = (await account.nodes()).filter((node) => node.metadata.labels["eks-install/group"] === "own");
  await rig.eks.kube("prod").create("/api/v1/namespaces/default/pods", {
    metadata: { name: "debug" },
    spec: { nodeName: metadata.name, containers: [{ name: "debug", image: "debug" }] },
  });
  edit({
    logs: { types: config.logs.types },
    network: { zones: 2 },
    nodeGroups: [
      { name: "web", instanceTypes: ["c6i.large"], max: 2 },
      { ...jobs, namespaces: ["batch"] },
      { name: "own", type: "fargate", namespaces: ["own"] },
    ],
    podIdentities: api({ ...reading, Action: "s3:GetObject" }),
  });
  const error = await refused(rig, "removals", UP);
  for (const loss of [
    "1 of the nodes in node group web",
    "16 GiB of memory of node group web",
    "the nodes of node group own",
    "Fargate for pods in reports",
    "NAT gateway",
    "more than 90 days old",
    "s3:ListBucket",
    "pod default/debug",
  ]) {
    expect(error).toContain(loss);
  }
});

test("a size in the environment is no consent to lose nodes", async () => {
  edit({ nodeGroups: [web, jobs] });
  expect(await refused(rig, "removals", UP, { env: { EKS_INSTALL_NODES: "2" } })).toContain("1 of the nodes");
});

test("a plan shows statements, tags and taints in the config's words, and no text of an add-on's values", async () => {
  const file = edit({
    tags: {},
    nodeGroups: [{ ...web, taints: [{ key: "only", value: "web", effect: "NoExecute" }] }, jobs, own],
    podIdentities: api(reading, { Effect: "Allow", Action: "*", Resource: "*" }),
    addons: [{ name: "coredns", values: { replicaCount: 3, podAnnotations: { token: "hunter2" } } }],
  });
  const summary = join(rig.home, "summary.md");
  const { stdout, stderr } = await succeed(rig, ["preview", "--verbose"], { env: { GITHUB_STEP_SUMMARY: summary } });
  for (const line of [
    file,
    "policy: Allow * on *",
    "tags.team: shop → none",
    "taints: none → only=web:NoExecute",
    "values.replicaCount: none → 3",
    "values.podAnnotations.token: added",
  ]) {
    expect(stdout).toContain(line);
  }
  expect(stdout + stderr + readFileSync(summary, "utf8")).not.toContain("hunter2");
});

test("a weakening that the config states goes ahead", async () => {
  edit({ deletionProtection: false, endpoint: { allowedCidrs: ["0.0.0.0/0"] }, iam: { permissionsBoundary: "none" } });
  expect((await succeed(rig, UP)).stderr).toMatch(/less safe.*opens to 0\.0\.0\.0\/0/s);
  const { deletionProtection, resourcesVpcConfig, roleArn } = await account.cluster();
  const { Role } = await account.iam.getRole({ RoleName: roleArn.split("/").at(-1) });
  expect([deletionProtection, resourcesVpcConfig.publicAccessCidrs]).toEqual([false, ["0.0.0.0/0"]]);
  expect(Role.PermissionsBoundary).toBeUndefined();
});
