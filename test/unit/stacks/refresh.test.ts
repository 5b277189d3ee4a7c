import { expect, test } from "vitest";
import { TYPE } from "../../../src/resources/index.ts";

import { allResources, SECRET_MARK, saltOf } from "../../../src/state/checkpoint.ts";
import { joinableStacks, joinCheckpoints, splitCheckpoint } from "../../../src/state/joint-checkpoint.ts";

const PROVIDER = "pulumi:providers:aws";
const urnOf = (stack, type, name) => `urn:pulumi:${stack}::eks-install::${type}::${name}`;

function stackWith(stack, resources, settings = { region: "eu-west-1" }) {
  const provider = { urn: urnOf(stack, PROVIDER, "aws"), type: PROVIDER, id: `${stack}-id`, inputs: settings };
  const own = resources.map(({ name, ...rest }) => ({
    urn: urnOf(stack, TYPE.role, name),
    type: TYPE.role,
    id: name,
    provider: `${provider.urn}::${provider.id}`,
    ...rest,
  }));
  const latest = { secrets_providers: { state: { salt: `${stack}-salt` } }, resources: [provider, ...own] };
  return { version: 3, checkpoint: { stack: `organization/eks-install/${stack}`, latest } };
}

const providersIn = (checkpoint) => new Set(allResources(checkpoint).flatMap(({ provider }) => provider ?? []));
const named = (checkpoint, id) => allResources(checkpoint).find((resource) => resource.id === id);

test("stacks share a provider only if its settings are the same", () => {
  const [iam, cluster] = ["iam", "cluster"].map((stack) => stackWith(stack, [{ name: "a" }]));
  const elsewhere = stackWith("network", [{ name: "a" }], { region: "us-east-1" });
  expect(providersIn(joinCheckpoints(cluster, [iam, cluster])).size).toBe(1);
  expect(providersIn(joinCheckpoints(cluster, [iam, elsewhere, cluster])).size).toBe(2);
});

test("each stack comes back whole, with a replaced resource beside its successor", () => {
  const iam = stackWith("iam", [{ name: "a" }]);
  const cluster = stackWith("cluster", [{ name: "a" }, { name: "a", id: "old", delete: true }]);
  const joint = joinCheckpoints(cluster, [iam, cluster]);
  expect(splitCheckpoint(joint, "cluster", cluster)).toEqual(cluster);
  const part = splitCheckpoint(joint, "iam", iam);
  expect(allResources(part)).toEqual(allResources(iam));
  expect([part.checkpoint.stack, saltOf(part)]).toEqual([iam.checkpoint.stack, "cluster-salt"]);
});

test("what a read found is kept, and inputs that it only reworded are not", () => {
  const inputs = { __defaults: [], tags: { team: "a" }, path: "" };
  const iam = stackWith(
    "iam",
    ["same", "changed", "gone"].map((name) => ({ name, inputs })),
  );
  const read = stackWith("iam", [
    { name: "same", inputs: { tags: { team: "a" } }, outputs: { arn: "new" } },
    { name: "changed", inputs: { tags: { team: "b" } } },
  ]);
  const part = splitCheckpoint(read, "iam", iam);
  expect(named(part, "same")).toMatchObject({ inputs, outputs: { arn: "new" } });
  expect(named(part, "changed").inputs).toEqual({ tags: { team: "b" } });
  expect(named(part, "gone")).toBeUndefined();
});

test("a stack with secrets under its own key is read alone, and an empty one not at all", () => {
  const plain = { iam: stackWith("iam", [{ name: "a" }]), network: stackWith("network", []) };
  const cluster = stackWith("cluster", [{ name: "a" }]);
  const secret = stackWith("iam", [{ name: "a", inputs: { value: { [SECRET_MARK]: "x" } } }]);
  expect(joinableStacks({ ...plain, cluster })).toEqual([["iam", "cluster"]]);
  expect(joinableStacks({ ...plain, iam: secret, cluster })).toEqual([["iam"], ["cluster"]]);
  expect(joinableStacks({ ...plain, iam: secret, cluster: stackWith("cluster", []) })).toEqual([["iam"]]);
});
