import { unless } from "../aws/errors.ts";
import type { InstanceGroupConfig } from "../model/config.ts";
import type { Refusal } from "../model/errors.ts";
import type { Architecture, Facts, Image, InstanceSelector, InstanceType, LaunchTemplate } from "../model/facts.ts";
import type { InstanceGroupSpec } from "../model/spec.ts";
import { isInstanceGroup } from "../model/spec-queries.ts";
import { sameSet } from "../model/values.ts";
import { allOrRefuse, type Context, isRefusedSetting, refusedSetting } from "./context.ts";
import { DEFAULT_ZONE_COUNT } from "./zones.ts";

/** General-purpose types with 2 vCPUs and 8 GiB, best first. Every region has one of each list. */
export const DEFAULT_TYPES: Record<Architecture, string[]> = {
  x86_64: ["m7i.large", "m6i.large", "m6a.large", "m5.large"],
  arm64: ["m7g.large", "m8g.large", "m6g.large"],
};

/** The largest types that AWS's free plan launches, best first. It launches none of the usual ones. */
export const FREE_PLAN_TYPES: Record<Architecture, string[]> = {
  x86_64: ["m7i-flex.large", "c7i-flex.large", "t3.small"],
  arm64: ["t4g.small"],
};

/** The types to choose from for a group that names none, best first. */
async function defaultTypes(facts: Facts, architecture: Architecture): Promise<string[]> {
  const eligible = await facts.freePlanTypes();
  return eligible
    ? FREE_PLAN_TYPES[architecture].filter((name) => eligible.includes(name))
    : DEFAULT_TYPES[architecture];
}

const beyondFreePlan = (where: string, what: string, eligible: string[]): Refusal =>
  refusedSetting(
    where,
    `This account is on AWS's free plan, which does not launch ${what}.`,
    `Set instanceTypes or --instance-type to one of ${eligible.join(", ")}, or move the account to the paid plan.`,
  );

export type OfferedType = InstanceType & { zones: string[] };

/** What a group brings of its own. */
export interface Brought {
  template?: LaunchTemplate;
  /** From `ami` or the template. Empty where the template names a parameter in place of an image. */
  image?: Partial<Image>;
}

export const pathOf = (context: Context, group: { name: string }, key?: string): string =>
  `nodeGroups[${context.config.nodeGroups.findIndex(({ name }) => name === group.name)}]${key ? `.${key}` : ""}`;

export const groupBefore = (context: Context, name: string): InstanceGroupSpec | undefined =>
  context.previous?.nodeGroups.filter(isInstanceGroup).find((group) => group.name === name);

export async function lookUpBrought(context: Context, group: InstanceGroupConfig): Promise<Brought> {
  const { facts, region, remember, upgrading } = context;
  const missing = (key: string, what: string) =>
    refusedSetting(
      pathOf(context, group, key),
      `There is no ${what} in ${region} that this account may use.`,
      "Check the id and the region.",
    );
  const asked = group.type === "managed" ? group.launchTemplate : undefined;
  const template =
    asked &&
    (await remember(
      `launch-template/${asked.id}/${asked.version ?? "$Default"}`,
      async () => {
        const found = await facts.launchTemplate(asked.id, asked.version);
        if (found) return found;
        throw missing(
          "launchTemplate",
          `launch template ${asked.id}${asked.version ? ` with a version ${asked.version}` : ""}`,
        );
      },
      () => !upgrading,
    ));
  if (template?.forbidden.length) {
    throw refusedSetting(
      pathOf(context, group, "launchTemplate"),
      `Launch template ${asked?.id} sets ${template.forbidden.join(" and ")}, which EKS does not accept for a managed group.`,
      "Make a version of it without that, and name the version here.",
    );
  }
  const id = group.ami ?? template?.imageId;
  if (!id?.startsWith("ami-")) return { template, image: id ? {} : undefined };
  const image = await remember(`image/${id}`, async () => {
    const found = await facts.image(id);
    if (found) return found;
    throw missing(group.ami ? "ami" : "launchTemplate", `image ${id}`);
  });
  return { template, image };
}

export const lookUpTypes = (context: Context, group: InstanceGroupConfig, names: string[]): Promise<OfferedType[]> =>
  allOrRefuse(
    names.map((name) =>
      context.remember(`instance-type/${name}`, async () => {
        const { facts, region } = context;
        const where = pathOf(context, group, "instanceTypes");
        const [type, zones, eligible] = await Promise.all([
          facts.instanceType(name),
          facts.zonesOffering(name),
          facts.freePlanTypes(),
        ]);
        if (!type || zones.length === 0) {
          throw refusedSetting(
            where,
            `EC2 offers no instance type ${name} in ${region}.`,
            `Check its spelling, or list the types with: aws ec2 describe-instance-type-offerings --region ${region}`,
          );
        }
        if (eligible && !eligible.includes(name)) throw beyondFreePlan(where, name, eligible);
        return { ...type, zones };
      }),
    ),
  );

/** The types that the user settled, here or in the template. Their order is kept: EKS replaces a group for a new one. */
export function namedTypes(context: Context, group: InstanceGroupConfig, { template }: Brought): string[] | undefined {
  if (template?.instanceType && (group.instanceTypes || group.instanceSelector)) {
    throw refusedSetting(
      pathOf(context, group, "instanceTypes"),
      `The launch template of group ${group.name} already sets the instance type ${template.instanceType}.`,
      "Remove instanceTypes, or take the type out of the template.",
    );
  }
  if (template?.instanceType) return [template.instanceType];
  const before = groupBefore(context, group.name)?.instanceTypes;
  return group.instanceTypes && before && sameSet(before, group.instanceTypes) ? before : group.instanceTypes;
}

const architectureOf = ({ image }: Brought): Architecture => (image?.architecture === "arm64" ? "arm64" : "x86_64");

/** Of the candidates, in their order, those that are offered in most of `zones`. */
async function mostOffered(
  context: Context,
  group: InstanceGroupConfig,
  candidates: string[],
  zones: string[],
): Promise<string[]> {
  const reaches = await Promise.all(
    candidates.map(
      async (name) => (await context.facts.zonesOffering(name)).filter((zone) => zones.includes(zone)).length,
    ),
  );
  const widest = Math.max(0, ...reaches);
  if (widest > 0) return candidates.filter((_, index) => reaches[index] === widest);
  throw refusedSetting(
    pathOf(context, group, group.instanceSelector ? "instanceSelector" : "instanceTypes"),
    `No ${group.instanceSelector ? "current instance type of that size" : "default instance type"} is offered in ${zones.join(", ")}.`,
    "Choose one with instanceTypes or --instance-type.",
  );
}

/** The most that a managed group takes. */
const MOST_TYPES = 20;

/** On-demand nodes take the first type, so plain families come before those with dearer extras, newest first. */
function rank(name: string): number {
  const [, family = "", generation, extras = ""] = /^([a-z]+)(\d+)([^.]*)/.exec(name) ?? [];
  return (/^[cmrg]$/.test(family) ? 0 : 1000) + extras.length * 100 - Number(generation);
}

function selectTypes(
  context: Context,
  group: InstanceGroupConfig,
  selector: InstanceSelector,
  zones: string[],
): Promise<string[]> {
  const { architecture, vcpus, memoryGiB, gpus } = selector;
  return context.remember(`selection/${group.name}/${[architecture, vcpus, memoryGiB, gpus, group.spot]}`, async () => {
    const [types, eligible] = await Promise.all([
      context.facts.instanceTypesLike(selector),
      context.facts.freePlanTypes(),
    ]);
    const candidates = types
      .filter((type) => type.nitro && (type.spot || !group.spot))
      .map((type) => type.name)
      .filter((name) => eligible?.includes(name) ?? true)
      .sort((a, b) => rank(a) - rank(b) || a.localeCompare(b));
    if (eligible && candidates.length === 0) {
      throw beyondFreePlan(pathOf(context, group, "instanceSelector"), "a type of that size", eligible);
    }
    return mostOffered(context, group, candidates.slice(0, MOST_TYPES), zones);
  });
}

/** For a group that names no type. By default spot gets several, to draw on more pools. */
export async function chooseTypes(
  context: Context,
  group: InstanceGroupConfig,
  brought: Brought,
  zones: string[],
): Promise<string[]> {
  if (group.instanceSelector) return selectTypes(context, group, group.instanceSelector, zones);
  const architecture = architectureOf(brought);
  return context.remember(`default-types/${group.name}/${[architecture, group.spot]}`, async () => {
    const best = await mostOffered(context, group, await defaultTypes(context.facts, architecture), zones);
    // The free plan's types differ in size, and an autoscaler takes a group's nodes to be alike.
    return group.spot && !(await context.facts.freePlanTypes()) ? best : best.slice(0, 1);
  });
}

/** Those of `zones` that offer all of the types or, failing that, any. */
export function zonesServing(types: { zones: string[] }[], zones: string[]): string[] {
  const all = zones.filter((zone) => types.every((type) => type.zones.includes(zone)));
  return all.length > 0 ? all : zones.filter((zone) => types.some((type) => type.zones.includes(zone)));
}

async function wishOf(context: Context, group: InstanceGroupConfig, zones: string[]): Promise<string[]> {
  if (group.instanceSelector) return zones;
  const brought = await lookUpBrought(context, group);
  const named = namedTypes(context, group, brought);
  if (named) return zonesServing(await lookUpTypes(context, group, named), zones);
  const defaults = await defaultTypes(context.facts, architectureOf(brought));
  const offers = await Promise.all(defaults.map((name) => context.facts.zonesOffering(name)));
  return offers.find((offer) => offer.length >= DEFAULT_ZONE_COUNT) ?? offers.flat();
}

/** For each group, the zones of the region in which it could run. A group that is refused is reported later, with the others. */
export async function zoneWishes(context: Context): Promise<string[][]> {
  const zones = (await context.facts.zones()).map((zone) => zone.name);
  const groups = context.config.nodeGroups.filter((group) => group.type !== "fargate");
  return Promise.all(
    groups.map(async (group) => (await unless(wishOf(context, group, zones), isRefusedSetting)) ?? []),
  );
}
