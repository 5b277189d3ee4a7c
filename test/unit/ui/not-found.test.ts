import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import * as session from "../../../src/aws/session.ts";
import { notFoundHint } from "../../../src/commands/not-found.ts";

import { status } from "../../../src/commands/status.ts";
import * as reader from "../../../src/reports/status/index.ts";
import * as records from "../../../src/state/record.ts";
import * as stores from "../../../src/state/store/index.ts";
import { useHome } from "./support.ts";

const home = useHome();
const aws = { region: "us-west-2", account: "111122223333" };

test.each([
  ["prod", "eu-west-1:111122223333", [], "Did you mean --region eu-west-1?"],
  ["prod", "us-west-2:444455556666", [], "in account 444455556666"],
  ["prod", "us-west-2:111122223333", [], /^Check --region/],
  ["pro", "eu-west-1:111122223333", ["dev", "prod"], "Did you mean --name prod?"],
  ["shop", "eu-west-1:111122223333", ["dev", "prod"], "Clusters there: dev, prod."],
  ["shop", "eu-west-1:111122223333", new Error("denied"), /^Check --region/],
])("%s, with prod in the kubeconfig at %s and a state of %j", async (name, place, held, hint) => {
  const KUBECONFIG = join(home.path, "config");
  writeFileSync(KUBECONFIG, `clusters:\n- name: eks-install/arn:aws:eks:${place}:cluster/prod\n`);
  vi.spyOn(records, "listRecords").mockImplementation(async () => {
    if (held instanceof Error) throw held;
    return held.map((name) => ({ applied: { spec: { name } } }));
  });
  expect(await notFoundHint({ flags: {}, io: { env: { KUBECONFIG } } }, { name, aws })).toMatch(hint);
});

test("the commands that status prints reach the cluster that it looked at", async () => {
  vi.spyOn(session, "connect").mockResolvedValue(aws);
  vi.spyOn(stores, "openState").mockResolvedValue({ within: () => ({}) });
  vi.spyOn(records, "readRecord").mockResolvedValue({ applied: { spec: {} } });
  writeFileSync(join(home.path, "my prod.yaml"), "name: prod\n");
  const found = {
    healthy: true,
    controlPlane: { upgrades: ["1.37"] },
    groups: [],
    addons: [],
    problems: [],
    notes: [],
  };
  vi.spyOn(reader, "readStatus").mockResolvedValue(found);
  const { text } = await status({
    flags: { file: "my prod.yaml", profile: "live", state: "s3://mine", json: true },
    io: { cwd: home.path },
  });
  expect(text).toContain(
    "upgrade --name prod --region us-west-2 --state s3://mine --file 'my prod.yaml' --profile live --to 1.37",
  );
});
