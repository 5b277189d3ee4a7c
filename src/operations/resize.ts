import { fewAtOnce } from "../aws/few-at-once.ts";
import type { GroupInstance } from "../aws/group-sizes.ts";
import { readGroupSize, removeInstance, setGroupSize } from "../aws/group-sizes.ts";
import { readLive } from "../aws/live.ts";
import type { Kube, KubeNode } from "../kube/client.ts";
import { isReady } from "../kube/client.ts";
import { Failure } from "../model/errors.ts";
import { stage } from "../model/host.ts";
import { logicalName } from "../model/resource.ts";
import type { GroupSize, InstanceGroupSpec } from "../model/spec.ts";
import { instanceGroups, sizeOf } from "../model/spec-queries.ts";
import { readCheckpoint, writeCheckpoints } from "../state/checkpoint.ts";
import { storedGroupSize, withGroupSizes } from "../state/group-sizes.ts";
import type { Plan } from "./plan-types.ts";

const SIZE_PROPERTIES = ["scalingConfig", "minSize", "maxSize", "desiredCapacity"];

/** The groups that stay and whose size or bounds change. */
const resizedGroups = ({ spec, diff }: Plan): InstanceGroupSpec[] =>
  instanceGroups(spec).filter(({ id }) =>
    diff.steps.cluster.some(
      (step) =>
        step.action === "update" &&
        logicalName(step.urn) === id &&
        step.diffs.some((key) => SIZE_PROPERTIES.includes(key)),
    ),
  );

/** Those of them that the plan takes nodes from. */
export const shrinkingGroups = (plan: Plan): InstanceGroupSpec[] =>
  resizedGroups(plan).filter((group) => {
    const stored = storedGroupSize(plan.diff.snapshot.current.cluster, group.id);
    return sizeOf(group, plan.diff.sizes) < (stored?.desired ?? 0);
  });

const wantedSize = ({ resizing }: Plan, group: InstanceGroupSpec, live: number): number =>
  sizeOf(group, resizing.includes(group.name) ? {} : { [group.name]: live });

const readSize = ({ target: { aws, name } }: Plan, group: InstanceGroupSpec) =>
  readGroupSize({ aws, clusterName: name, group });

/** Resizes groups side by side, and stores their sizes, so that the engine finds nothing to do about them. */
async function resizeEach(
  plan: Plan,
  groups: InstanceGroupSpec[],
  nextOf: (group: InstanceGroupSpec, now: Awaited<ReturnType<typeof readSize>>) => GroupSize,
): Promise<void> {
  if (groups.length === 0) return;
  const { aws, name, host, store, signal } = plan.target;
  await stage(host, { id: "sizes", title: "Setting sizes" }, async () => {
    const sizes = await fewAtOnce(groups, async (group) => {
      const now = await readSize(plan, group);
      const next = nextOf(group, now);
      const isDifferent = next.min !== now.min || next.max !== now.max || next.desired !== now.desired;
      if (isDifferent) await setGroupSize({ aws, clusterName: name, group }, next, signal);
      return [group.id, next] as const;
    });
    await writeCheckpoints(store, { cluster: withGroupSizes(await readCheckpoint(store, "cluster"), new Map(sizes)) });
  });
}

/** Gives groups their new bounds and any nodes that they gain. A group that is to shrink keeps its nodes for now. */
export function growGroups(plan: Plan): Promise<void> {
  const shrinking = shrinkingGroups(plan);
  return resizeEach(plan, resizedGroups(plan), (group, now) => {
    const wanted = wantedSize(plan, group, now.desired);
    if (wanted < now.desired && !shrinking.includes(group)) {
      throw new Failure(
        "plan-changed",
        `Node group ${group.name} has grown to ${now.desired} nodes since the plan was made.`,
        {
          hint: "Nothing was removed. Run the same command again to see the new plan.",
        },
      );
    }
    return { min: group.min, max: Math.max(group.max, now.desired), desired: Math.max(wanted, now.desired) };
  });
}

/** An autoscaler may have grown an old group while its replacement was being made. */
export async function growReplacements(plan: Plan): Promise<void> {
  const { sizes, groups } = await readLive(plan.target.aws, plan.target.name);
  const wanted = (group: InstanceGroupSpec): number => wantedSize(plan, group, sizeOf(group, sizes));
  const behind = instanceGroups(plan.spec).filter((group) =>
    groups.some(({ awsName, desired = 0 }) => awsName === group.physicalName && desired < wanted(group)),
  );
  await resizeEach(plan, behind, (group, { min, max, desired }) => ({
    min,
    max,
    desired: Math.max(desired, wanted(group)),
  }));
}

/** An instance that a smaller group is to lose. It has no node if it never joined. */
export interface Surplus {
  instanceId: string;
  node?: KubeNode;
}

/** Instances without a Ready node go first, and protected ones last. Otherwise the zones are kept even. */
export function chooseSurplus(instances: GroupInstance[], nodes: KubeNode[], size: number): Surplus[] {
  const nodeOf = ({ id }: GroupInstance) => nodes.find(({ spec }) => spec?.providerID?.endsWith(`/${id}`));
  const left = instances.map((instance) => ({ ...instance, node: nodeOf(instance) }));
  const worth = ({ zone, node, isProtected }: (typeof left)[number]): number =>
    (Number(isProtected) * 2 + Number(node !== undefined && isReady(node))) * (instances.length + 1) -
    left.filter((other) => other.zone === zone).length;
  const surplus: Surplus[] = [];
  while (left.length > size) {
    const worths = left.map(worth);
    const [least] = left.splice(worths.indexOf(Math.min(...worths)), 1);
    surplus.push({ instanceId: least?.id ?? "", node: least?.node });
  }
  return surplus;
}

export async function findSurplus(plan: Plan, kube: Kube): Promise<Surplus[]> {
  const nodes = await kube.listNodes();
  const found = await fewAtOnce(shrinkingGroups(plan), async (group) => {
    const { instances, desired } = await readSize(plan, group);
    return chooseSurplus(instances, nodes, wantedSize(plan, group, desired));
  });
  return found.flat();
}

/** Removes the instances that have been drained, and gives their groups their final bounds. Without a drain, AWS picks. */
export async function shrinkGroups(plan: Plan, drained: Surplus[]): Promise<void> {
  await fewAtOnce(drained, ({ instanceId }) => removeInstance(plan.target.aws, instanceId));
  await resizeEach(plan, shrinkingGroups(plan), (group, { desired, instances }) => {
    const wanted = wantedSize(plan, group, desired);
    // Nodes that an autoscaler added during the drain hold the evicted pods.
    const kept = plan.options.skipDrain ? wanted : Math.max(wanted, Math.min(desired, instances.length));
    return { min: group.min, max: Math.max(group.max, kept), desired: kept };
  });
}
