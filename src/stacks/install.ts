import { Interrupted } from "../model/errors.ts";
import { slices } from "../programs/inputs.ts";
import type { ClusterOutputs, IamOutputs, NetworkOutputs, Outputs } from "../programs/outputs.ts";
import { TYPE } from "../programs/types.ts";
import { applyStack } from "./apply-stack.ts";
import { clusterInput, type Plan } from "./preview.ts";
import { typicalSeconds } from "./progress.ts";
import { type Run, together } from "./run.ts";

/** A value that one stack hands to another. It fails when the run is stopped first. */
function expected<T>(signal: AbortSignal): { value: Promise<T>; give(value: T): void } {
  let give: (value: T) => void = () => {};
  const value = new Promise<T>((resolve, reject) => {
    give = resolve;
    if (signal.aborted) reject(new Interrupted());
    signal.addEventListener("abort", () => reject(new Interrupted()));
  });
  value.catch(() => {});
  return { value, give };
}

const toCreate = (...types: string[]): number =>
  types.reduce((sum, type) => sum + (typicalSeconds({ type, action: "create", diffs: [] }) ?? 0), 0);

/**
 * Makes a cluster that has no control plane yet. The control plane starts once the roles and subnets exist, nodes wait
 * for the finished network, and the issuer goes back to the iam stack for the OIDC provider and IRSA roles.
 */
export async function install(run: Run, plan: Plan): Promise<Outputs> {
  const { spec } = plan;
  const [iam, network, cluster] = await together<[IamOutputs, NetworkOutputs, ClusterOutputs]>(run, (shared) => {
    const subnets = expected<NetworkOutputs>(shared.signal);
    const issuer = expected<string>(shared.signal);
    const hasNat = spec.network.kind === "made" && spec.network.nat !== "none";

    const roles = applyStack(shared, plan, "iam", { input: { spec: slices.iam(spec) } });
    const networkDone = applyStack(shared, plan, "network", {
      input: { spec: slices.network(spec) },
      typicalSeconds: hasNat ? toCreate(TYPE.natGateway) : undefined,
      onHandover: (handover) => handover.key === "subnets" && subnets.give(handover.value),
    });
    const iamDone = roles.then(async (first) => {
      if (!spec.iam.oidc) return first;
      const input = { spec: slices.iam(spec), issuer: await issuer.value };
      return applyStack(shared, plan, "iam", { input, note: "OIDC" });
    });
    const clusterDone = Promise.all([roles, subnets.value]).then(([iam, network]) => {
      const engine = shared.engines.cluster;
      // A failure upstream is reported from there, and stops this stack too.
      networkDone.then(
        () => engine.hand({ type: "handover", key: "networkDone", value: true }),
        () => {},
      );
      iamDone.then(
        (value) => engine.hand({ type: "handover", key: "iamDone", value }),
        () => {},
      );
      return applyStack(shared, plan, "cluster", {
        input: { ...clusterInput(plan, { iam, network }), first: true },
        typicalSeconds: toCreate(TYPE.cluster, TYPE.nodeGroup, TYPE.addon),
        onHandover: (handover) => handover.key === "issuer" && issuer.give(handover.value),
      });
    });
    return [iamDone, networkDone, clusterDone];
  });
  return { iam, network, cluster };
}
