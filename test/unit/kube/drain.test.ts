import { expect, test } from "vitest";
import { KubeError } from "../../../src/kube/client.ts";
import { drain } from "../../../src/kube/drain.ts";
import { recordingHost } from "../ui/support.ts";

const BUDGET = "Cannot evict pod. The disruption budget web needs 2 healthy pods and has 2 currently";
const node = (name, group = "old") => ({ metadata: { name, labels: {} }, spec: {}, group });
const READY = [{ type: "Ready", status: "True" }];
const pod = (name, nodeName, metadata = {}, phase = "Running") => ({
  metadata: {
    name,
    uid: name,
    namespace: "apps",
    ownerReferences: [{ kind: "ReplicaSet", name: "web", uid: "web", controller: true }],
    ...metadata,
  },
  spec: { nodeName },
  status: { phase, conditions: phase === "Running" ? READY : [] },
});

/** A cluster in which an evicted pod is listed once more, as terminating, before it goes and `replace` is asked for another. */
function fake(nodes, pods, onEvict = (_name) => {}) {
  const calls = [];
  const host = recordingHost();
  const controller = new AbortController();
  const cluster = { calls, host, controller, events: [], replicas: 9, replace: (name) => pod(`${name}'`, "elsewhere") };
  const kube = {
    listNodes: async (selector) =>
      nodes.filter(({ group, metadata }) => group === selector || metadata.labels[selector]),
    async list(path, { fieldSelector } = {}) {
      if (path.endsWith("/events")) return cluster.events;
      if (!fieldSelector) return structuredClone(pods.filter(({ gone }) => !gone));
      const here = pods.filter((one) => fieldSelector === `spec.nodeName=${one.spec.nodeName}` && !one.gone);
      const listed = structuredClone(here);
      for (const one of here.filter(({ evicted }) => evicted)) {
        one.gone = true;
        calls.push(`gone ${one.metadata.name}`);
        pods.push(...[cluster.replace(one.metadata.name) ?? []].flat());
      }
      return listed;
    },
    async send(method, path, body) {
      if (method === "GET") return { spec: { replicas: cluster.replicas } };
      if (method === "PATCH") {
        const { metadata, spec } = nodes.find((one) => one.metadata.name === path.split("/").at(-1));
        Object.assign(metadata.labels, body.metadata.labels);
        Object.assign(spec, body.spec);
        return (
          "unschedulable" in body.spec && calls.push(`${spec.unschedulable ? "cordon" : "reopen"} ${metadata.name}`)
        );
      }
      onEvict(body.metadata.name);
      const target = pods.find((one) => one.metadata.uid === body.deleteOptions.preconditions.uid);
      target.evicted = true;
      target.metadata.deletionTimestamp = new Date().toISOString();
      return calls.push(`evict ${body.metadata.name}`);
    },
  };
  const given = { host, signal: controller.signal, stage: "drain", pollSeconds: 0, mayLose: () => true };
  return Object.assign(cluster, { run: (options = {}) => drain(kube, ["old"], { ...given, ...options }) });
}

const refuse = (message, status) => {
  throw new KubeError(message, status);
};

test("all nodes are cordoned, then each is emptied before the next is touched", async () => {
  const { calls, run } = fake([node("a"), node("b"), node("c", "new")], [pod("1", "a"), pod("2", "b"), pod("3", "c")]);
  await run();
  expect(calls).toEqual(["cordon a", "cordon b", "evict 1", "gone 1", "evict 2", "gone 2"]);
});

test("pods that go with the node stay, and one without a controller goes only with consent", async () => {
  const pods = [
    pod("daemon", "a", { ownerReferences: [{ kind: "DaemonSet", controller: true }] }),
    pod("mirror", "a", { annotations: { "kubernetes.io/config.mirror": "x" } }),
    pod("finished", "a", {}, "Succeeded"),
    pod("stuck", "a", { deletionTimestamp: "2020-01-01T00:00:00Z" }),
    pod("bare", "a", { ownerReferences: undefined }),
  ];
  const { calls, run } = fake([node("a")], pods);
  await expect(run({ mayLose: () => false })).rejects.toMatchObject({ problems: [{ message: "apps/bare" }] });
  await run();
  expect(calls).toEqual(["cordon a", "reopen a", "cordon a", "evict bare", "gone bare"]);
});

test("a budget, a dropped connection and a server fault are waited out", async () => {
  const refusals = [[BUDGET, 429], [BUDGET, 429], ["reset"], ["etcd leader changed", 500]];
  const { calls, run, host } = fake([node("a")], [pod("1", "a")], () => refusals.length && refuse(...refusals.shift()));
  await run();
  expect(calls.at(-1)).toBe("gone 1");
  expect(host.notes()).toEqual([expect.stringContaining("disruption budget web")]);
});

test("a budget that never yields is named, and the node is reopened", async () => {
  const { run, calls } = fake([node("a")], [pod("1", "a")], () => refuse(BUDGET, 429));
  await expect(run({ timeoutSeconds: 0 })).rejects.toMatchObject({
    code: "drain-blocked",
    problems: [{ where: "apps/1", message: expect.stringContaining("budget web") }],
  });
  expect(calls).toEqual(["cordon a", "reopen a"]);
});

test.each([
  ["This pod has more than one PodDisruptionBudget", 500],
  ["forbidden", 403],
])("%s fails at once", async (message, status) => {
  const { run } = fake([node("a")], [pod("1", "a")], () => refuse(message, status));
  await expect(run()).rejects.toMatchObject({ code: "drain-failed", message: expect.stringContaining(message) });
});

test("a node that joins meanwhile is drained too, and a pod that comes back is not chased", async () => {
  const [nodes, pods] = [[node("a")], [pod("1", "a")]];
  const { calls, run } = fake(nodes, pods, () => {
    nodes.push(node("late"));
    pods.push(pod("again", "a"));
  });
  await run();
  expect(calls).toEqual(["cordon a", "evict 1", "gone 1", "cordon late"]);
});

test("Ctrl-C evicts nothing more", async () => {
  const cluster = fake([node("a"), node("b")], [pod("1", "a"), pod("2", "b")], () => cluster.controller.abort());
  await expect(cluster.run()).rejects.toMatchObject({ exitCode: 130 });
  expect(cluster.calls).not.toContain("evict 2");
  expect(cluster.host.notes()).toEqual([expect.stringContaining("open again")]);
});

const fourOnOneNode = () =>
  fake(
    [node("a")],
    ["1", "2", "3", "4"].map((name) => pod(name, "a")),
  );

test.for([
  ["finds no node", (name) => pod(`${name}'`, undefined, {}, "Pending"), /No node takes it/],
  ["does not turn Ready", (name) => pod(`${name}'`, "b", {}, "Pending"), /not Ready on b/],
  ["is never made", () => undefined, /has 3 Ready pods, and had 4/],
])("when the first pod's replacement %s, the other three stay", async ([, replace, why]) => {
  const { run, calls } = Object.assign(fourOnOneNode(), { replace });
  await expect(run({ unscheduledSeconds: 0, startSeconds: 0.05 })).rejects.toMatchObject({
    code: "pods-stranded",
    problems: [{ message: expect.stringMatching(why) }],
  });
  expect(calls).toEqual(["cordon a", "evict 1", "gone 1", "reopen a"]);
});

test("a workload that is scaled down meanwhile is not waited for", async () => {
  const { run, calls } = Object.assign(fourOnOneNode(), { replace: () => undefined, replicas: 0 });
  await run();
  expect(calls.at(-1)).toBe("gone 4");
});

test("a pod for which an autoscaler is starting a node is waited for", async () => {
  const next = pod("next", undefined, {}, "Pending");
  const cluster = fake([node("a")], [pod("1", "a")]);
  Object.assign(cluster, { replace: () => next, events: [{ reason: "TriggeredScaleUp" }] });
  setTimeout(() => Object.assign(next, pod("next", "new")), 200);
  await cluster.run({ unscheduledSeconds: 0 });
  expect(next.spec.nodeName).toBe("new");
});

test("a node that someone else cordoned or took out of load balancers stays so", async () => {
  const labels = { "node.kubernetes.io/exclude-from-external-load-balancers": "" };
  const theirs = { group: "old", metadata: { name: "a", labels }, spec: { unschedulable: true } };
  const before = structuredClone(theirs);
  await expect(fake([theirs], [pod("1", "a")], () => refuse("forbidden", 403)).run()).rejects.toThrow("forbidden");
  expect(theirs).toEqual(before);
});
