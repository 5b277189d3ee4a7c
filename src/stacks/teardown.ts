import { stage } from "../host.ts";
import type { StackName } from "../programs/inputs.ts";
import { TYPE } from "../programs/types.ts";
import { TITLES } from "./apply.ts";
import { allResources, awsResources, controlPlaneOf, saltOf, unprotected, writeCheckpoints } from "./checkpoint.ts";
import { isGroup } from "./departures.ts";
import type { Listeners } from "./engine.ts";
import { showSteps } from "./progress.ts";
import type { Run } from "./run.ts";
import type { Snapshot } from "./snapshot.ts";

/** Only nodes use these, and they are slow to go. */
const WAYS_OUT: string[] = [TYPE.natGateway, TYPE.address, TYPE.endpoint, TYPE.routeTable];

interface Hooks {
  /** Removes what the cluster's controllers made, once they can no longer make it again. */
  sweep(): Promise<void>;
  /** The provider would try a blocked subnet for 20 minutes without saying what it waits for. */
  assertVpcIsFree(): Promise<void>;
}

/** Removes the stacks in reverse order. One that fails to go stops the rest, so its roles stay. */
export async function tearDown(run: Run, { current }: Snapshot, hooks: Hooks): Promise<void> {
  const { store, host, signal } = run;

  async function remove(stack: StackName, part?: { title: string; targets: string[] }, onStep?: Listeners["onStep"]) {
    if (allResources(current[stack]).length === 0) return;
    const id = part?.title ?? stack;
    const show = showSteps(host, id);
    await stage(host, { id, title: part?.title ?? TITLES[stack] }, () =>
      run.engines[stack].run(
        { verb: "destroy", backendUrl: store.backendUrl, salt: saltOf(current[stack]), targets: part?.targets },
        signal,
        {
          onStep(status, step) {
            show(status, step);
            onStep?.(status, step);
          },
        },
      ),
    );
  }

  await writeCheckpoints(store, {
    ...current,
    cluster: unprotected(current.cluster),
    network: unprotected(current.network),
  });

  // The control plane goes after every node, and needs no way out while it does.
  const targets = awsResources(current.network)
    .filter(({ type }) => WAYS_OUT.includes(type))
    .map(({ urn }) => urn);
  let early: Promise<void> | undefined;
  try {
    // On a second try, a leftover may be what kept the rest of the stack, such as a group's security group, from going.
    if (!controlPlaneOf(current) && awsResources(current.cluster).length > 0) await hooks.sweep();
    // Pods cannot stop cleanly once vpc-cni has gone, and a first install records no order between the two.
    const groups = awsResources(current.cluster)
      .filter(isGroup)
      .map(({ urn }) => urn);
    if (groups.length > 0) await remove("cluster", { title: "Nodes", targets: groups });
    await remove("cluster", undefined, (_, { type }) => {
      if (type !== TYPE.cluster || targets.length === 0) return;
      // Whatever fails here is tried again, and reported, with the rest of the network.
      early ??= remove("network", { title: "Routes and gateways", targets }).catch(() => {});
    });
    await hooks.sweep();
  } finally {
    await early;
  }

  await hooks.assertVpcIsFree();
  await remove("network");
  await remove("iam");
}
