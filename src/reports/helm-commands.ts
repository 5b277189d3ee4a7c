import { quote } from "shlex";
import { clusterTag } from "../model/names.ts";
import type { Spec } from "../model/spec.ts";
import type { Outputs } from "../programs/outputs.ts";
import type { Preset } from "../resolve/presets.ts";

interface Chart {
  title: string;
  source: string[];
  /** Where its values describe the service account. */
  serviceAccount: string;
  /** Values that are not text; `strings` are, whatever they look like. */
  flags?: Record<string, boolean>;
  strings: Record<string, string | undefined>;
}

/** With a hop limit of 1 the controllers cannot ask the instance for region or VPC, so the values say them. */
function chartOf(preset: Preset, spec: Spec, outputs: Outputs): Chart {
  switch (preset) {
    case "aws-load-balancer-controller":
      return {
        title: "AWS Load Balancer Controller",
        source: [preset, "--repo", "https://aws.github.io/eks-charts"],
        serviceAccount: "serviceAccount",
        flags: isIsolated(spec) ? { enableShield: false, enableWaf: false, enableWafv2: false } : {},
        strings: { clusterName: spec.name, region: spec.region, vpcId: outputs.network.vpcId },
      };
    case "cluster-autoscaler":
      return {
        title: "Cluster Autoscaler",
        source: [preset, "--repo", "https://kubernetes.github.io/autoscaler"],
        serviceAccount: "rbac.serviceAccount",
        strings: {
          "autoDiscovery.clusterName": spec.name,
          "autoDiscovery.tags[0]": clusterTag(spec.name),
          awsRegion: spec.region,
          "image.tag": `v${spec.version}.0`,
        },
      };
    case "karpenter":
      return {
        title: "Karpenter",
        source: ["oci://public.ecr.aws/karpenter/karpenter"],
        serviceAccount: "serviceAccount",
        flags: {
          ...(isIsolated(spec) && { "settings.isolatedVPC": true }),
          ...(spec.zonalShift && { "settings.enableZonalShift": true }),
        },
        strings: {
          "settings.clusterName": spec.name,
          "settings.interruptionQueue": spec.karpenter?.queueName,
          "controller.env[0].name": "AWS_REGION",
          "controller.env[0].value": spec.region,
        },
      };
  }
}

const isIsolated = ({ network }: Spec): boolean => network.kind === "made" && network.nat === "none";

/** Karpenter may not make this role, and cannot start spot instances without it. */
const SPOT_ROLE = {
  title: "For Karpenter's spot nodes, once in an account (an error that the name is taken is harmless)",
  command: "aws iam create-service-linked-role --aws-service-name spot.amazonaws.com",
};

/** The commands that install the controllers whose presets the Spec has. */
export function helmCommands(spec: Spec, outputs: Outputs): { title: string; command: string }[] {
  return spec.podIdentities.flatMap(({ preset, namespace, serviceAccount, irsa, role, chartVersion }) => {
    if (!preset) return [];
    const chart = chartOf(preset, spec, outputs);
    const strings = {
      ...chart.strings,
      [`${chart.serviceAccount}.name`]: serviceAccount,
      [`${chart.serviceAccount}.annotations.eks\\.amazonaws\\.com/role-arn`]: irsa
        ? outputs.iam.roles[role]?.arn
        : undefined,
    };
    const lines = [
      ["helm", "upgrade", "--install", preset, ...chart.source],
      ...(chartVersion ? [["--version", chartVersion]] : []),
      ["--namespace", namespace, ...(namespace === "kube-system" ? [] : ["--create-namespace"])],
      // Helm splits values at commas, which IAM allows in a role's name.
      ...Object.entries(strings).flatMap(([key, value]) =>
        value ? [["--set-string", `${key}=${value.replace(/[\\,]/g, "\\$&")}`]] : [],
      ),
      ...Object.entries(chart.flags ?? {}).map(([key, value]) => ["--set", `${key}=${value}`]),
    ];
    const command = lines.map((words) => words.map(quote).join(" ")).join(" \\\n  ");
    return [...(preset === "karpenter" ? [SPOT_ROLE] : []), { title: chart.title, command }];
  });
}
