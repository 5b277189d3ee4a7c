import { randomBytes } from "node:crypto";
import type {
  CreatePodIdentityAssociationRequest,
  DescribePodIdentityAssociationRequest,
  ListPodIdentityAssociationsRequest,
  UpdatePodIdentityAssociationRequest,
} from "@aws-sdk/client-eks";
import { trusts } from "./account.ts";
import { found, inUse, invalid, invalidRequest } from "./errors.ts";
import { page } from "./model.ts";
import { arnOf, type Call, type Checked, type ClusterState, type Handlers } from "./state.ts";
import { checkedTags } from "./tags.ts";
import { liveClusterOf } from "./world.ts";

type Association = Omit<Checked<CreatePodIdentityAssociationRequest>, "clusterName">;

export async function checkPodRole(cluster: ClusterState, roleArn: string): Promise<void> {
  if (roleArn.split(":")[4] !== cluster.owner.account) throw invalid("Cross-account pass role is not allowed.");
  const role = await cluster.account.role(roleArn);
  if (!role) throw invalid("Role provided in the request does not exist.");
  if (!trusts(role, "pods.eks.amazonaws.com", "sts:TagSession")) {
    throw invalid("Trust policy of the role provided is invalid.");
  }
}

export function checkUnassociated(
  cluster: ClusterState,
  namespace: string,
  serviceAccount: string,
  ownerArn?: string,
): void {
  for (const other of cluster.associations.values()) {
    const same = other.namespace === namespace && other.serviceAccount === serviceAccount;
    if (same && !(ownerArn && other.ownerArn === ownerArn))
      throw inUse(`Association already exists: ${other.associationId}`);
  }
}

export function associate(cluster: ClusterState, input: Association, ownerArn?: string) {
  const { clientRequestToken: _, ...settings } = input;
  const { name: clusterName } = cluster.data;
  const associationId = `a-${randomBytes(9).toString("hex").slice(1)}`;
  const association = {
    disableSessionTags: false,
    ...settings,
    clusterName,
    associationId,
    associationArn: arnOf(cluster, `podidentityassociation/${clusterName}/${associationId}`),
    externalId: [cluster.region, cluster.owner.account, clusterName, input.namespace, input.serviceAccount].join("/"),
    ownerArn,
    tags: checkedTags(input.tags),
    createdAt: new Date(),
    modifiedAt: new Date(),
  };
  cluster.associations.set(associationId, association);
  return association;
}

const associationOf = (call: Call, { clusterName, associationId }: Checked<DescribePodIdentityAssociationRequest>) =>
  found(liveClusterOf(call, clusterName).associations.get(associationId), `Association not found: ${associationId}`);

function ownAssociationOf(call: Call, input: Checked<DescribePodIdentityAssociationRequest>) {
  const association = associationOf(call, input);
  if (association.ownerArn) throw invalidRequest(`The association is managed by ${association.ownerArn}.`);
  return association;
}

export const podIdentityHandlers: Handlers = {
  async CreatePodIdentityAssociation(input: Checked<CreatePodIdentityAssociationRequest>, call) {
    const cluster = liveClusterOf(call, input.clusterName);
    const { namespace, serviceAccount } = input;
    if (!/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(namespace))
      throw invalid("The parameter namespace contains invalid characters.");
    if (!/^[a-z\d]([a-z\d.-]{0,251}[a-z\d])?$/.test(serviceAccount)) {
      throw invalid("The parameter serviceAccount contains invalid characters.");
    }
    if (input.policy && !input.disableSessionTags) throw invalid("A session policy needs disableSessionTags.");
    await checkPodRole(cluster, input.roleArn);
    checkUnassociated(cluster, namespace, serviceAccount);
    return { association: associate(cluster, input) };
  },

  DescribePodIdentityAssociation: (input: Checked<DescribePodIdentityAssociationRequest>, call) => ({
    association: associationOf(call, input),
  }),

  async UpdatePodIdentityAssociation(input: Checked<UpdatePodIdentityAssociationRequest>, call) {
    const association = ownAssociationOf(call, input);
    if (input.roleArn) await checkPodRole(liveClusterOf(call, input.clusterName), input.roleArn);
    const { clientRequestToken: _, ...changes } = input;
    Object.assign(association, changes, { modifiedAt: new Date() });
    association.targetRoleArn ||= undefined;
    association.policy ||= undefined;
    return { association };
  },

  DeletePodIdentityAssociation(input: Checked<DescribePodIdentityAssociationRequest>, call) {
    const association = ownAssociationOf(call, input);
    liveClusterOf(call, input.clusterName).associations.delete(input.associationId);
    return { association };
  },

  ListPodIdentityAssociations(input: Checked<ListPodIdentityAssociationsRequest>, call) {
    const summaries = [...liveClusterOf(call, input.clusterName).associations.values()]
      .filter((one) =>
        (["namespace", "serviceAccount"] as const).every((key) => !input[key] || input[key] === one[key]),
      )
      .map(({ clusterName, namespace, serviceAccount, associationArn, associationId, ownerArn }) => ({
        clusterName,
        namespace,
        serviceAccount,
        associationArn,
        associationId,
        ownerArn,
      }));
    return page("associations", summaries, input);
  },
};
