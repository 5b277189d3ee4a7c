import { expect, test, vi } from "vitest";
import { factsOf } from "../../../src/aws/facts.ts";
import { readStatements } from "../../../src/reports/policy/read.ts";
import { suggestedInstanceTypes } from "../../../src/resolve/offers.ts";
import { awsError, fakeAws, json, stubAws } from "../ops/support.ts";
import { ACCOUNT, fakeFacts, makeSpec, problemsOf } from "../support/specs.ts";

const ELIGIBLE = ["c7i-flex.large", "m7i-flex.large", "t3.micro", "t3.small"];
const facts = { freePlanTypes: async () => ELIGIBLE };
const specOf = (group, options = { facts }) => makeSpec({ nodeGroups: [{ name: "a", ...group }] }, options);
const typesOf = async (group, options) => (await specOf(group, options)).nodeGroups[0].instanceTypes;

test.each([{}, { spot: true }, { type: "self-managed" }])(
  "on the free plan, %j gets a type that launches",
  async (group) => {
    expect(await typesOf(group)).toEqual(["m7i-flex.large"]);
  },
);

test("a region without the best type gets the next", async () => {
  const zonesOffering = async (name) => (name === "m7i-flex.large" ? [] : fakeFacts().zonesOffering(name));
  expect(await typesOf({}, { facts: { ...facts, zonesOffering } })).toEqual(["c7i-flex.large"]);
});

test("a type that the plan does not launch is refused, named or selected", async () => {
  expect(await problemsOf(specOf({ instanceTypes: ["t3.medium"] }))).toMatch(
    /free plan, which does not launch t3.medium.*m7i-flex.large.*paid plan/,
  );
  expect(await problemsOf(specOf({ instanceSelector: { vcpus: 2 } }))).toContain("free plan");
  expect(await typesOf({ instanceTypes: ["c7i-flex.large"] })).toEqual(["c7i-flex.large"]);
});

test("a cluster keeps its type when the account's plan changes, and the plan is not read again", async () => {
  const previous = await specOf({});
  const freePlanTypes = vi.fn(async () => undefined);
  expect(await specOf({}, { previous, facts: { freePlanTypes } })).toEqual(previous);
  expect(freePlanTypes).not.toHaveBeenCalled();
});

test.each([
  ["FREE", ["t3.small"]],
  ["PAID", undefined],
])("the plan %s limits the types to %j", async (accountPlanType, expected) => {
  const aws = stubAws({
    GetAccountPlanState: () => ({ accountPlanType }),
    DescribeInstanceTypes: () => ({ InstanceTypes: [{ InstanceType: "t3.small" }] }),
  });
  expect(await factsOf(aws).freePlanTypes()).toEqual(expected);
});

test.each([
  ["denied", () => awsError(400, "AccessDeniedException")],
  ["unknown to AWS", () => awsError(400, "ResourceNotFoundException")],
  ["out of reach", () => Promise.reject(new Error("getaddrinfo ENOTFOUND"))],
  ["never answered", ({ abortSignal }) => new Promise((_, reject) => abortSignal.addEventListener("abort", reject))],
])("a plan that is %s limits nothing", async (_, answer) => {
  const aws = fakeAws(answer);
  expect(await factsOf(aws).freePlanTypes()).toBeUndefined();
  expect(aws.requests).toMatchObject([{ hostname: "freetier.us-east-1.api.aws" }]);
});

test.each([
  ["eu-west-1", true],
  ["us-gov-west-1", false],
  ["cn-north-1", false],
])("in %s the plan is read, and the policy allows that: %s", async (region, isRead) => {
  const aws = fakeAws(() => json({ accountPlanType: "PAID" }), region);
  await factsOf(aws).freePlanTypes();
  const policy = readStatements({ partition: aws.partition, region, account: ACCOUNT, name: "a", state: "file://s" });
  expect(aws.requests.length > 0).toBe(isRead);
  expect(JSON.stringify(policy).includes("freetier:GetAccountPlanState")).toBe(isRead);
});

test("the wizard suggests only types that the free plan launches", async () => {
  const aws = stubAws({
    GetAccountPlanState: () => ({ accountPlanType: "FREE" }),
    DescribeInstanceTypes: ({ InstanceTypes = ELIGIBLE }) => ({
      InstanceTypes: InstanceTypes.map((InstanceType) => ({ InstanceType })),
    }),
  });
  const names = (await suggestedInstanceTypes(aws)).map(({ name }) => name);
  expect(names).toEqual(["m7i-flex.large", "c7i-flex.large", "t3.small"]);
});
