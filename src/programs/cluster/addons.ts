import * as aws from "@pulumi/aws";
import * as eks from "@pulumi/eks";
import type * as pulumi from "@pulumi/pulumi";
import type { AddonSpec } from "../../model/spec.ts";
import { TYPE } from "../../resources/index.ts";
import { type ClusterContext, roleOf } from "./context.ts";

export function createAddon(context: ClusterContext, addon: AddonSpec, dependsOn: pulumi.Resource[]): eks.Addon {
  const { name, irsaRole } = addon;
  const { exchange } = context;
  const podIdentityAssociations = addon.podIdentities.map(({ serviceAccount, role }) => ({
    serviceAccount,
    roleArn: roleOf(context.iam, role).arn,
  }));
  context.adjust<aws.eks.AddonArgs>(
    { type: TYPE.addon, name },
    (props) => ({ ...props, podIdentityAssociations, tags: context.tags(addon.tags) }),
    { deleteBeforeReplace: true },
  );
  // Auto Mode starts nodes as soon as there are pods, and they need the finished network.
  const version = addon.beforeCompute ? addon.version : exchange.take("networkDone").then(() => addon.version);
  const configured = Object.keys(addon.values).length > 0 || context.sent.addonValues.includes(name);
  return new eks.Addon(
    name,
    {
      cluster: context.cluster,
      addonName: name,
      addonVersion: version,
      configurationValues: configured ? addon.values : undefined,
      serviceAccountRoleArn: irsaRole ? exchange.take("iamDone").then((iam) => roleOf(iam, irsaRole).arn) : undefined,
      resolveConflictsOnCreate: "OVERWRITE",
      // What someone has edited in the cluster, such as the Corefile, is theirs.
      resolveConflictsOnUpdate: "PRESERVE",
    },
    { providers: [context.provider], dependsOn },
  );
}

export function createPodIdentities({ spec, iam, cluster, tags, provider }: ClusterContext): void {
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
