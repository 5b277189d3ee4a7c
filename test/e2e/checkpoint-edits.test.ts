import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { rowOf, TYPE } from "../../src/resources/index.ts";
import {
  allResources,
  pendingOperations,
  readCheckpoints,
  resourcesOfType,
  writeCheckpoints,
} from "../../src/state/checkpoint.ts";
import {
  withCreatesAdopted,
  withoutForeignResources,
  withoutProtection,
  withoutResources,
  withUncertainCreates,
} from "../../src/state/checkpoint-edits.ts";
import { joinCheckpoints, splitCheckpoint } from "../../src/state/joint-checkpoint.ts";
import { fileStore } from "../../src/state/store/file.ts";
import { FIXTURES } from "./support/fixtures.ts";
import { useRig } from "./support/rig.ts";

const rig = await useRig();
writeFileSync(join(rig.home, "Pulumi.yaml"), "name: eks-install\nruntime: nodejs\n");
const stored = await readCheckpoints(fileStore(join(FIXTURES, "0.2.0", "production")));
const { iam, network, cluster } = stored;

/** What the engine says of a checkpoint's integrity. It checks that whenever it loads a stack's resources. */
async function engineComplaint(stack, checkpoint) {
  const store = fileStore(mkdtempSync(join(rig.home, "state-")));
  await writeCheckpoints(store, { [stack]: checkpoint });
  const env = { PULUMI_BACKEND_URL: store.backendUrl, PULUMI_CONFIG_PASSPHRASE: "" };
  const { code, stderr } = await rig.run(["pulumi", "stack", "graph", "graph.dot", "--stack", stack], { env });
  return code === 0 ? undefined : stderr;
}

const withLatest = ({ checkpoint, ...rest }, changes) => ({
  ...rest,
  checkpoint: { ...checkpoint, latest: { ...checkpoint.latest, ...changes } },
});
const [role] = resourcesOfType(iam, TYPE.role);
const [vpc] = resourcesOfType(network, TYPE.vpc);
const [subnet] = resourcesOfType(network, TYPE.subnet);
const last = allResources(network).at(-1);

test("the engine refuses a reference to a resource that has been dropped", async () => {
  const resources = allResources(iam).filter((resource) => resource !== role);
  expect(await engineComplaint("iam", withLatest(iam, { resources }))).toMatch(/refers to missing resource/);
});

const EDITS = {
  "forgetting a role that turns out to be someone else's": () => {
    const pending = withLatest(iam, { pending_operations: [{ type: "creating", resource: role }] });
    const resources = allResources(iam).map((resource) => (resource === role ? { ...role, outputs: {} } : resource));
    const edited = withoutForeignResources(withLatest(iam, { resources }), pending);
    expect(allResources(edited)).toHaveLength(resources.length - 1);
    return ["iam", edited];
  },
  "forgetting what goes with the control plane": () => [
    "cluster",
    withoutResources(withoutProtection(cluster), (resource) => rowOf(resource)?.destroyed === "with-control-plane"),
  ],
  "adopting a replacement beside the resource that it replaces": () => [
    "network",
    withCreatesAdopted(network, [{ ...vpc, id: "vpc-new" }]),
  ],
  "adopting a resource that depends on a later one and on a missing one": () => [
    "network",
    withCreatesAdopted(network, [{ ...subnet, dependencies: [last.urn, `${vpc.urn}-gone`] }]),
  ],
  "adopting a create whose answer was lost": () => {
    const noted = withUncertainCreates(iam, [{ ...role, urn: `${role.urn}-new` }]);
    return ["iam", withCreatesAdopted(noted, [{ ...pendingOperations(noted)[0].resource, id: "new" }])];
  },
  "joining the stacks": () => ["cluster", joinCheckpoints(cluster, [iam, network, cluster])],
  "splitting them again": () => [
    "network",
    splitCheckpoint(joinCheckpoints(cluster, [iam, network, cluster]), "network", network),
  ],
};

test.for(Object.keys(EDITS))("the engine accepts the state after %s", async (name) => {
  expect(await engineComplaint(...EDITS[name]())).toBeUndefined();
});
