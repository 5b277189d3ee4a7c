import * as z from "zod";
import type { Config } from "../model/config.ts";
import type { Spec } from "../model/spec.ts";
import type { StackName } from "../programs/inputs.ts";
import { STACKS } from "../programs/inputs.ts";

// The schemas say what a record must have for the product to open it. They do not repeat the config's rules, since a
// later release may tighten those, and must still open what was stored.

const text = z.string();
const listOf = (shape: z.ZodRawShape) => z.array(z.object(shape));

const config = z.object({ name: text, nodeGroups: listOf({ name: text, type: text }) });

const specWith = (group: z.ZodRawShape) =>
  z.object({
    name: text,
    region: text,
    account: text,
    partition: text,
    version: text,
    state: text,
    tags: z.record(text, text),
    logs: z.object({ types: z.array(text) }),
    endpoint: z.object({ public: z.boolean() }),
    iam: z.object({ path: text, roles: listOf({ key: text, name: text }) }),
    network: z.object({ kind: z.enum(["made", "brought"]) }),
    access: listOf({ principal: text }),
    nodeGroups: listOf({ name: text, id: text, type: text, role: text, ...group }),
    addons: listOf({ name: text, version: text }),
    podIdentities: listOf({ namespace: text, serviceAccount: text }),
    lookups: z.record(text, z.unknown()),
  });

/** Every format has these. */
export const recordHeader = z.object({ format: z.int().positive(), productVersion: text });

export const recordFormat1 = recordHeader.extend({
  config,
  spec: specWith({}),
  converged: z.boolean(),
  resizing: z.array(text),
});

const revision = z.object({ config, spec: specWith({ physicalName: text }) });

export const recordFormat2 = recordHeader
  .extend({
    applied: revision
      .extend({ build: text.optional(), checkpoints: z.record(z.enum(STACKS), text).optional() })
      .optional(),
    wanted: revision.extend({ resizing: z.array(text) }).optional(),
  })
  .refine(({ applied, wanted }) => applied ?? wanted, { path: ["applied"] });

/** A config, and the choices that were made from it. */
export interface Revision {
  config: Config;
  spec: Spec;
}

export interface AppliedRevision extends Revision {
  /** The build that applied it, and a digest of each checkpoint that this left. A migrated record has neither. */
  build?: string;
  checkpoints?: Record<StackName, string>;
}

export interface WantedRevision extends Revision {
  /** The groups that are to take their `desired` size in place of their live one. */
  resizing: string[];
}

/** What eks-install knows of a cluster. It is written before the first resource, and removed after the last. */
export type ClusterRecord = {
  format: 2;
  /** The release that wrote it. */
  productVersion: string;
} & (
  | { applied: AppliedRevision; wanted?: undefined }
  /** A run has started and not finished. AWS holds something between what was applied and what it wanted. */
  | { applied?: AppliedRevision; wanted: WantedRevision }
);
