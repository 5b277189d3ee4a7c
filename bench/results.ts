import { SECONDS } from "../test/rig/eks/world.ts";
import { median } from "./measure.ts";
import type { Row } from "./rows.ts";
import type { Findings, Samples } from "./session.ts";
import type { Size } from "./shapes.ts";

interface Figure {
  median: number;
  seconds: number[];
  megabytes?: number;
}

export interface Result {
  id: string;
  work: string;
  ours?: Figure;
  peer?: Figure & { command: string };
  ratio?: number;
  target?: number;
  met?: boolean;
}

/** What no tool can avoid on a first install: control plane, then nodes, then the slowest add-on that needs them. */
export const chainSeconds = (latency: number): number =>
  latency * (SECONDS.CreateCluster + SECONDS.CreateNodegroup + SECONDS.CreateAddon);

const judged = (ratio: number, target?: number) => ({
  ratio,
  target,
  met: target === undefined ? undefined : ratio <= target,
});

/** A row's figures, followed by those that are worked out from the same runs. */
export function resultsOf(id: string, row: Row, findings: Record<Size, Findings>): Result[] {
  const { samples, latency } = findings[row.size];

  /** `less` is what to take off each run's time. */
  function compare(
    head: Pick<Result, "id" | "work" | "target">,
    less: (samples: Samples, run: number) => number,
  ): Result {
    const figure = (kept: Samples): Figure => {
      const seconds = kept.seconds.map((time, run) => time - less(kept, run));
      return { median: median(seconds), seconds, megabytes: kept.megabytes };
    };
    const ours = figure(samples[row.ours] as Samples);
    if (!row.peer) return { ...head, ours };
    const peer = { command: row.peer, ...figure(samples[row.peer] as Samples) };
    return { ...head, ours, peer, ...judged(ours.median / peer.median, head.target) };
  }

  const results = [
    compare({ id, work: row.work, target: row.target }, () => (row.ours === "up" ? chainSeconds(latency) : 0)),
  ];
  if (row.ours === "destroy") {
    const head = { id: `${id}-less-pause`, work: "destroy, less the provider's random pause" };
    results.push(compare(head, (kept, run) => kept.pauses[run] ?? 0));
  }
  return row.growth ? [...results, ...growth(id, row, findings)] : results;
}

function growth(id: string, row: Row, { small, large }: Record<Size, Findings>): Result[] {
  const factor = (read: (samples: Samples) => number | undefined) =>
    Number(read(large.samples[row.ours] as Samples)) / Number(read(small.samples[row.ours] as Samples));
  const resources = Number(large.resources?.ours) / Number(small.resources?.ours);
  return Object.entries({ time: factor((kept) => median(kept.seconds)), memory: factor((kept) => kept.megabytes) })
    .filter(([, ratio]) => !Number.isNaN(ratio))
    .map(([what, ratio]) => ({ id: `${id}-${what}`, work: `large over small: ${what}`, ...judged(ratio, resources) }));
}

export function table(results: Result[]): string {
  const time = (figure?: Figure) => (figure ? `${figure.median.toFixed(figure.median < 1 ? 3 : 1)} s` : "");
  const memory = (figure?: Figure) => (figure?.megabytes ? `${figure.megabytes.toFixed(0)} MB` : "");
  const head = ["work", "ours", "peer", "ratio", "at most", "met", "our memory", "peer's memory", "peer's command"];
  const rows = results.map(({ work, ours, peer, ratio, target, met }) => [
    work,
    time(ours),
    time(peer),
    ratio?.toFixed(2) ?? "",
    target?.toFixed(2) ?? "",
    met === undefined ? "" : met ? "yes" : "NO",
    memory(ours),
    memory(peer),
    peer?.command ?? "",
  ]);
  const widths = head.map((_, column) => Math.max(...[head, ...rows].map((cells) => cells[column]?.length ?? 0)));
  return [head, widths.map((width) => "-".repeat(width)), ...rows]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`)
    .join("\n");
}
