import { readFileSync } from "node:fs";
import { join } from "node:path";
import { EventBridge } from "@aws-sdk/client-eventbridge";
import { SQS } from "@aws-sdk/client-sqs";
import { expect, test } from "vitest";
import { accountOf } from "./support/account.ts";
import { LONG, succeed, useRig, writeConfig } from "./support/rig.ts";

const rig = await useRig();
const account = accountOf(rig, "apps");
const config = {
  name: "apps",
  nodeGroups: [{ name: "web" }, { name: "old", desired: 1 }],
  podIdentities: [{ preset: "karpenter" }],
};

// The provider waits for about half a minute on each write to a queue.
test.runIf(LONG)(
  "the Karpenter preset brings its queue, rules, tags and Helm command, and CI its summary",
  async () => {
    writeConfig(rig, config);
    const env = {
      GITHUB_ACTIONS: "true",
      GITHUB_STEP_SUMMARY: join(rig.home, "summary"),
      GITHUB_OUTPUT: join(rig.home, "outputs"),
    };
    const { stdout } = await succeed(rig, ["up", "--yes"], { env });

    const [queue] = (await new SQS(rig.clientConfig()).listQueues({})).QueueUrls;
    expect(stdout).toMatch(new RegExp(`helm .*interruptionQueue=${queue.split("/").at(-1)}`, "s"));
    expect((await new EventBridge(rig.clientConfig()).listRules({})).Rules).toHaveLength(5);
    const { Tags } = await account.ec2.describeTags({ Filters: [{ Name: "key", Values: ["karpenter.sh/discovery"] }] });
    expect(Tags.map(({ ResourceType }) => ResourceType).sort()).toEqual([
      "security-group",
      "subnet",
      "subnet",
      "subnet",
    ]);
    expect(readFileSync(env.GITHUB_STEP_SUMMARY, "utf8")).toContain("create cluster apps");
    expect(readFileSync(env.GITHUB_OUTPUT, "utf8")).toContain((await account.cluster()).arn);
  },
);

test.runIf(LONG)(
  "a brought OIDC provider is trusted and left alone, and --no-drain removes a group out of reach",
  async () => {
    const Url = (await account.cluster()).identity.oidc.issuer;
    const { OpenIDConnectProviderArn } = await account.iam.createOpenIDConnectProvider({
      Url,
      ClientIDList: ["sts.amazonaws.com"],
      ThumbprintList: [],
    });
    const pod = {
      namespace: "apps",
      serviceAccount: "api",
      irsa: true,
      policyArns: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"],
    };
    writeConfig(rig, {
      ...config,
      iam: { oidcProviderArn: OpenIDConnectProviderArn },
      nodeGroups: [{ name: "web" }],
      podIdentities: [...config.podIdentities, pod],
    });
    rig.eks.setReachable("apps", false);

    const { writes } = await succeed(rig, ["up", "--yes", "--allow-removals", "--no-drain"]);
    expect(writes.filter(({ action }) => /OpenIDConnect/.test(action))).toEqual([]);
    const trusts = (await account.iam.listRoles({})).Roles.map((role) =>
      decodeURIComponent(role.AssumeRolePolicyDocument),
    );
    expect(trusts.filter((trust) => trust.includes(OpenIDConnectProviderArn))).toHaveLength(1);
    expect(await account.groups()).toHaveLength(1);
  },
);
