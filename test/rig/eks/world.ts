import { setTimeout as sleep } from "node:timers/promises";
import type { ServiceContext } from "../types.ts";
import { Account } from "./account.ts";
import { type AddonOffer, catalogue } from "./catalogue.ts";
import { found, inUse } from "./errors.ts";
import type { Call, ClusterState } from "./state.ts";
import { DEFAULT_VERSION } from "./versions.ts";

/**
 * The operations that go on after their reply, with their seconds on AWS. Those for creating, upgrading and deleting
 * a cluster, and for creating and deleting a group, come from public logs; the rest are estimates.
 */
export const SECONDS = {
  CreateCluster: 566,
  DeleteCluster: 180,
  UpdateClusterVersion: 450,
  UpdateClusterConfig: 60,
  AssociateEncryptionConfig: 600,
  CreateNodegroup: 119,
  DeleteNodegroup: 381,
  UpdateNodegroupVersion: 480,
  UpdateNodegroupConfig: 20,
  CreateFargateProfile: 130,
  DeleteFargateProfile: 130,
  CreateAddon: 45,
  UpdateAddon: 30,
  DeleteAddon: 5,
  AssociateIdentityProviderConfig: 600,
  DisassociateIdentityProviderConfig: 600,
  CreateCapability: 180,
  UpdateCapability: 60,
  DeleteCapability: 60,
};

export type SlowAction = keyof typeof SECONDS;

export interface Hold {
  /** Resolves when the operation has been accepted and is being held. */
  reached: Promise<void>;
  /** Lets it finish, and resolves when it has. */
  release(): Promise<void>;
}

/** All that the emulated EKS knows, in every region. */
export class World {
  readonly clusters = new Map<string, ClusterState>();
  readonly addons: AddonOffer[] = catalogue();
  defaultVersion = DEFAULT_VERSION;
  /** Instance types that cannot be launched, as patterns. */
  noCapacity: string[] = [];
  /** Whether the account is on AWS's free plan, which launches only the types that are eligible for the free tier. */
  freePlan = false;
  /** Rises whenever the rest of the account changes. */
  revision = 0;
  readonly failures = new Set<SlowAction>();
  private readonly holds = new Map<SlowAction, (finish: () => Promise<void>) => void>();
  private readonly accounts = new Map<string, Account>();
  private readonly running = new Set<Promise<unknown>>();
  private readonly stopping = new AbortController();

  constructor(readonly context: ServiceContext) {}

  account(region: string, id: string): Account {
    const account = this.accounts.get(`${id}/${region}`) ?? new Account(this.context.internal(region, id));
    this.accounts.set(`${id}/${region}`, account);
    return account;
  }

  /** Milliseconds on the rig for seconds on AWS. */
  scaled(seconds: number): number {
    return seconds * 1000 * this.context.latency;
  }

  /** How long EKS waits for nodes or evictions. Never nothing, since their cause may be on its way. */
  patience(): number {
    return Math.max(this.scaled(900), 10_000);
  }

  pause(milliseconds: number): Promise<void> {
    return sleep(milliseconds, undefined, { signal: this.stopping.signal });
  }

  hold(action: SlowAction): Hold {
    const held = new Promise<() => Promise<void>>((resolve) => this.holds.set(action, resolve));
    return { reached: held.then(() => {}), release: async () => (await held)() };
  }

  /**
   * Does the slow part of an operation. Without latency it is done before the reply is sent, so that the first poll
   * sees the end. `work` learns whether a test asked for this operation to fail.
   */
  async later(action: SlowAction, work: (fails: boolean) => Promise<void>, seconds = SECONDS[action]): Promise<void> {
    const fails = this.failures.delete(action);
    const finish = (): Promise<void> => this.track(work(fails));
    const hold = this.holds.get(action);
    this.holds.delete(action);
    if (hold) return hold(finish);
    if (this.context.latency === 0) return finish();
    this.pause(this.scaled(seconds))
      .then(finish)
      .catch((error) => this.stopping.signal.aborted || console.error(`The emulated ${action} broke:`, error));
  }

  private track(job: Promise<void>): Promise<void> {
    this.running.add(job);
    return job.finally(() => this.running.delete(job));
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.allSettled(this.running);
    await Promise.all([...this.clusters.values()].map(({ kube }) => kube?.stop()));
    for (const account of this.accounts.values()) account.close();
  }
}

export const keyOf = ({ caller, region }: Call, name: string): string => `${caller.account}/${region}/${name}`;

export const clusterOf = (call: Call, name: string): ClusterState =>
  found(call.world.clusters.get(keyOf(call, name)), `No cluster found for name: ${name}.`);

/** A cluster that has a control plane and is keeping it. */
export function liveClusterOf(call: Call, name: string): ClusterState {
  const cluster = clusterOf(call, name);
  const { status } = cluster.data;
  if (status !== "ACTIVE" && status !== "UPDATING") throw inUse(`Cluster '${name}' is not in ACTIVE status: ${status}`);
  return cluster;
}
