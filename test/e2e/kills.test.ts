import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { contents } from "./support/account.ts";
import { cli, LONG, succeed, withRig, writeConfig } from "./support/rig.ts";

const SEED = Number(process.env.RIG_SEED ?? 1);

const first = {
  name: "demo",
  network: { zones: 2 },
  nodeGroups: [{ name: "web", desired: 1 }],
  podIdentities: [
    { namespace: "apps", serviceAccount: "api", policyArns: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"] },
  ],
};
const second = {
  name: "demo",
  network: { zones: 2, nat: "per-zone" },
  nodeGroups: [
    { name: "web", desired: 1, instanceTypes: ["m6i.large"] },
    { name: "own", type: "self-managed", desired: 1 },
  ],
  addons: ["aws-ebs-csi-driver"],
};
const LIFE = [
  { config: first, args: ["up", "--yes"] },
  { config: second, args: ["up", "--yes", "--allow-removals"] },
  { config: second, args: ["destroy", "--yes"] },
];

const nameOf = ({ service, action }) => `${service}:${action}`;

/** The account after each command of an undisturbed life, and the kinds of write that each makes, as they come. */
const expected = LIFE.map(() => {
  const stage = {};
  stage.promise = new Promise((resolve, reject) => Object.assign(stage, { resolve, reject }));
  return stage;
});
const undisturbed = withRig(async (rig) => {
  for (const [index, { config, args }] of LIFE.entries()) {
    writeConfig(rig, config);
    const { writes } = await succeed(rig, args);
    expected[index].resolve({ contents: await contents(rig), writes: writes.map(nameOf) });
  }
}).catch((error) => {
  for (const { reject } of expected) reject(error);
});
afterAll(() => undisturbed);

/**
 * A point is the nth write of some kind, before or after it takes effect. Kinds are drawn evenly, or the many writes
 * of checkpoints would crowd out the one that makes the cluster.
 */
function pointIn(writes, [kind, nth, afterEffect]) {
  const kinds = [...new Set(writes)].sort();
  const match = kinds[kind % kinds.length];
  // How many checkpoints are written varies a little from run to run.
  const count = Math.ceil(writes.filter((write) => write === match).length * (match === "s3:PutObject" ? 0.8 : 1));
  return { match, nth: 1 + (nth % count), afterEffect };
}

const draw = fc.tuple(
  fc.noBias(fc.nat(9999)),
  fc.noBias(fc.nat(9999)),
  fc.noBias(fc.nat(3)).map((n) => n > 0),
);
const drawn = fc
  .sample(fc.tuple(draw, draw, draw), { seed: SEED, numRuns: 8 })
  .map((draws) => (writes, index) => pointIn(writes, draws[index]));
/** Where the most is at stake, which chance may miss. */
const chosen = [
  ["eks:CreateCluster", "ec2:CreateNatGateway", "eks:DeleteCluster"],
  ["ec2:CreateVpc", "eks:CreateNodegroup", "ec2:DeleteVpc"],
].map((matches) => (_, index) => ({ match: matches[index], nth: 1, afterEffect: true }));
const LIVES = LONG ? [...chosen, ...drawn] : chosen.slice(0, 1);

test.concurrent.for(LIVES.map((pointOf, index) => ({ pointOf, life: index + 1 })))(
  "life $life, killed in up, in an update and in destroy, ends as an undisturbed one",
  ({ pointOf, life }) =>
    withRig(async (rig) => {
      for (const [index, { config, args }] of LIFE.entries()) {
        const stage = await expected[index].promise;
        const { match, nth, afterEffect } = pointOf(stage.writes, index);
        const where = `life ${life}, command ${index}: ${afterEffect ? "after" : "before"} ${match} number ${nth}`;
        writeConfig(rig, config);
        const run = rig.spawn(["eks-install", ...args]);
        const kill = rig.faults.killAt(nth, run.killTree, { match, afterEffect });
        expect((await run.result).code, `${where}\n${run.output.stderr}`).toBe(137);
        kill.release();

        await succeed(rig, ["unlock", "--yes"]);
        const again = await cli(rig, args);
        expect(again.code, `${where}\n${again.stderr}`).toBe(0);
        expect(await contents(rig), where).toEqual(stage.contents);
        console.log(`recovered: ${where}`);
      }
    }),
);
