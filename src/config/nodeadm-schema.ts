import { parse as parseToml } from "smol-toml";
import * as z from "zod";
import { messageOf } from "../model/errors.ts";

/**
 * The types of a NodeConfig's spec, from nodeadm/crds in awslabs/amazon-eks-ami. They check the `nodeadm` setting and
 * never rewrite it: a parsed copy has its keys in another order, and other user data replaces nodes.
 */

const hinted = (message: string, hint: string) => ({ error: message, params: { hint } });

const text = z.unknown().refine((value) => typeof value === "string", hinted("must be text", "Put it in quotes."));
const texts = z.array(text).describe("Write it as [a, b].");
const mapOf = (value: z.ZodType) => z.record(z.string(), value).describe("Write its settings under it.");
const section = (shape: z.ZodRawShape) => z.strictObject(shape).partial();
const flag = z.boolean().describe("Write it without quotes.");
const whole = z.int().describe("Write the number alone, without quotes.");

const duration = z
  .unknown()
  .refine(
    (value) => typeof value === "string" && /^[-+]?(0|([\d.]+(ns|us|µs|ms|s|m|h))+)$/.test(value),
    hinted("must be a duration", "Give it a unit, as in 30s or 5m."),
  );

const toml = z.unknown().superRefine((value, context) => {
  const params = { hint: "Write `config: |`, and containerd's TOML on the indented lines below it." };
  if (typeof value !== "string") return context.addIssue({ code: "custom", message: "must be TOML, as text", params });
  try {
    parseToml(value, { integersAsBigInt: true });
  } catch (error) {
    const [reason] = messageOf(error).replace("Invalid TOML document: ", "").split("\n");
    context.addIssue({ code: "custom", message: `is not valid TOML: ${reason}`, params });
  }
});

const each = (type: z.ZodType, names: string): z.ZodRawShape =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, type.optional()]));

/** The settings of a KubeletConfiguration that people tune. Each Kubernetes version adds more, so others pass. */
export const kubeletConfig = z.looseObject({
  ...each(
    whole,
    `containerLogMaxFiles eventBurst eventRecordQPS evictionMaxPodGracePeriod imageGCHighThresholdPercent
      imageGCLowThresholdPercent kubeAPIBurst kubeAPIQPS maxParallelImagePulls maxPods podPidsLimit podsPerCore
      readOnlyPort registryBurst registryPullQPS`,
  ),
  ...each(flag, "cpuCFSQuota failSwapOn protectKernelDefaults seccompDefault serializeImagePulls singleProcessOOMKill"),
  ...each(text, "clusterDomain containerLogMaxSize cpuManagerPolicy reservedSystemCPUs topologyManagerPolicy"),
  ...each(
    duration,
    `cpuCFSQuotaPeriod cpuManagerReconcilePeriod evictionPressureTransitionPeriod imageMaximumGCAge imageMinimumGCAge
      nodeStatusUpdateFrequency runtimeRequestTimeout shutdownGracePeriod shutdownGracePeriodCriticalPods
      streamingConnectionIdleTimeout`,
  ),
  ...each(texts, "allowedUnsafeSysctls clusterDNS enforceNodeAllocatable tlsCipherSuites"),
  ...each(
    mapOf(text),
    `cpuManagerPolicyOptions evictionHard evictionMinimumReclaim evictionSoft evictionSoftGracePeriod kubeReserved
      systemReserved topologyManagerPolicyOptions`,
  ),
  featureGates: mapOf(flag).optional(),
});

export const nodeadmSpec = section({
  containerd: section({ config: toml, baseRuntimeSpec: mapOf(z.unknown()) }),
  instance: section({
    environment: mapOf(mapOf(text)),
    localStorage: section({
      strategy: z.enum(["RAID0", "RAID10", "Mount"]),
      mountPath: text,
      disabledMounts: z.array(z.enum(["Containerd", "PodLogs", "SOCI"])).describe("Write it as [PodLogs]."),
    }),
    network: section({ nameservers: texts, domains: texts }),
  }),
  kubelet: section({ config: mapOf(z.unknown()), flags: texts, maxPodsExpression: text }),
  featureGates: mapOf(flag),
});
