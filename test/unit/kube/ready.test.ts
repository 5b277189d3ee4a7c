import { expect, test } from "vitest";
import { waitForNodes } from "../../../src/kube/ready.ts";
import { recordingHost } from "../ui/support.ts";

const sized = { min: 1, max: 3, desired: 2 };
const spec = {
  name: "prod",
  region: "eu-west-1",
  creator: "me",
  access: [],
  endpoint: { public: false },
  nodeGroups: [
    { name: "a", id: "a-new", type: "managed", ...sized },
    { name: "b", id: "b-new", type: "self-managed", ...sized },
    { name: "c", id: "c", type: "fargate" },
  ],
};
const node = (labels, status = "True") => ({
  metadata: { labels },
  status: { conditions: [{ type: "Ready", status }] },
});
const managed = (id, status?) => node({ "eks.amazonaws.com/nodegroup": id }, status);
const own = node({ "eks-install/group-id": "b-new" });

const wait = (kube, sizes = {}, timeoutSeconds = 60, signal = new AbortController().signal) =>
  waitForNodes({ reachable: async () => "ok", ...kube }, spec, sizes, {
    host: recordingHost(),
    signal,
    stage: "s",
    timeoutSeconds,
  });

test("only Ready nodes of the current generation count, against the live size within its bounds", async () => {
  const listNodes = async () => [managed("a-new"), managed("a-new", "Unknown"), managed("a-old"), own];
  expect(await wait({ listNodes }, { b: 12 }, 0)).toEqual({
    status: "not-ready",
    groups: [
      { name: "a", ready: 1, wanted: 2 },
      { name: "b", ready: 1, wanted: 3 },
    ],
  });
});

test("nodes that join late are waited for", async () => {
  const replies = [[], [managed("a-new"), own]];
  expect(await wait({ listNodes: async () => replies.shift() }, { a: 1, b: 0 })).toMatchObject({ status: "ready" });
});

test.each(["unreachable", "denied"])("%s, where the config explains it, is reported after one try", async (reach) => {
  const replies = [reach, "ok"];
  expect(await wait({ reachable: async () => replies.shift() })).toMatchObject({ status: reach });
});

test("Ctrl-C ends the wait", async () => {
  await expect(wait({ listNodes: async () => [] }, {}, 60, AbortSignal.abort())).rejects.toMatchObject({
    exitCode: 130,
  });
});
