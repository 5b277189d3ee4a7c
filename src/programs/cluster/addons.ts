import * as aws from "@pulumi/aws";
import * as eks from "@pulumi/eks";
import type * as pulumi from "@pulumi/pulumi";
import type { AddonSpec } from "../../model/spec.ts";
import { TYPE } from "../types.ts";
import { roleOf, type Site } from "./context.ts";

export function createAddon(site: Site, addon: AddonSpec, dependsOn: pulumi.Resource[]): eks.Addon {
  const { name, irsaRole } = addon;
  const { exchange } = site;
  const podIdentityAssociations = addon.podIdentities.map(({ serviceAccount, role }) => ({
    serviceAccount,
    roleArn: roleOf(site.iam, role).arn,
  }));
  site.adjust<aws.eks.AddonArgs>(
    { type: TYPE.addon, name },
    (props) => ({ ...props, podIdentityAssociations, tags: site.tags(addon.tags) }),
    { deleteBeforeReplace: true },
  );
  // Auto Mode starts nodes as soon as there are pods, and they need the finished network.
  const version = addon.beforeCompute ? addon.version : exchange.take("networkDone").then(() => addon.version);
  const configured = Object.keys(addon.values).length > 0 || site.sent.addonValues.includes(name);
  return new eks.Addon(
    name,
    {
      cluster: site.cluster,
      addonName: name,
      addonVersion: version,
      configurationValues: configured ? addon.values : undefined,
      serviceAccountRoleArn: irsaRole ? exchange.take("iamDone").then((iam) => roleOf(iam, irsaRole).arn) : undefined,
      resolveConflictsOnCreate: "OVERWRITE",
      resolveConflictsOnUpdate: "OVERWRITE",
    },
    { providers: [site.provider], dependsOn },
  );
}

export function createPodIdentities({ spec, iam, cluster, tags, provider }: Site): void {
  for (const {
    namespace,
    serviceAccount,
    role,
    targetRoleArn,
    disableSessionTags = false,
  } of spec.podIdentities.filter(({ irsa }) => !irsa)) {
    new aws.eks.PodIdentityAssociation(
      `${namespace}/${serviceAccount}`,
      {
        clusterName: cluster.eksCluster.name,
        namespace,
        serviceAccount,
        roleArn: roleOf(iam, role).arn,
        targetRoleArn,
        disableSessionTags,
        tags: tags(),
      },
      // An update that leaves the target out keeps the old one.
      { provider, deleteBeforeReplace: true, replaceOnChanges: ["targetRoleArn"] },
    );
  }
}
