import { isDeepStrictEqual } from "node:util";
import type { StateResource } from "../model/resource.ts";
import type { StackName } from "../programs/inputs.ts";
import { STACKS } from "../programs/inputs.ts";
import type { Checkpoint, Checkpoints } from "./checkpoint.ts";
import { allResources, awsResources, holdsSecrets, saltOf } from "./checkpoint.ts";
import { withResources } from "./checkpoint-edits.ts";
import { meanTheSame } from "./drift.ts";

// Starting the AWS plugin is most of a refresh's time and memory, so the stacks are refreshed as one.

const stackOf = ({ urn }: StateResource): string | undefined => urn.split(":")[2];
const referenceTo = ({ urn, id }: StateResource): string => `${urn}::${id}`;
/** The id is left out, since a refresh may change it. */
const identityOf = ({ urn, delete: leaving }: StateResource): string => `${urn} ${Boolean(leaving)}`;

/** Puts the resources of all `members` into `host`. Those whose providers have the same settings then share one. */
export function joinCheckpoints(host: Checkpoint, members: Checkpoint[]): Checkpoint {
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

/** Takes one stack's resources out of a joint checkpoint, with their own providers again and the joint one's salt. */
export function splitCheckpoint(joint: Checkpoint, stack: StackName, before: Checkpoint): Checkpoint {
  const own = new Map(allResources(before).map((resource) => [identityOf(resource), resource]));
  const resources = allResources(joint)
    .filter((resource) => stackOf(resource) === stack)
    .map((resource) => {
      const { provider, inputs } = own.get(identityOf(resource)) ?? resource;
      // A read words the same inputs differently, and an `up` would store the whole state again for each such resource.
      return { ...resource, provider, inputs: meanTheSame(inputs, resource.inputs) ? inputs : resource.inputs };
    });
  return withResources({ ...joint, checkpoint: { ...before.checkpoint, latest: joint.checkpoint.latest } }, resources);
}

/**
 * Groups the stacks that hold something, so that one engine can open each group. A group is opened with the salt of its
 * last stack, so a stack that has secrets under another salt is a group of its own.
 */
export function joinableStacks(checkpoints: Checkpoints): StackName[][] {
  const filled = STACKS.filter((stack) => awsResources(checkpoints[stack]).length > 0);
  const last = checkpoints[filled.at(-1) ?? "cluster"];
  const alone = filled.filter(
    (stack) => saltOf(checkpoints[stack]) !== saltOf(last) && holdsSecrets(checkpoints[stack]),
  );
  return [...alone.map((stack) => [stack]), filled.filter((stack) => !alone.includes(stack))].filter(
    (group) => group.length > 0,
  );
}
