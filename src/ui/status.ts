import type { Status } from "../reports/status/index.ts";
import { renderProblems } from "./error.ts";
import { toRun } from "./next.ts";
import { style } from "./style.ts";
import { table } from "./table.ts";
import { paragraphs } from "./text.ts";

const coloured = (state: string): string => (state === "active" ? state : style.yellow(state));

const listing = (head: string[], rows: string[][]): string | false =>
  rows.length > 0 && table([head.map((title) => style.dim(title)), ...rows]);

/** `upgrade` is the command line that upgrades this cluster. */
export function renderStatus(status: Status, upgrade: string): string {
  const { name, region, healthy, controlPlane, groups, addons, problems, notes } = status;
  const { support, supportEnds, upgrades = [] } = controlPlane;
  const supported = support === "none" ? "no longer supported" : support && `${support} support`;
  const facts = [
    coloured(controlPlane.state),
    controlPlane.version && `Kubernetes ${controlPlane.version}`,
    supported && `${supported}${supportEnds ? ` until ${supportEnds}` : ""}`,
  ];
  const newerAddons = addons.some((addon) => addon.upgrade);

  return paragraphs(
    `${style.bold(name)} in ${region} is ${healthy ? style.green("healthy") : style.red.bold("unhealthy")}.\n` +
      `Control plane: ${facts.filter(Boolean).join(", ")}`,
    listing(
      ["GROUP", "TYPE", "STATE", "VERSION", "READY"],
      groups.map(({ name, type, state, version = "", ready, wanted }) => [
        name,
        type,
        coloured(state),
        version,
        wanted === undefined ? `${ready ?? ""}` : `${ready ?? "?"} of ${wanted}`,
      ]),
    ),
    listing(
      ["ADD-ON", "STATE", "VERSION", newerAddons ? "NEWER" : ""],
      addons.map(({ name, state, version = "", upgrade = "" }) => [name, coloured(state), version, upgrade]),
    ),
    problems.length > 0 && `${style.bold("Problems")}\n${renderProblems(problems)}`,
    notes.join("\n"),
    healthy &&
      (upgrades.length > 0
        ? toRun(`Available upgrades: Kubernetes ${upgrades.join(", ")}`, `${upgrade} --to ${upgrades.at(-1)}`)
        : newerAddons && toRun("To move add-ons and images to their current releases:", upgrade)),
  );
}
