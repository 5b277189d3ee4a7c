import type { Data } from "../finding.ts";
import { partitionOf } from "../partition.ts";

interface Controller {
  /** Where its Helm chart or add-on runs it. A preset knows this itself. */
  account?: { namespace: string; serviceAccount: string };
  /** The EKS add-on that installs it, with a role of its own. */
  addon?: string;
  preset?: string;
  managed?: string;
  /** Actions, by the Route 53 resource that they are allowed on. */
  route53?: Record<string, string[]>;
}

const runsAs = (namespace: string, serviceAccount: string) => ({ namespace, serviceAccount });

const loadBalancer = { preset: "aws-load-balancer-controller" };
const ebs = {
  account: runsAs("kube-system", "ebs-csi-controller-sa"),
  addon: "aws-ebs-csi-driver",
  managed: "service-role/AmazonEBSCSIDriverPolicy",
};
const efs = {
  account: runsAs("kube-system", "efs-csi-controller-sa"),
  addon: "aws-efs-csi-driver",
  managed: "service-role/AmazonEFSCSIDriverPolicy",
};

/** What the names under withAddonPolicies and wellKnownPolicies stand for. */
const CONTROLLERS: Record<string, Controller> = {
  autoScaler: { preset: "cluster-autoscaler" },
  awsLoadBalancerController: loadBalancer,
  albIngress: loadBalancer,
  ebs,
  ebsCSIController: ebs,
  efs,
  efsCSIController: efs,
  fsx: {
    account: runsAs("kube-system", "fsx-csi-controller-sa"),
    addon: "aws-fsx-csi-driver",
    managed: "AmazonFSxFullAccess",
  },
  cloudWatch: {
    account: runsAs("amazon-cloudwatch", "cloudwatch-agent"),
    addon: "amazon-cloudwatch-observability",
    managed: "CloudWatchAgentServerPolicy",
  },
  imageBuilder: { managed: "AmazonEC2ContainerRegistryPowerUser" },
  externalDNS: {
    account: runsAs("external-dns", "external-dns"),
    addon: "external-dns",
    route53: {
      "hostedzone/*": ["ChangeResourceRecordSets"],
      "*": ["ListHostedZones", "ListResourceRecordSets", "ListTagsForResource", "ListTagsForResources"],
    },
  },
  certManager: {
    account: runsAs("cert-manager", "cert-manager"),
    route53: {
      "hostedzone/*": ["ChangeResourceRecordSets"],
      "change/*": ["GetChange"],
      "*": ["ListHostedZonesByName", "ListResourceRecordSets"],
    },
  },
};

export const controllersIn = (...switches: (Record<string, boolean | undefined> | undefined)[]): Controller[] => [
  ...new Set(
    switches.flatMap((each) => Object.entries(each ?? {}).flatMap(([name, on]) => (on && CONTROLLERS[name]) || [])),
  ),
];

/** A role's own policies together with those of `controllers`. Presets are left to the caller. */
export function permissions(
  region: string | undefined,
  controllers: Controller[],
  arns: string[] = [],
  policy?: Data,
): { policyArns?: string[]; policy?: Data } {
  const arn = `arn:${partitionOf(region)}`;
  const managed = controllers.flatMap(({ managed }) => (managed ? `${arn}:iam::aws:policy/${managed}` : []));
  const policyArns = [...new Set([...arns, ...managed])];
  const statements = controllers.flatMap(({ route53 = {} }) =>
    Object.entries(route53).map(([resource, actions]) => ({
      Effect: "Allow",
      Action: actions.map((action) => `route53:${action}`),
      Resource: resource === "*" ? resource : `${arn}:route53:::${resource}`,
    })),
  );
  const Statement = [policy?.Statement ?? [], statements].flat();
  return {
    policyArns: policyArns.length ? policyArns : undefined,
    policy: statements.length ? { Version: "2012-10-17", ...policy, Statement } : policy,
  };
}
