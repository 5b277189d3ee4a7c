import fc from "fast-check";
import { expect, test } from "vitest";
import { GUARDS } from "../../../src/checks/guards.ts";
import { parseConfig } from "../../../src/config/parse.ts";
import { Refusal } from "../../../src/model/errors.ts";
import { roleArnOf } from "../../../src/model/spec-queries.ts";
import { declared, plain } from "../support/declared.ts";
import { ACCOUNT, makeSpec, PRIVATE_SUBNETS, VPC } from "../support/specs.ts";

const role = (name) => `arn:aws:iam::${ACCOUNT}:role/${name}`;
const group = (name) =>
  fc.oneof(
    fc.record(
      {
        name: fc.constant(name),
        type: fc.constantFrom("managed", "self-managed"),
        instanceTypes: fc.constantFrom(
          ["m7i.large"],
          ["m7g.large"],
          ["m7i.large", "m6i.large"],
          ["m6i.large", "m7i.large"],
        ),
        spot: fc.boolean(),
        os: fc.constantFrom("al2023", "bottlerocket"),
        zones: fc.constantFrom(["eu-west-1a"], ["eu-west-1a", "eu-west-1b"]),
        ssm: fc.boolean(),
        labels: fc.constantFrom({ a: "1" }, { a: "2" }),
        nodeRoleArn: fc.constantFrom(role("nodes"), role("other-nodes")),
      },
      { requiredKeys: ["name"] },
    ),
    fc.record({
      name: fc.constant(name),
      type: fc.constant("fargate"),
      namespaces: fc.constantFrom(["kube-system"], ["kube-system", "apps"]),
    }),
  );

const SETTINGS = {
  nodeGroups: fc.subarray(["a", "b", "c"], { minLength: 1 }).chain((names) => fc.tuple(...names.map(group))),
  autoMode: fc.constantFrom(false, false, true),
  encryption: fc.constantFrom(false, true, {
    kmsKeyArn: `arn:aws:kms:eu-west-1:${ACCOUNT}:key/11111111-2222-3333-4444-555555555555`,
  }),
  authenticationMode: fc.constantFrom("API", "API_AND_CONFIG_MAP"),
  iam: fc.constantFrom(
    {},
    { path: "/eks/" },
    { clusterRoleArn: role("cluster") },
    { nodeRoleArn: role("nodes") },
    { oidc: true },
  ),
  network: fc.constantFrom(
    {},
    { nat: "per-zone" },
    { nat: "none" },
    { zones: 2 },
    { zones: ["eu-west-1b", "eu-west-1a", "eu-west-1c"] },
    { cidr: "10.5.0.0/16" },
    { serviceCidr: "192.168.0.0/20" },
    { ipFamily: "ipv6" },
    { vpcId: VPC, privateSubnetIds: PRIVATE_SUBNETS },
    { vpcId: VPC, privateSubnetIds: PRIVATE_SUBNETS.toReversed() },
  ),
  addons: fc.subarray(["aws-ebs-csi-driver", "external-dns"]),
  podIdentities: fc.subarray([{ preset: "karpenter" }, { preset: "cluster-autoscaler" }]),
  tags: fc.constantFrom({}, { team: "a" }),
};
const keys = Object.keys(SETTINGS);
/** The second config is the first with a few settings drawn again, as an edit would be. */
const pairs = fc
  .tuple(fc.record(SETTINGS), fc.record(SETTINGS), fc.subarray(keys, { minLength: 1, maxLength: 3 }))
  .map(([first, other, edited]) => [
    first,
    { ...first, ...Object.fromEntries(edited.map((key) => [key, other[key]])) },
  ]);

const serviceCidrOf = (spec) => spec.serviceCidr ?? "172.20.0.0/16";

/** The Spec, or undefined where the config, the resolver or a guard refuses. */
async function accepted(input, previous) {
  const { config } = parseConfig({ name: "demo", ...input });
  if (!config) return undefined;
  const spec = await makeSpec(input, { previous }).catch((error) =>
    error instanceof Refusal ? undefined : Promise.reject(error),
  );
  const cluster = previous && {
    version: previous.version,
    accessConfig: { authenticationMode: previous.authenticationMode },
    kubernetesNetworkConfig: { serviceIpv4Cidr: serviceCidrOf(previous) },
    encryptionConfig: previous.encryption ? [{ provider: { keyArn: previous.encryption.kmsKeyArn ?? "ours" } }] : [],
    computeConfig: { nodeRoleArn: roleArnOf(previous, previous.autoMode?.role) },
  };
  const situation = { config, spec, previous, live: { cluster, sizes: {}, groups: [] } };
  return spec && GUARDS.every((guard) => [...guard(situation)].length === 0) ? spec : undefined;
}

test("no accepted change replaces the cluster or anything in place, or removes something that is still in use", async () => {
  const seen = { accepted: 0, refused: 0, removing: 0 };
  const property = fc.asyncProperty(pairs, async ([first, second]) => {
    const previous = await accepted(first);
    fc.pre(previous !== undefined);
    const spec = await accepted(second, previous);
    seen[spec ? "accepted" : "refused"]++;
    if (!spec) return;
    const before = await declared(previous, serviceCidrOf(previous));
    const after = await declared(spec, serviceCidrOf(previous));

    for (const [name, { kind, id, inputs }] of before) {
      const now = after.get(name);
      if (now || ["Cluster", "Vpc", "Subnet", "Key"].includes(kind)) expect(now?.id, `${name} stays`).toBe(id);
      if (kind !== "Cluster") continue;
      const [hadKey, hasKey] = await plain([inputs, now.inputs].map((it) => it.encryptionConfig?.provider.keyArn));
      if (hadKey) expect(hasKey).toBe(hadKey);
      const [was, is] = [inputs, now.inputs].map(({ computeConfig }) => computeConfig.nodeRoleArn);
      if (was && is) expect(is).toBe(was);
    }
    const uses = JSON.stringify([...after.values()].map(({ inputs }) => inputs));
    const removed = [...before].filter(([name]) => !after.has(name));
    expect(removed.filter(([, { id }]) => uses.includes(id)).map(([name]) => name)).toEqual([]);
    if (removed.length > 0) seen.removing++;
  });
  await fc.assert(property, { seed: 1, numRuns: 100, endOnFailure: true });
  // The generator must keep reaching all three kinds of pair.
  expect(Math.min(...Object.values(seen)), JSON.stringify(seen)).toBeGreaterThan(10);
});
