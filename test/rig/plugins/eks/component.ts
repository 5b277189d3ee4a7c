import { isDeepStrictEqual } from "node:util";
import * as pulumi from "@pulumi/pulumi";

export const VERSION = "4.3.0";

/** What the stand-in knows of one of the real plugin's components. */
export interface Component {
  /** Arguments that must be given, because the real plugin makes or looks up something in their absence. */
  required: string[];
  optional: string[];
  /** Arguments, by dotted path, for which only one value is imitated. */
  fixed?: Record<string, unknown>;
  parentOf?(args: pulumi.Inputs): pulumi.Resource;
  /** Registers the children and returns the component's outputs. */
  declare(name: string, args: pulumi.Inputs, parent: pulumi.Resource): pulumi.Inputs;
}

interface Request {
  type: string;
  name: string;
  args: pulumi.Inputs;
  options: pulumi.ComponentResourceOptions;
}

/** Everything in `args` for which the real plugin might behave in a way that the stand-in does not. */
export function unsupported({ required, optional, fixed = {} }: Component, args: pulumi.Inputs): string[] {
  const known = new Set([...required, ...optional, ...Object.keys(fixed).map((path) => path.split(".")[0])]);
  const at = (path: string) => path.split(".").reduce((value, key) => value?.[key], args);
  return [
    ...Object.keys(args)
      .filter((key) => !known.has(key))
      .map((key) => `${key} is not imitated`),
    ...required.filter((key) => args[key] === undefined).map((key) => `${key} must be given`),
    ...Object.entries(fixed)
      .filter(([path, value]) => !isDeepStrictEqual(at(path), value))
      .map(([path, value]) => `${path} must be ${JSON.stringify(value)}`),
  ];
}

export function refuse(subject: string, problems: string[]): never {
  throw new Error(
    `The rig's eks plugin cannot stand in for ${subject}: ${problems.join("; ")}. ` +
      "Extend test/rig/plugins/eks and record the real plugin again.",
  );
}

class Instance extends pulumi.ComponentResource {
  finish(outputs: pulumi.Inputs): void {
    this.registerOutputs(outputs);
  }
}

export function construct(
  component: Component,
  { type, name, args, options }: Request,
): pulumi.provider.ConstructResult {
  const problems = unsupported(component, args);
  if (problems.length > 0) refuse(`${type} "${name}"`, problems);
  const self = new Instance(type, name, {}, { ...options, parent: component.parentOf?.(args) ?? options.parent });
  const state = component.declare(name, args, self);
  self.finish(state);
  return { urn: self.urn, state };
}
