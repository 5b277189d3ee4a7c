import type { Aws } from "../aws/session.ts";
import type { Effect } from "../model/effects.ts";
import { loses } from "../model/effects.ts";
import { actions } from "../model/policy-documents.ts";
import type { Properties, StateResource, Step } from "../model/resource.ts";
import type { PolicyPlace, Specs, Statement } from "../model/statements.ts";
import { statement } from "../model/statements.ts";
import type { PropertyRule, Revisions } from "./properties.ts";

/** One resource that a step deletes. */
export interface Removal extends Revisions {
  /** Its logical name, and its label. */
  name: string;
  label: string;
  inputs: Properties;
  outputs: Properties;
}

/** All that eks-install knows of one type of resource, apart from how a program declares it. */
export interface ResourceRow {
  /** Pulumi's token for the type. */
  type: `aws:${string}`;
  /** The resource in the user's terms, such as `node group general`, from its logical name and its inputs. */
  label(name: string, inputs: Properties): string;
  /** A plan lists its changes under IAM, whichever stack declares it. */
  grantsAccess: boolean;
  /** How long AWS takes, where that is long enough to show. They are medians of small samples of public logs. */
  typicalSeconds: Partial<Record<Step["action"], number>>;

  /**
   * Finds what a create with these inputs made, when the run was killed before it could record that. It returns the
   * provider's id, with any other output that the provider needs for a read, or undefined if nothing was made.
   */
  find(inputs: Properties, aws: Aws): Found | Promise<Found>;
  /** Whether AWS is still creating, changing or deleting it, and so refuses other changes. */
  isBusy(resource: Existing, aws: Aws): Promise<boolean>;
  /** Takes these tags off it, for `release`. */
  untag(resource: Existing, keys: string[], aws: Aws): Promise<unknown>;
  /** Outputs that move though nobody changed a setting, or that mirror other resources. They are not drift. */
  volatileOutputs: string[];

  /** The cluster cannot outlive it, so a plan that replaces or deletes it is refused. */
  isVital: boolean;
  /** How a change to each property is worded, and what it does. A change to one that is not here counts as a loss. */
  properties: Record<string, PropertyRule>;
  removalEffects(removal: Removal): Effect[];
  /**
   * When `destroy` removes it. EKS deletes no control plane that has anything of the first kind, and removes the second
   * kind itself. The third kind is slow to go and is not needed once the nodes have gone.
   */
  destroyed: "before-control-plane" | "with-control-plane" | "beside-control-plane" | "with-its-stack";

  /** What the provider needs in order to read it, whether or not the cluster has one. */
  readPermissions(place: PolicyPlace): Statement[];
  /** What the provider needs in order to make, change and delete those that any of these Specs has. */
  writePermissions(specs: Specs): Statement[];
}

export type Found = string | ({ id: string } & Properties) | undefined;

export type Existing = Required<Pick<StateResource, "id" | "inputs" | "outputs">>;

// Answers that many rows share.

export const findByName: ResourceRow["find"] = ({ name }) => name;

export const neverBusy: ResourceRow["isBusy"] = async () => false;

/** For a type with a status. Each service has its own spelling of the same four. */
export const busyByStatus =
  (readStatus: (resource: Existing, aws: Aws) => Promise<string | undefined>): ResourceRow["isBusy"] =>
  async (resource, aws) =>
    /^(creating|pending|updating|deleting)$/i.test((await readStatus(resource, aws)) ?? "");

export const hasNoTags: ResourceRow["untag"] = async () => {};

export const harmless: ResourceRow["removalEffects"] = () => [];

export const losesIt: ResourceRow["removalEffects"] = ({ label }) => [loses(label)];

/** For reads that IAM cannot limit to a resource. */
export const unscopedReads = (service: string, names: string): Statement[] =>
  statement("ReadWhatAwsCannotScope", actions(service, names), ["*"]);

/** For the reads of a service that IAM can limit to our own resources. */
export const scopedReads = (service: string, names: string, resources: string[]): Statement[] =>
  statement("ReadSettings", actions(service, names), resources);
