import { assertAccount } from "../aws/session.ts";
import { Refusal } from "../model/errors.ts";
import { requireConsent } from "../operations/consent.ts";
import { describeHolder, LOCK_KEY, livePids, readLock } from "../state/lock.ts";
import { latestRevision, readRecord } from "../state/record.ts";
import { unlessDamaged } from "../state/stored-json.ts";
import type { Command } from "../ui/invocation.ts";
import { locateCluster } from "./cluster.ts";

export const unlock: Command = async (invocation) => {
  const { name, aws, store } = await locateCluster(invocation);
  // Whatever left the lock may have damaged the record too.
  const record = await unlessDamaged(readRecord(store));
  assertAccount(aws, name, record && latestRevision(record).spec.account);
  const engine = store.within(".pulumi/locks");
  const [holder, engineLocks] = await Promise.all([readLock(store), engine.keys()]);
  if (!holder && engineLocks.length === 0) return { json: { name, unlocked: false }, text: `${name} is not locked.` };

  const who = describeHolder(holder ?? {});
  const alive = livePids(holder ?? {});
  if (alive.length > 0 && !invocation.flags.force) {
    throw new Refusal("still-running", `${name} is locked by ${who}, which is still running.`, {
      hint: `Wait for it to stop, or end it (process ${alive.join(", ")}). If those are other programs, add --force.`,
    });
  }
  const message = `${name} is locked by ${who}. Two runs at once can damage its state. Is that run dead?`;
  await requireConsent(invocation.host, { type: "confirm", message });
  if ((await readLock(store))?.id !== holder?.id) {
    throw new Refusal("state-changed", `Another run has taken the lock on ${name} meanwhile.`, {
      hint: "Wait for it.",
    });
  }
  await engine.remove(engineLocks);
  await store.remove([LOCK_KEY]);
  return {
    json: { name, unlocked: true, holder },
    text: `Removed the lock of ${who}.\nRun that command again: it takes over what was half made.`,
  };
};
