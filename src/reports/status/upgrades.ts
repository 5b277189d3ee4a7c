import { factsOf } from "../../aws/facts.ts";
import type { Aws } from "../../aws/session.ts";
import type { KubernetesVersion } from "../../model/facts.ts";
import { compareVersions } from "../../model/versions.ts";
import { pickRelease } from "../../resolve/addons.ts";

export interface Support {
  support: KubernetesVersion["support"] | "none";
  /** The last day of that kind of support. */
  supportEnds?: string;
  /** Newer Kubernetes versions, oldest first. */
  upgrades: string[];
}

export async function readSupport(aws: Aws, version: string): Promise<Support> {
  const offers = await factsOf(aws).kubernetesVersions();
  const own = offers.find((offer) => offer.version === version);
  return {
    support: own?.support ?? "none",
    supportEnds: own?.support === "standard" ? own.endOfStandardSupport : own?.endOfExtendedSupport,
    upgrades: offers.map((offer) => offer.version).filter((other) => compareVersions(other, version) > 0),
  };
}

/** The release that `upgrade` would choose at this Kubernetes version, if it is newer. */
export async function newerAddonVersion(
  aws: Aws,
  addon: { name: string; version: string },
  kubernetes: string,
): Promise<string | undefined> {
  const offer = await factsOf(aws).addon(addon.name, kubernetes);
  const version = offer && pickRelease(offer)?.version;
  return version && compareVersions(version, addon.version) > 0 ? version : undefined;
}
