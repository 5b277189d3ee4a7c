import { expect, test } from "vitest";
import * as z from "zod";
import { clusterConfig } from "../../../src/config/eksctl/schema.ts";
import { parseFile } from "../../../src/config/file.ts";
import { formOf } from "../../../src/config/shape.ts";
import { makeSpec } from "../support/specs.ts";
import { configOf, POLICY, problemsOf, ROLE } from "./support.ts";

const file = (fields) =>
  JSON.stringify({ kind: "ClusterConfig", metadata: { name: "c", region: "us-west-2" }, ...fields });
const nodes = { managedNodeGroups: [{ name: "a" }] };
const subnets = { private: { a: { id: "subnet-1" }, b: { id: "subnet-2" } } };
const cni = { name: "vpc-cni", useDefaultPodIdentityAssociations: true };

test.each([
  [{ addons: [cni] }, "AmazonEKS_CNI_Policy"],
  [{ addonsConfig: { autoApplyPodIdentityAssociations: true } }, "AmazonEKS_CNI_Policy"],
  [{ addons: [cni], kubernetesNetworkConfig: { ipFamily: "IPv6" } }, "ec2:AssignIpv6Addresses"],
])("%j moves %s from the nodes to vpc-cni's own role", async (fields, permission) => {
  const { addons, iam } = await makeSpec(parseFile(file({ ...nodes, ...fields }), "c.yaml").data);
  const { podIdentities } = addons.find(({ name }) => name === "vpc-cni");
  expect(podIdentities).toEqual([{ serviceAccount: "aws-node", role: "addon-vpc-cni" }]);
  expect(iam.roles.filter((role) => JSON.stringify(role).includes(permission))).toMatchObject([
    { key: "addon-vpc-cni" },
  ]);
});

test("autoApplyPodIdentityAssociations yields to a role that the file gives, and adds no add-on", () => {
  const addonsConfig = { autoApplyPodIdentityAssociations: true };
  const addonsOf = (fields) => configOf(file({ ...nodes, addonsConfig, ...fields })).addons;
  expect(addonsOf({ addons: [{ name: "vpc-cni", attachPolicyARNs: [POLICY] }] })).toMatchObject([
    { policyArns: [POLICY] },
  ]);
  const serviceAccounts = [{ metadata: { name: "aws-node", namespace: "kube-system" }, attachPolicyARNs: [POLICY] }];
  expect(addonsOf({ iam: { serviceAccounts } })).toEqual([]);
  expect(addonsOf({ managedNodeGroups: [], autoModeConfig: { enabled: true } })).toEqual([]);
  expect(addonsOf({ addonsConfig: { ...addonsConfig, disableDefaultAddons: true } })[0].enabled).toBe(false);
});

test("noDuplicateARNs skips a mapping whose ARN is mapped already", () => {
  const iamIdentityMappings = [
    { arn: ROLE, groups: ["viewers"] },
    { arn: ROLE, groups: ["system:masters"], noDuplicateARNs: true },
  ];
  expect(configOf(file({ iamIdentityMappings })).access).toEqual([{ principal: ROLE, groups: ["viewers"] }]);
});

const policyARN = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy";
const accessPolicies = [{ policyARN, accessScope: { type: "cluster", namespaces: ["a"] } }];

test.each([
  [{ addons: [{ ...cni, serviceAccountRoleARN: ROLE }] }, "useDefaultPodIdentityAssociations has no effect"],
  [{ autoModeConfig: { nodePools: ["system"] } }, "autoModeConfig.nodePools has no effect"],
  [{ privateCluster: { additionalEndpointServices: ["logs"] } }, "additionalEndpointServices has no effect"],
  [
    {
      vpc: { id: "vpc-1", subnets },
      privateCluster: { enabled: true, skipEndpointCreation: true, additionalEndpointServices: ["logs"] },
    },
    "additionalEndpointServices has no effect",
  ],
  [{ privateCluster: { enabled: true }, vpc: { nat: { gateway: "HighlyAvailable" } } }, "gateway has no effect"],
  [{ vpc: { id: "vpc-1", subnets, nat: { gateway: "HighlyAvailable" } } }, "gateway has no effect"],
  [{ nodeGroups: [{ name: "a", instancesDistribution: { maxPrice: 0.1 } }] }, "maxPrice has no effect"],
  [{ nodeGroups: [{ name: "a", ssh: { sourceSecurityGroupIds: ["sg-1"] } }] }, "sourceSecurityGroupIds has no effect"],
  [{ capabilities: [{ name: "a", type: "KRO", accessPolicies }] }, "accessScope must be the cluster"],
  [{ iamIdentityMappings: [{ arn: ROLE, groups: ["system:nodes"], username: "me" }] }, "username has no effect"],
  [{ nodeGroups: [{ name: "a", kubeletExtraConfig: { maxPods: "9" } }] }, "kubeletExtraConfig.maxPods must be"],
])("%j is refused: %s", (fields, words) => {
  expect(problemsOf(file(fields))).toEqual([expect.stringContaining(words)]);
});

/** Two values that a field takes, or none for a field that is accepted with only one. */
function twoValues(form) {
  if (form instanceof z.ZodEnum) return form.options.slice(0, 2);
  if (form instanceof z.ZodArray) return twoValues(form.element).map((value) => [value]);
  if (form instanceof z.ZodRecord) return [{ a: "b" }, { a: "c" }];
  const values = form instanceof z.ZodBoolean ? [true, false] : form instanceof z.ZodNumber ? [3, 4] : ["a", "b"];
  return values.filter((value) => form.safeParse(value).success);
}

/** For each field under a schema, the least data that holds it, once with each of two values. */
function variants(schema, path = []) {
  const form = formOf(schema, []);
  const within = (found, wrap) => found.map(([name, pair]) => [name, pair.map(wrap)]);
  if (form instanceof z.ZodArray && form.element instanceof z.ZodObject) {
    return within(variants(form.element, path), (item) => [item]);
  }
  if (!(form instanceof z.ZodObject)) return [[path.join("."), twoValues(form)]];
  const fields = Object.entries(form.shape);
  const required = fields
    .filter(([, field]) => !field.safeParse(undefined).success)
    .map(([key, field]) => [key, variants(field)[0][1][0]]);
  return fields.flatMap(([key, field]) =>
    within(variants(field, [...path, key]), (value) => ({ ...Object.fromEntries(required), [key]: value })),
  );
}

/** The fields whose two values come to the same when the field stands alone, each with the reason. */
const SAME_ALONE = {
  "metadata.annotations": "eksctl ignores them too",
  "addons.useDefaultPodIdentityAssociations": "every add-on but vpc-cni gets its recommended role anyway",
  "addonsConfig.autoApplyPodIdentityAssociations": "it needs nodes",
  "iamIdentityMappings.noDuplicateARNs": "it needs an earlier mapping",
  "karpenter.createServiceAccount": "the chart makes the service account",
};

test("no field of an eksctl file is read and then dropped", () => {
  const outcome = (fields) => {
    const { data, problems, notes } = parseFile(JSON.stringify({ kind: "ClusterConfig", ...fields }), "c.yaml");
    return { isRefused: problems.length > 0, text: JSON.stringify([data, notes]) };
  };
  const dropped = variants(clusterConfig).filter(([, pair]) => {
    const [first, second] = pair.map(outcome);
    return second && !first.isRefused && !second.isRefused && first.text === second.text;
  });
  expect(dropped.map(([name]) => name).sort()).toEqual(Object.keys(SAME_ALONE).sort());
});
