import { expect, test } from "vitest";
import { parseFile } from "../../../src/config/file.ts";
import { statedSettings } from "../../../src/config/stated.ts";
import { harmsOf } from "../../../src/operations/harms.ts";
import { chooseSurplus } from "../../../src/operations/resize.ts";
import { effectsOf } from "../../../src/reports/effects.ts";
import { TYPE } from "../../../src/resources/index.ts";

const checkpoint = (...resources) => ({ checkpoint: { latest: { resources } } });
const step = (action, type, oldInputs = {}, inputs = {}, name = "x") => ({
  action,
  type,
  urn: `u::${name}`,
  oldInputs,
  inputs,
  diffs: Object.keys({ ...oldInputs, ...inputs }),
});

function harms(steps, consent = {}) {
  const current = {
    iam: checkpoint(),
    network: checkpoint(),
    cluster: checkpoint({ urn: "u::c", type: TYPE.cluster }),
  };
  const snapshot = { current, drift: { iam: [], network: [], cluster: [] } };
  const spec = { endpoint: {}, nodeGroups: [] };
  return harmsOf(effectsOf({ spec, snapshot, steps: { iam: [], network: [], cluster: steps } }), consent);
}

test("a change to a property that the table does not know is a loss, and the provider's bookkeeping is none", () => {
  const edit = step("update", TYPE.subnet, { enableDns64: true }, { enableDns64: false });
  expect(harms([{ ...edit, diffs: ["enableDns64", "modifiedAt"] }]).removals).toEqual([
    "the present enable dns64 of subnet x",
  ]);
});

test.for([
  [undefined, ["a"], 1],
  [["a", "b"], ["a"], 1],
  [["a"], ["a", "b"], 0],
  [["a"], undefined, 0],
])("access that goes from namespaces %j to %j is %i removals", ([before, after, count]) => {
  const scope = (namespaces) => ({ accessScope: { type: namespaces ? "namespace" : "cluster", namespaces } });
  expect(harms([step("replace", TYPE.accessPolicy, scope(before), scope(after))]).removals).toHaveLength(count);
});

test("lost groups, identity providers and listed entries count, and a node role's entry does not", () => {
  const entry = (action, name, revision, had) => ({
    ...step(
      action,
      TYPE.accessEntry,
      had,
      { principalArn: `:${name}`, tags: { "eks-install:revision": revision } },
      name,
    ),
    diffs: ["tags"],
  });
  const { removals } = harms([
    entry("delete", "listed", "unnamed ungrouped"),
    entry("delete", "nodes", "AROA123"),
    entry("replace", "dev", "unnamed ungrouped", { kubernetesGroups: ["dev"] }),
    step("delete", TYPE.identityProvider),
  ]);
  expect(removals).toEqual(["access for listed", "part of access for dev", "identity provider"]);
});

const allow = (Action, more) => ({ Effect: "Allow", Action, Resource: "*", ...more });

test.for([
  ["adds an action", [allow(["s3:GetObject", "s3:PutObject"])], 0],
  ["widens it", [allow("S3:Get*")], 0],
  ["narrows its resources", [allow("s3:GetObject", { Resource: "arn:aws:s3:::a/*" })], 1],
  ["adds a condition", [allow("s3:GetObject", { Condition: { Bool: { a: "true" } } })], 1],
  ["adds a denial", [allow("s3:GetObject"), { ...allow("s3:*"), Effect: "Deny" }], 1],
])("an edit of a policy that %s", ([, Statement, count]) => {
  const [before, after] = [[allow("s3:GetObject")], Statement].map((it) => ({
    policy: JSON.stringify({ Statement: it }),
  }));
  expect(harms([step("update", TYPE.rolePolicy, before, after)]).removals).toHaveLength(count);
});

const endpoint = (publicAccessCidrs) => ({
  vpcConfig: { endpointPublicAccess: Boolean(publicAccessCidrs), publicAccessCidrs },
});

test.for([
  [["10.0.0.0/8"], ["10.1.0.0/16"], 0],
  [["10.0.0.0/8"], undefined, 0],
  [["10.1.0.0/16"], ["10.0.0.0/8"], 1],
  [["0.0.0.0/0"], ["0.0.0.0/0", "::/0"], 1],
  [undefined, ["0.0.0.0/0"], 1],
])("an endpoint that goes from %j to %j is %i weakenings", ([before, after, count]) => {
  expect(harms([step("update", TYPE.cluster, endpoint(before), endpoint(after))]).weakenings).toHaveLength(count);
});

const EKSCTL = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: a}\n";

test.for([
  ["name: a", "endpoint.public: true"],
  ["name: a\nendpoint: {public: true}", undefined],
  [EKSCTL, "vpc.clusterEndpoints.publicAccess: true"],
  [`${EKSCTL}vpc: {clusterEndpoints: {publicAccess: true}}`, undefined],
])("to open a private endpoint, the file %j lacks the line %s", ([text, line]) => {
  const stated = statedSettings({ content: parseFile(text, "file") }, {});
  const [{ missingLine }] = harms([step("update", TYPE.cluster, endpoint(), endpoint(["0.0.0.0/0"]))], {
    stated,
  }).weakenings;
  expect(missingLine?.split("set ").at(-1).slice(0, -1)).toBe(line);
});

test("a smaller group loses what never joined, then evens its zones, and keeps what is protected", () => {
  const instances = ["a1", "a2", "a3", "b1", "c1"].map((id) => ({ id, zone: id[0], isProtected: id === "a1" }));
  const status = { conditions: [{ type: "Ready", status: "True" }] };
  const nodes = instances.slice(0, 4).map(({ id }) => ({ spec: { providerID: `aws:///zone/${id}` }, status }));
  expect(chooseSurplus(instances, nodes, 1).map(({ instanceId }) => instanceId)).toEqual(["c1", "a2", "a3", "b1"]);
});
