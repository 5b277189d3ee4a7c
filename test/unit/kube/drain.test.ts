import { expect, test } from "vitest";
import { KubeError } from "../../../src/kube/client.ts";
import { drain } from "../../../src/kube/drain.ts";
import { recordingHost } from "../ui/support.ts";

const BUDGET = "Cannot evict pod. The disruption budget web needs 2 healthy pods and has 2 currently";
const node = (name, group = "old") => ({ metadata: { name }, spec: {}, group });
const pod = (name, nodeName, metadata = {}, phase = "Running") => ({
  metadata: {
    name,
    uid: name,
    namespace: "apps",
    ownerReferences: [{ kind: "ReplicaSet", controller: true }],
    ...metadata,
  },
  spec: { nodeName },
  status: { phase },
});

/** A cluster in which an evicted pod is listed once more, as terminating, before it goes. */
function fake(nodes, pods, onEvict = (_name) => {}) {
  const calls = [];
  const host = recordingHost();
  const controller = new AbortController();
  const kube = {
    listNodes: async (selector) => nodes.filter(({ group }) => group === selector),
    async list(_path, { fieldSelector }) {
      const here = pods.filter((one) => fieldSelector === `spec.nodeName=${one.spec.nodeName}` && !one.gone);
      for (const one of here.filter(({ evicted }) => evicted)) {
        one.gone = true;
        calls.push(`gone ${one.metadata.name}`);
      }
      return here;
    },
    async send(method, path, body) {
      if (method === "PATCH") {
        const name = path.split("/").at(-1);
        nodes.find((one) => one.metadata.name === name).spec = body.spec;
        return calls.push(`cordon ${name}`);
      }
      onEvict(body.metadata.name);
      const target = pods.find((one) => one.metadata.uid === body.deleteOptions.preconditions.uid);
      target.evicted = true;
      target.metadata.deletionTimestamp = new Date().toISOString();
      return calls.push(`evict ${body.metadata.name}`);
    },
  };
  const run = (options = {}) =>
    drain(kube, ["old"], { host, signal: controller.signal, stage: "drain", pollSeconds: 0, ...options });
  return { calls, host, controller, run };
}

const refuse = (message, status) => {
  throw new KubeError(message, status);
};

test("all nodes are cordoned, then each is emptied before the next is touched", async () => {
  const { calls, run } = fake([node("a"), node("b"), node("c", "new")], [pod("1", "a"), pod("2", "b"), pod("3", "c")]);
  await run();
  expect(calls).toEqual(["cordon a", "cordon b", "evict 1", "gone 1", "evict 2", "gone 2"]);
});

test("pods that go with the node stay, and one without a controller is named", async () => {
  const pods = [
    pod("daemon", "a", { ownerReferences: [{ kind: "DaemonSet", controller: true }] }),
    pod("mirror", "a", { annotations: { "kubernetes.io/config.mirror": "x" } }),
    pod("finished", "a", {}, "Succeeded"),
    pod("stuck", "a", { deletionTimestamp: "2020-01-01T00:00:00Z" }),
    pod("bare", "a", { ownerReferences: undefined }),
  ];
  const { calls, run, host } = fake([node("a")], pods);
  await run();
  expect(calls).toEqual(["cordon a", "evict bare", "gone bare"]);
  expect(host.notes()).toEqual([expect.stringContaining("apps/bare")]);
});

test("a budget, a dropped connection and a server fault are waited out", async () => {
  const refusals = [[BUDGET, 429], [BUDGET, 429], ["reset"], ["etcd leader changed", 500]];
  const { calls, run, host } = fake([node("a")], [pod("1", "a")], () => refusals.length && refuse(...refusals.shift()));
  await run();
  expect(calls.at(-1)).toBe("gone 1");
  expect(host.notes()).toEqual([expect.stringContaining("disruption budget web")]);
});

test("a budget that never yields is named, and the user learns of the cordon", async () => {
  const { run } = fake([node("a")], [pod("1", "a")], () => refuse(BUDGET, 429));
  await expect(run({ timeoutSeconds: 0 })).rejects.toMatchObject({
    code: "drain-blocked",
    hint: expect.stringContaining("stay cordoned"),
    problems: [{ where: "apps/1", message: expect.stringContaining("budget web") }],
  });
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
  expect(cluster.host.notes()).toEqual([expect.stringContaining("stay cordoned")]);
});
