import { factsOf } from "../aws/facts.ts";
import type { Live } from "../aws/live.ts";
import type { Config } from "../model/config.ts";
import { Refusal } from "../model/errors.ts";
import type { Spec } from "../model/spec.ts";
import { resolveSpec } from "../resolve/index.ts";
import { isFinished, lastApplied, latestRevision } from "../state/record.ts";
import type { ClusterRecord, Revision } from "../state/record-schema.ts";
import { stateTag } from "../state/store/index.ts";
import type { ClusterRef } from "./target.ts";
import { upgradeRoute } from "./upgrade-route.ts";

/**
 * The Spec whose choices a plan keeps. After a run that failed it is the applied one, apart from what cannot be taken
 * back and has happened: a move of the control plane, and a key.
 */
export function specInForce(record: ClusterRecord, { cluster }: Pick<Live, "cluster">): Spec {
  const [{ spec: applied }, { spec: wanted }] = [lastApplied(record), latestRevision(record)];
  const hasMoved = wanted.version !== applied.version && wanted.version === cluster?.version;
  const hasKey = Boolean(cluster?.encryptionConfig?.length);
  return { ...(hasMoved ? wanted : applied), encryption: applied.encryption || (hasKey && wanted.encryption) };
}

/** Makes the open choices for a config. `previous` holds those to keep. With `moveTo`, images and add-ons move too. */
export async function resolveRevision(
  { aws, state }: ClusterRef,
  config: Config,
  previous?: Spec,
  moveTo?: string,
): Promise<Revision> {
  return { config, spec: await resolveSpec(config, { aws, state: stateTag(state), previous, moveTo }) };
}

/**
 * The revisions that an upgrade applies in turn, to reach `to` or else to bring the live version up to date. They are all
 * resolved now, so that a pinned add-on or image that a later version lacks is refused before anything moves.
 */
export async function resolveUpgrade(
  cluster: ClusterRef,
  config: Config,
  live: Live,
  to?: string,
): Promise<[Revision, ...Revision[]]> {
  const { name, aws, record } = cluster;
  const from = live.cluster?.version;
  if (!from || !record) {
    throw new Refusal("no-such-cluster", `${name} has no control plane to upgrade.`, { hint: "Run up to make it." });
  }
  // An upgrade that stopped is finished with its own choices, unless the control plane never moved.
  const wanted = latestRevision(record).spec;
  const spec = wanted.version === from ? wanted : specInForce(record, live);
  const offered = (await factsOf(aws).kubernetesVersions()).map(({ version }) => version);
  const recorded = { version: spec.version, isFinished: isFinished(record) };
  const revisions: Revision[] = [];
  for (const { version, repin } of upgradeRoute({ from, to: to ?? from, offered, live, recorded })) {
    const previous = revisions.at(-1)?.spec ?? spec;
    revisions.push(await resolveRevision(cluster, { ...config, version }, previous, repin ? version : undefined));
  }
  return revisions as [Revision, ...Revision[]];
}
