import { clusterProgram } from "./cluster/index.ts";
import { iamProgram } from "./iam.ts";
import type { Exchange, Inputs, StackName } from "./inputs.ts";
import { networkProgram } from "./network.ts";
import type { Outputs } from "./outputs.ts";
import type { Pending } from "./scope.ts";

/**
 * Programs look nothing up, catch nothing and never return before all is declared: to the engine, a resource that was
 * not declared is one to delete. Their logical names are in users' state, where a renamed resource is a deleted one.
 */
export const programs: { [S in StackName]: (input: Inputs[S], exchange: Exchange) => Pending<Outputs[S]> } = {
  iam: iamProgram,
  network: networkProgram,
  cluster: clusterProgram,
};
