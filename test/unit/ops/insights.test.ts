import { expect, test } from "vitest";
import { upgradeInsights } from "../../../src/aws/insights.ts";
import { awsError, fakeAws, json } from "./support.ts";

const insight = (id, status, kubernetesVersion) => ({
  id,
  name: id,
  category: "UPGRADE_READINESS",
  kubernetesVersion,
  insightStatus: { status, reason: `${id} was seen.` },
});

test("every page is read, in the cluster's region, and only versions on the way count", async () => {
  const pages = {
    first: { insights: [insight("fine", "PASSING", "1.36"), insight("skew", "WARNING", "1.36")], nextToken: "empty" },
    empty: { insights: [], nextToken: "last" },
    last: {
      insights: [insight("apis", "ERROR", "1.37"), insight("later", "ERROR", "1.38"), insight("unsure", "UNKNOWN")],
    },
  };
  const resources = [
    { kubernetesResourceUri: "/apis/old/v1/things", insightStatus: { status: "ERROR" } },
    { kubernetesResourceUri: "/apis/new/v1/things", insightStatus: { status: "PASSING" } },
  ];
  const aws = fakeAws(({ path, body }) =>
    path.endsWith("/insights")
      ? json(pages[JSON.parse(`${body}`).nextToken ?? "first"])
      : json({ insight: { recommendation: "Move on.", resources } }),
  );

  const { errors, warnings } = await upgradeInsights(aws, "prod", "1.37");

  expect(errors).toEqual([
    {
      where: "apis",
      message: "apis was seen. Affected: /apis/old/v1/things.",
      hint: expect.stringMatching(/^Move on\./),
    },
  ]);
  expect(warnings.map(({ where }) => where)).toEqual(["skew", "unsure"]);
  expect(aws.requests[0]).toMatchObject({ hostname: "eks.eu-west-1.amazonaws.com", path: "/clusters/prod/insights" });
  expect(JSON.parse(aws.requests[0].body).filter).toEqual({ categories: ["UPGRADE_READINESS"] });
});

test("a cluster that EKS has not looked at yet has nothing in the way", async () => {
  expect(
    await upgradeInsights(
      fakeAws(() => json({})),
      "prod",
      "1.37",
    ),
  ).toEqual({ errors: [], warnings: [] });
});

test("an error counts even when its details may not be read", async () => {
  const aws = fakeAws(({ path }) =>
    path.endsWith("/insights")
      ? json({ insights: [insight("apis", "ERROR", "1.37")] })
      : awsError(403, "AccessDeniedException"),
  );
  expect((await upgradeInsights(aws, "prod", "1.37")).errors).toMatchObject([{ message: "apis was seen." }]);
});

test("a denied list is a warning, and any other failure stops the upgrade", async () => {
  const failing = (status, type) =>
    upgradeInsights(
      fakeAws(() => awsError(status, type)),
      "prod",
      "1.37",
    );
  expect((await failing(403, "AccessDeniedException")).warnings[0].hint).toContain("eks:ListInsights");
  await expect(failing(500, "ServerException")).rejects.toThrow("ServerException");
});
