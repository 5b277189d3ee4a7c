import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { accountOf, contents, positionOf } from "./support/account.ts";
import { succeed, withRig, writesOutsideState } from "./support/rig.ts";

const TYPES = [
  { type: "managed", addons: "aws-ebs-csi-driver", nodes: 2 },
  { type: "self-managed", addons: "external-dns", nodes: 2 },
  { type: "fargate", addons: "external-dns" },
  { type: "auto", addons: "amazon-cloudwatch-observability" },
];

test.concurrent.for(TYPES)(
  "a $type cluster is made from flags, used, left alone and destroyed",
  ({ type, addons, nodes }) =>
    withRig(async (rig) => {
      const account = accountOf(rig, "demo");
      const before = await contents(rig);
      const args = ["up", "--name", "demo", "--nodegroup-type", type, "--addons", addons, "--yes", "--json"];
      const first = await succeed(rig, args);
      expect(JSON.parse(first.stdout)).toMatchObject({ name: "demo", changed: true, nodes: { status: "ready" } });
      expect((await rig.aws("eks", "describe-cluster", "--name", "demo")).cluster.status).toBe("ACTIVE");

      const listed = await rig.run(["kubectl", "get", "nodes", "-o", "json"]);
      expect(listed.code, listed.stderr).toBe(0);
      if (nodes) expect(JSON.parse(listed.stdout).items).toHaveLength(nodes);

      // Fargate has no Pod Identity, so there the add-on's role comes through the OIDC provider.
      const addon = await account.addon(addons);
      expect(addon.status).toBe("ACTIVE");
      if (type === "fargate") {
        expect(addon.serviceAccountRoleArn).toMatch(/:role\/eks-install-demo-/);
        expect(positionOf(first.calls, "CreateOpenIDConnectProvider")).toBeGreaterThan(
          positionOf(first.calls, "CreateCluster"),
        );
      } else expect(addon.podIdentityAssociations).toHaveLength(1);

      const second = await succeed(rig, args);
      expect(JSON.parse(second.stdout).changed).toBe(false);
      expect(writesOutsideState(second.calls)).toEqual([]);

      const elsewhere = type === "managed" ? {} : rig.otherMachine();
      const gone = await succeed(rig, ["destroy", "--name", "demo", "--region", rig.region, "--yes"], elsewhere);
      expect(await contents(rig)).toEqual(before);
      expect(positionOf(gone.calls, "DeleteCluster")).toBeLessThan(positionOf(gone.calls, "DeleteVpc"));
      expect(positionOf(gone.calls, "DeleteVpc")).toBeLessThan(positionOf(gone.calls, "DeleteRole"));

      const again = await succeed(rig, ["destroy", "--name", "demo", "--yes"]);
      expect(again.stdout).toMatch(/Nothing to destroy/);
      expect(again.writes).toEqual([]);
      const kubeconfig = join(rig.home, ".kube", "config");
      expect(existsSync(kubeconfig) && parse(readFileSync(kubeconfig, "utf8")).contexts).toEqual([]);
    }),
);
