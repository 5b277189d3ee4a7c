import { quote } from "shlex";
import { kubeconfigPaths } from "../kube/kubeconfig-file.ts";
import { style } from "./style.ts";
import { wrap } from "./text.ts";

/** Something to paste, on a line of its own and never folded. */
export const toRun = (title: string, command: string): string =>
  `${title}\n${style.cyan(command.replace(/^/gm, "  "))}`;

/** Where the context went, and a kubectl command that will find it there. */
export function renderKubeconfig(
  { path, context, isCurrent = true }: { path: string; context: string; isCurrent?: boolean },
  env: NodeJS.ProcessEnv,
  query = "get nodes",
): string {
  const option = kubeconfigPaths({ env }).includes(path) ? "" : ` --kubeconfig ${quote(path)}`;
  if (isCurrent) return toRun(wrap(`The current context in ${path} is ${context}. Try:`), `kubectl${option} ${query}`);
  return toRun(
    wrap(`Its context in ${path} is ${context}, which is not the current one. Try:`),
    `kubectl${option} --context ${quote(context)} ${query}`,
  );
}
