// biome-ignore lint/suspicious/noExplicitAny: the properties of any provider's resource
export type Properties = Record<string, any>;

/** A resource as Pulumi's state holds it. */
export interface StateResource {
  urn: string;
  type: string;
  custom?: boolean;
  id?: string;
  inputs?: Properties;
  outputs?: Properties;
  parent?: string;
  /** The URN and id of its provider. */
  provider?: string;
  dependencies?: string[];
  propertyDependencies?: Record<string, string[] | null>;
  protect?: boolean;
  /** It has been replaced, and is waiting to be deleted. */
  delete?: boolean;
  /** It has been deleted, and is waiting for its replacement. */
  pendingReplacement?: boolean;
}

/** What the engine does, or will do, to one resource. */
export interface Step extends Pick<StateResource, "urn" | "type" | "inputs"> {
  action: "create" | "update" | "replace" | "delete";
  oldInputs?: Properties;
  /** The top-level properties that differ. */
  diffs: string[];
}

/** The name that a program declared a resource with. */
export const logicalName = (urn: string): string => urn.slice(urn.lastIndexOf("::") + 2);

/** False for Pulumi's own entries: the stack, its providers and the eks components. */
export const isAws = ({ type }: { type: string }): boolean => type.startsWith("aws:");

/** A resource's tags as a map. An Auto Scaling group has them as a list. */
export function tagsIn(properties: Properties | undefined): Record<string, string | undefined> {
  const tags = properties?.tags ?? {};
  return Array.isArray(tags) ? Object.fromEntries(tags.map(({ key, value }) => [key, value])) : tags;
}

/** Whether a value is, or holds, one that a preview cannot know yet. The engine puts this text in its place. */
export const isUnknown = (value: unknown): boolean =>
  JSON.stringify(value ?? null).includes("04da6b54-80e4-46f7-96ec-b56ff0331ba9");
