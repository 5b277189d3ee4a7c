import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { KARPENTER_DISCOVERY_TAG, ownershipTags, physicalName } from "../model/names.ts";
import { isAws } from "../model/resource.ts";
import { rowOf } from "../resources/index.ts";
import type { StackName, TaggedPlace } from "./inputs.ts";

/** A plain value whose strings may still be on their way from the engine. */
export type Pending<T> = T extends string ? pulumi.Input<T> : { [K in keyof T]: Pending<T[K]> };

type Tags = Record<string, string>;
type Adjustment = (props: pulumi.Inputs) => pulumi.Inputs;

/** What every resource of a stack is declared with. */
export interface Scope {
  provider: aws.Provider;
  /** The user's tags, then `extra`, then ours. */
  tags(extra?: Tags): Tags;
  /** The same with a `Name`, by which a resource that AWS names itself is found again after a crash. */
  named(key: string, extra?: Tags): Tags;
  /** Changes a child of a component, where the component has no argument for it. */
  adjust<Args extends object>(
    child: { type: string; name: string },
    change: (props: Args) => Args,
    options?: pulumi.CustomResourceOptions,
  ): void;
}

export function openScope(stack: StackName, place: TaggedPlace): Scope {
  const adjustments = new Map<string, { change: Adjustment; options?: pulumi.CustomResourceOptions }>();
  pulumi.runtime.registerResourceTransform(({ type, name, props, opts }) => {
    if (stack !== "iam" && type.startsWith("aws:iam/")) {
      throw new Error(`The ${stack} stack declared ${type} ${name}; only the iam stack may declare IAM.`);
    }
    if (isAws({ type }) && !rowOf({ type })) {
      throw new Error(`The ${stack} stack declared ${type} ${name}, which has no row in src/resources.`);
    }
    const found = adjustments.get(`${type} ${name}`);
    return found && { props: found.change(props), opts: { ...opts, ...found.options } };
  });

  const tags = (extra?: Tags): Tags => ({ ...place.tags, ...extra, ...ownershipTags(place) });
  const { [KARPENTER_DISCOVERY_TAG]: _, ...undiscoverable } = place.tags;
  return {
    provider: new aws.Provider("aws", { region: place.region as aws.Region, allowedAccountIds: [place.account] }),
    tags,
    // Karpenter would take a public subnet or an SSH group that had its tag, so only `extra` can give it.
    named: (key, extra) => ({
      ...undiscoverable,
      ...extra,
      ...ownershipTags(place),
      Name: physicalName(place, key, 255),
    }),
    adjust({ type, name }, change, options) {
      adjustments.set(`${type} ${name}`, { change: change as unknown as Adjustment, options });
    },
  };
}
