import fc from "fast-check";
import { expect, test } from "vitest";
import { groupSizes, requestedSizes } from "../../../src/config/sizes.ts";
import { buildConfig, checkFlag } from "../../../src/config/source.ts";
import { configOf, problemsIn, problemsOf, ROLE } from "./support.ts";

const build = (flags, recorded?) => buildConfig({ name: "a", notes: [] }, flags, recorded);

test("each compute type has its default", () => {
  expect(build({}).nodeGroups).toMatchObject([{ name: "default", type: "managed" }]);
  expect(build({ nodegroupType: "self-managed" }).nodeGroups).toMatchObject([{ type: "self-managed" }]);
  expect(build({ nodegroupType: "fargate" }).nodeGroups).toMatchObject([{ namespaces: ["*"] }]);
  expect(build({ nodegroupType: "auto" })).toMatchObject({ autoMode: true, nodeGroups: [] });
});

test.each(["managed", "self-managed", "fargate", "auto"])("%s can be restated, or changed to any other", (from) => {
  const flags = { nodegroupType: from, addons: "a,b", admin: [ROLE] };
  const recorded = build(from.endsWith("managed") ? { ...flags, nodes: "3" } : flags);
  expect(build({}, recorded)).toEqual(recorded);
  expect(build(flags, recorded)).toEqual(recorded);
  for (const to of ["managed", "self-managed", "fargate", "auto"]) {
    const { autoMode, nodeGroups } = build({ nodegroupType: to }, recorded);
    expect(autoMode ? ["auto", ...nodeGroups] : nodeGroups.map(({ type }) => type)).toEqual([to]);
  }
});

test("flags lie over a file, and lists add to it", () => {
  const file = { addons: [{ name: "coredns", values: { replicaCount: 3 } }], nodeGroups: [{ name: "web", max: 9 }] };
  expect(
    configOf(file, { region: "eu-west-1", nodes: "7", instanceType: "m5.large, m6i.large", addons: "coredns,x" }),
  ).toMatchObject({
    region: "eu-west-1",
    nodeGroups: [{ name: "web", max: 9, desired: 7, instanceTypes: ["m5.large", "m6i.large"] }],
    addons: [{ name: "coredns", values: { replicaCount: 3 } }, { name: "x" }],
  });
});

test("a file replaces the record", () => {
  const content = { name: "f", data: { name: "a" }, problems: [], notes: [], locate: (finding) => finding };
  expect(buildConfig({ content, notes: [] }, {}, build({ addons: "x" })).addons).toEqual([]);
});

test("a node flag must mean one group", () => {
  const nodeGroups = [{ name: "a" }, { name: "b" }];
  expect(problemsOf({ nodeGroups }, { nodes: "3" })).toEqual([expect.stringContaining("any of the groups a, b")]);
  expect(problemsOf({ nodeGroups }, { nodegroupType: "fargate" })).toEqual([expect.stringContaining("several")]);
  expect(problemsOf({ autoMode: true }, { spot: true })).toEqual([expect.stringContaining("--spot needs a managed")]);
  const beside = [{ name: "f", type: "fargate" }, { name: "b" }];
  expect(configOf({ nodeGroups: beside }, { nodes: "3" }).nodeGroups[1]).toMatchObject({ desired: 3 });
});

test("faults are reported under their flags, all at once", () => {
  expect(problemsIn(() => build({ nodes: "many", region: "Oregon", admin: ["me"] }))).toEqual([
    expect.stringMatching(/^--admin --admin must be the ARN/),
    expect.stringMatching(/^--nodes --nodes must be a whole number, not "many"/),
    expect.stringMatching(/^--region --region must be an AWS region/),
  ]);
  expect(checkFlag("name", "my cluster")).toMatch(/^It must be up to 100 letters.*Did you mean my-cluster\?$/);
  expect(checkFlag("vpcId", "vpc-0123456789abcdef0")).toBeUndefined();
});

test("only a new desired size asks for a resize", () => {
  const recorded = build({ nodes: "2" });
  expect(requestedSizes(build({ nodes: "10" }, recorded), recorded)).toEqual({ default: 10 });
  expect(requestedSizes(build({ nodes: "2" }, recorded), recorded)).toEqual({});
  expect(requestedSizes(build({ nodesMin: "5" }, recorded), recorded)).toEqual({});
});

test("sizes keep what was given and stay in order", () => {
  expect(groupSizes({})).toEqual({ min: 1, max: 4, desired: 2 });
  const sorted = fc.array(fc.nat(20), { minLength: 3, maxLength: 3 }).map((sizes) => sizes.sort((a, b) => a - b));
  fc.assert(
    fc.property(sorted, fc.subarray(["min", "desired", "max"]), ([min, desired, max], keys) => {
      const given = Object.fromEntries(Object.entries({ min, desired, max }).filter(([key]) => keys.includes(key)));
      const sizes = groupSizes(given);
      expect(sizes).toMatchObject(given);
      expect(sizes.min <= sizes.desired && sizes.desired <= sizes.max).toBe(true);
    }),
    { seed: 3 },
  );
});
