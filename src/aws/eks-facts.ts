import {
  DescribeAddonConfigurationCommand,
  EKSClient,
  paginateDescribeAddonVersions,
  paginateDescribeClusterVersions,
} from "@aws-sdk/client-eks";
import type { AddonConfiguration, AddonOffer, KubernetesVersion } from "../model/facts.ts";
import { compareVersions } from "../model/versions.ts";
import { isNotFound, unless } from "./errors.ts";
import { collect } from "./pages.ts";
import type { Aws } from "./session.ts";

const day = (date?: Date): string | undefined => date?.toISOString().slice(0, 10);

export async function kubernetesVersions(aws: Aws): Promise<KubernetesVersion[]> {
  const pages = paginateDescribeClusterVersions({ client: aws.client(EKSClient) }, {});
  return (await collect(pages, (page) => page.clusterVersions))
    .filter((offer) => offer.versionStatus !== "UNSUPPORTED")
    .map(
      (offer): KubernetesVersion => ({
        version: offer.clusterVersion ?? "",
        isDefault: offer.defaultVersion ?? false,
        support: offer.versionStatus === "EXTENDED_SUPPORT" ? "extended" : "standard",
        endOfStandardSupport: day(offer.endOfStandardSupportDate),
        endOfExtendedSupport: day(offer.endOfExtendedSupportDate),
      }),
    )
    .sort((a, b) => compareVersions(a.version, b.version));
}

export async function addons(aws: Aws, kubernetesVersion: string, addonName?: string): Promise<AddonOffer[]> {
  const pages = paginateDescribeAddonVersions({ client: aws.client(EKSClient) }, { kubernetesVersion, addonName });
  const found = await unless(
    collect(pages, (page) => page.addons),
    isNotFound,
  );
  // An add-on's versions can be spread over several pages.
  const offers = new Map<string, AddonOffer>();
  for (const { addonName: name = "", type, owner, defaultNamespace, addonVersions = [] } of found ?? []) {
    const offer = offers.get(name) ?? { name, type, owner, namespace: defaultNamespace ?? "kube-system", releases: [] };
    offers.set(name, offer);
    for (const release of addonVersions) {
      const fit = release.compatibilities?.find(({ clusterVersion }) => clusterVersion === kubernetesVersion);
      if (!fit) continue;
      offer.releases.push({
        version: release.addonVersion ?? "",
        isDefault: fit.defaultVersion ?? false,
        needsRole: release.requiresIamPermissions ?? false,
        needsValues: release.requiresConfiguration ?? false,
      });
    }
    offer.releases.sort((a, b) => compareVersions(b.version, a.version));
  }
  return [...offers.values()].filter((offer) => offer.releases.length > 0);
}

export async function addonConfiguration(
  aws: Aws,
  addonName: string,
  addonVersion: string,
): Promise<AddonConfiguration> {
  const reply = await aws.client(EKSClient).send(new DescribeAddonConfigurationCommand({ addonName, addonVersion }));
  return {
    schema: reply.configurationSchema,
    identities: (reply.podIdentityConfiguration ?? []).map((identity) => ({
      serviceAccount: identity.serviceAccount ?? "",
      policyArns: identity.recommendedManagedPolicies ?? [],
    })),
  };
}
