import { Interrupted } from "../model/errors.ts";
import { natGatewayCount } from "../model/spec-queries.ts";
import type { ClusterOutputs, IamOutputs, NetworkOutputs, Outputs } from "../programs/outputs.ts";
import { TYPE } from "../resources/index.ts";
import { applyStack } from "./apply-stack.ts";
import { stackInputs } from "./inputs.ts";
import type { StackDiff } from "./preview.ts";
import { failedResources } from "./preview.ts";
import { typicalSeconds } from "./progress.ts";
import { type Run, runTogether } from "./run.ts";

/** A value that one stack hands to another. It fails when the run is stopped first. */
function awaitHandover<T>(signal: AbortSignal): { value: Promise<T>; give(value: T): void } {
  let give: (value: T) => void = () => {};
  const value = new Promise<T>((resolve, reject) => {
    give = resolve;
    if (signal.aborted) reject(new Interrupted());
    signal.addEventListener("abort", () => reject(new Interrupted()));
  });
  value.catch(() => {});
  return { value, give };
}

const secondsToCreate = (...types: string[]): number =>
  types.reduce((sum, type) => sum + (typicalSeconds({ type, action: "create", diffs: [] }) ?? 0), 0);

/**
 * Makes a cluster that has no control plane yet. The control plane starts once the roles and subnets exist, nodes wait
 * for the finished network, and the issuer goes back to the iam stack for the OIDC provider and IRSA roles.
 */
export async function installStacks(run: Run, diff: StackDiff): Promise<Outputs> {
  const { spec } = diff;
  const inputs = stackInputs(diff, diff.upstream);
  const [iam, network, cluster] = await runTogether<[IamOutputs, NetworkOutputs, ClusterOutputs]>(run, (shared) => {
    const subnets = awaitHandover<NetworkOutputs>(shared.signal);
    const issuer = awaitHandover<string>(shared.signal);

    const roles = applyStack(shared, diff, "iam", { input: inputs.iam });
    const networkDone = applyStack(shared, diff, "network", {
      input: inputs.network,
      typicalSeconds: natGatewayCount(spec.network) > 0 ? secondsToCreate(TYPE.natGateway) : undefined,
      onHandover: (handover) => handover.key === "subnets" && subnets.give(handover.value),
    });
    const iamDone = roles.then(async (first) => {
      if (!spec.iam.oidc) return first;
      const input = { ...inputs.iam, issuer: await issuer.value };
      return applyStack(shared, diff, "iam", { input, note: "OIDC" });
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
      return applyStack(shared, diff, "cluster", {
        input: { ...stackInputs(diff, { iam, network }).cluster, first: true },
        replace: failedResources(diff.snapshot),
        typicalSeconds: secondsToCreate(TYPE.cluster, TYPE.nodeGroup, TYPE.addon),
        onHandover: (handover) => handover.key === "issuer" && issuer.give(handover.value),
      });
    });
    return [iamDone, networkDone, clusterDone];
  });
  return { iam, network, cluster };
}
