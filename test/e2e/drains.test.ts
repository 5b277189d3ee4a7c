import { expect, test } from "vitest";
import { accountOf, failed } from "./support/account.ts";
import { cli, succeed, useRig, writeConfig } from "./support/rig.ts";

// The tests of this file change one cluster, in order.
const rig = await useRig();
const account = accountOf(rig, "live");
const kube = rig.eks.kube("live");
const web = { name: "web", max: 10, labels: { tier: "web" } };
const config = { name: "live", nodeGroups: [web] };
const UP = ["up", "--yes"];
const edit = (group, rest) => writeConfig(rig, { ...config, nodeGroups: [Object.assign(web, group)], ...rest });
const running = async () => (await kube.list("/api/v1/namespaces/default/pods")).filter(({ spec }) => spec.nodeName);
edit();
await succeed(rig, UP);
await rig.eks.deploy("live", { name: "shop", replicas: 4, nodeSelector: { tier: "web" } });

test("what an autoscaler does while the control plane updates is kept", async () => {
  const [{ name: AutoScalingGroupName }] = (await account.group("web")).resources.autoScalingGroups;
  config.logs = { types: ["api", "audit", "authenticator", "scheduler"] };
  edit({ max: 12 });
  const update = rig.faults.hold("eks:UpdateClusterConfig", { times: 1 });
  const run = cli(rig, UP);
  await Promise.race([update.reached, run]);
  await account.scaling.setDesiredCapacity({ AutoScalingGroupName, DesiredCapacity: 5 });
  update.release();
  expect((await run).code, (await run).stderr).toBe(0);
  expect((await account.group("web")).scalingConfig).toEqual({ minSize: 1, desiredSize: 5, maxSize: 12 });
});

test("a smaller group loses only nodes that were drained and taken out of load balancers", async () => {
  edit({ max: 2 });
  const states = [];
  rig.faults.intercept("autoscaling:TerminateInstanceInAutoScalingGroup", async ({ params }, proceed) => {
    const { metadata } = (await account.nodes()).find(({ spec }) => spec.providerID.endsWith(params.InstanceId));
    states.push({
      pods: (await running()).filter(({ spec }) => spec.nodeName === metadata.name).length,
      excluded: metadata.labels["node.kubernetes.io/exclude-from-external-load-balancers"],
    });
    return proceed();
  });
  await succeed(rig, [...UP, "--allow-removals"]);
  expect(states).toEqual(Array(3).fill({ pods: 0, excluded: "true" }));
  expect((await account.group("web")).scalingConfig).toEqual({ minSize: 1, desiredSize: 2, maxSize: 2 });
  expect(await running()).toHaveLength(4);
  expect(JSON.parse((await succeed(rig, ["preview", "--json"])).stdout)).toMatchObject({ changed: false, drift: [] });
});

test("a drain stops when evicted pods have nowhere to run, and reopens the nodes", async () => {
  edit({ instanceTypes: ["m6i.large"], labels: { tier: "wbe" } });
  expect((await failed(rig, "pods-stranded", UP)).stderr).toMatch(/default\/shop.*No node takes it/s);
  const closed = ({ spec, metadata }) => spec.unschedulable || /exclude|draining/.test(Object.keys(metadata.labels));
  expect((await account.nodes()).filter(closed)).toEqual([]);
  expect([(await running()).length, (await account.groups()).length]).toEqual([4, 2]);
});

test("the endpoint closes only after the drain, and opens before the next one", async () => {
  edit({ instanceTypes: ["m6i.large"], labels: { tier: "web" } }, { endpoint: { public: false } });
  await succeed(rig, UP);
  expect(await account.groups()).toMatchObject([{ instanceTypes: ["m6i.large"] }]);
  expect((await account.cluster()).resourcesVpcConfig.endpointPublicAccess).toBe(false);

  edit({ instanceTypes: ["m7i.large"] }, { endpoint: { public: true } });
  await succeed(rig, UP);
  expect(await account.groups()).toMatchObject([{ instanceTypes: ["m7i.large"] }]);
  expect(await running()).toHaveLength(4);
});
