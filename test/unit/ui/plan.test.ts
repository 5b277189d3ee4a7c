import { expect, test } from "vitest";
import { renderDestroy } from "../../../src/ui/destroy.ts";
import { planMarkdown, renderPlan } from "../../../src/ui/plan.ts";

const spec = {
  name: "prod",
  region: "eu-west-1",
  account: "111122223333",
  version: "1.36",
  nodeGroups: [{ name: "general" }],
  network: { kind: "brought", vpcId: "vpc-1" },
  iam: { roles: [{ brought: { arn: "arn:aws:iam::111122223333:role/eks" } }, {}] },
};
const change = (action, subject, area, details = [], movesPods = false) => ({
  action,
  subject,
  area,
  details,
  movesPods,
});
const plan = (changes, drift = []) => ({ spec, isNew: false, changes, drift, notes: [] });

test("what moves pods and what changes IAM stand apart, with removals first", () => {
  const changes = [
    change("create", "add-on efs", "cluster"),
    change("delete", "add-on ebs", "cluster"),
    change("create", "role for efs", "iam"),
    change("replace", "node group general", "cluster", ["instanceTypes"], true),
  ];
  expect(renderPlan(plan(changes, [{ subject: "add-on coredns", deleted: true, properties: [] }]))).toBe(`\
Plan for prod in eu-west-1, account 111122223333
2 to add, 1 to replace, 1 to remove

Changed outside eks-install
  * add-on coredns was deleted

Changes that move pods
  ± replace node group general
      instanceTypes

IAM changes
  + add role for efs

Other changes
  - remove add-on ebs
  + add add-on efs`);
});

test("no changes is one line", () => {
  expect(renderPlan(plan([]))).toBe("No changes to prod in eu-west-1, account 111122223333");
});

test("users' text cannot leave the summary's code block", () => {
  const markdown = planMarkdown(plan([change("update", "tags", "cluster", ["```\n# <img src=x>"])]));
  expect(markdown).toMatch(/\n````diff\n[\s\S]*<img src=x>\n````\n$/);
});

test("a destroy says what goes, what stays, and what becomes of data", () => {
  const volumes = [{ id: "vol-1", sizeGiB: 100, type: "gp3", claim: "db/data", monthlyCost: 8.8, currency: "USD" }];
  const leftovers = [{ kind: "load balancer", id: "k8s-web" }];
  const given = { spec, live: { groups: [] }, resources: 12, leftovers, neighbours: [], volumes };
  const kept = renderDestroy(given);
  expect(kept).toMatch(/kept, with their data.*\n {2}vol-1 {2}100 GiB gp3 {2}\$8\.80 a month {2}db\/data/);
  expect(kept).toContain("- load balancer k8s-web");
  expect(kept).toMatch(/left as they are\n {2}vpc-1 and its subnets\n.*role\/eks/);
  expect(kept).not.toContain("- the VPC");
  expect(renderDestroy({ ...given, deleteVolumes: true })).toMatch(/deleted, with their data\n {2}vol-1/);
  const earlier = [{ ...volumes[0], isFromEarlierCluster: true }];
  const withEarlier = renderDestroy({ ...given, volumes: earlier, deleteVolumes: true });
  expect(withEarlier).toMatch(/kept, with their data.*\n {2}vol-1 .*earlier cluster/);
  expect(withEarlier).not.toContain("deleted, with their data");
});
