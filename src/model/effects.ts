/** Where a setting stands in the config, such as `["nodeGroups", 0, "max"]`. */
export type SettingPath = (string | number)[];

/** A change that makes the cluster less safe. It goes ahead unattended only if the config states its setting. */
export interface Weakening {
  kind: "weakens";
  /** A whole sentence. */
  what: string;
  setting: SettingPath;
  /** What the setting must say to keep things as they are, and to make the change. */
  toKeep: unknown;
  toChange: unknown;
}

/** Something that a step does to the people who use the cluster. A step with no effect is harmless. */
export type Effect =
  | { kind: "moves-pods" }
  | Weakening
  /** `what` completes "this would remove …". A size that was typed for this run is consent to a loss of capacity. */
  | { kind: "loses"; what: string; isCapacity?: boolean };

export const MOVES_PODS: Effect = { kind: "moves-pods" };

export const loses = (what: string): Effect => ({ kind: "loses", what });

export const losesCapacity = (what: string): Effect => ({ kind: "loses", what, isCapacity: true });

/** Tells a setting that the user wrote from one that has its default. */
export interface StatedSettings {
  isStated(setting: SettingPath): boolean;
  /** The setting's name in the user's file, which may be eksctl's. */
  nameOf(setting: SettingPath): string;
}
