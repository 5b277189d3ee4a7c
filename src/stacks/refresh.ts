import { isDeepStrictEqual } from "node:util";
import { STACKS, type StackName } from "../programs/inputs.ts";
import {
  allResources,
  awsResources,
  type Checkpoint,
  type Checkpoints,
  holdsSecrets,
  readCheckpoint,
  type StateResource,
  saltOf,
  withResources,
  writeCheckpoints,
} from "../state/checkpoint.ts";
import { meanTheSame } from "../state/drift.ts";
import { type Run, together } from "./run.ts";

// Starting the AWS plugin is most of a refresh's time and memory, so the stacks are read as one.

const stackOf = ({ urn }: StateResource): string | undefined => urn.split(":")[2];
const referenceTo = ({ urn, id }: StateResource): string => `${urn}::${id}`;
/** Not by id, which a refresh may change. */
const identityOf = ({ urn, delete: leaving }: StateResource): string => `${urn} ${Boolean(leaving)}`;

/** One checkpoint with the resources of all, in which providers with the same settings are one. */
export function join(host: Checkpoint, members: Checkpoint[]): Checkpoint {
  const all = members.flatMap(allResources);
  const providers = all.filter(({ type }) => type.startsWith("pulumi:providers:"));
  const firstLike = ({ type, inputs }: StateResource) =>
    providers.find((other) => other.type === type && isDeepStrictEqual(other.inputs, inputs)) as StateResource;
  const shared = new Map(providers.map((provider) => [referenceTo(provider), referenceTo(firstLike(provider))]));
  const resources = all.map((resource) => ({
    ...resource,
    provider: shared.get(resource.provider ?? "") ?? resource.provider,
  }));
  return withResources(host, resources);
}

/** One stack's part of a joint checkpoint, with its own providers again. It takes the key that the joint one has. */
export function partOf(joint: Checkpoint, stack: StackName, before: Checkpoint): Checkpoint {
  const own = new Map(allResources(before).map((resource) => [identityOf(resource), resource]));
  const resources = allResources(joint)
    .filter((resource) => stackOf(resource) === stack)
    .map((resource) => {
      const { provider, inputs } = own.get(identityOf(resource)) ?? resource;
      // A read words the same inputs differently, and an `up` would store the whole state again for each such resource.
      return { ...resource, provider, inputs: meanTheSame(inputs, resource.inputs) ? inputs : resource.inputs };
    });
  return { ...joint, checkpoint: { ...before.checkpoint, latest: { ...joint.checkpoint.latest, resources } } };
}

/** The stacks that hold something, in groups that one engine can open. Each group's last stack lends its key. */
export function groupsOf(checkpoints: Checkpoints): StackName[][] {
  const filled = STACKS.filter((stack) => awsResources(checkpoints[stack]).length > 0);
  const last = checkpoints[filled.at(-1) ?? "cluster"];
  const alone = filled.filter(
    (stack) => saltOf(checkpoints[stack]) !== saltOf(last) && holdsSecrets(checkpoints[stack]),
  );
  return [...alone.map((stack) => [stack]), filled.filter((stack) => !alone.includes(stack))].filter(
    (group) => group.length > 0,
  );
}

/** Reads every resource from AWS. It works in the run's scratch store, and leaves nothing of use there. */
export async function refresh(run: Run, before: Checkpoints): Promise<Checkpoints> {
  async function refreshGroup({ engines, scratch, signal }: Run, group: StackName[]) {
    const host = group.at(-1) as StackName;
    const members = group.map((stack) => before[stack]);
    await writeCheckpoints(scratch, { [host]: join(before[host], members) });
    await engines[host].run({ verb: "refresh", backendUrl: scratch.backendUrl, salt: saltOf(before[host]) }, signal);
    const joint = await readCheckpoint(scratch, host);
    return group.map((stack) => [stack, partOf(joint, stack, before[stack])]);
  }
  const parts = await together(run, (shared) => groupsOf(before).map((group) => refreshGroup(shared, group)));
  return { ...before, ...Object.fromEntries(parts.flat()) };
}
