import { DescribeInsightCommand, EKSClient, type InsightSummary, paginateListInsights } from "@aws-sdk/client-eks";
import type { Problem } from "../model/errors.ts";
import { compareVersions } from "../model/versions.ts";
import { isDenied, isNotFound, unless } from "./errors.ts";
import { collect } from "./pages.ts";
import type { Aws } from "./session.ts";

const RESOURCES_SHOWN = 5;

async function explain(aws: Aws, clusterName: string, summary: InsightSummary): Promise<Problem> {
  const read = aws.client(EKSClient).send(new DescribeInsightCommand({ clusterName, id: summary.id }));
  const insight = (await unless(read, isDenied, isNotFound))?.insight;
  const affected = (insight?.resources ?? [])
    .filter((resource) => resource.insightStatus?.status !== "PASSING")
    .flatMap((resource) => resource.kubernetesResourceUri ?? resource.arn ?? []);
  const more = affected.length > RESOURCES_SHOWN ? ` and ${affected.length - RESOURCES_SHOWN} more` : "";
  return {
    where: summary.name,
    message: [
      summary.insightStatus?.reason ?? summary.description,
      affected.length > 0 && `Affected: ${affected.slice(0, RESOURCES_SHOWN).join(", ")}${more}.`,
    ]
      .filter(Boolean)
      .join(" "),
    hint: [
      insight?.recommendation,
      `EKS looks again once a day, or now with: aws eks start-insights-refresh --cluster-name ${clusterName} --region ${aws.region}`,
    ]
      .filter(Boolean)
      .join(" "),
  };
}

/** What EKS has found that stands in the way of any version up to `toVersion`. */
export async function upgradeInsights(
  aws: Aws,
  name: string,
  toVersion: string,
): Promise<{ errors: Problem[]; warnings: Problem[] }> {
  const pages = paginateListInsights(
    { client: aws.client(EKSClient) },
    { clusterName: name, filter: { categories: ["UPGRADE_READINESS"] } },
  );
  const listed = collect(pages, (page) => page.insights);
  const all = await unless(listed, isDenied);
  if (!all) {
    const message = "These credentials may not read EKS's upgrade insights, so they were not checked.";
    return { errors: [], warnings: [{ message, hint: "Allow eks:ListInsights and eks:DescribeInsight." }] };
  }
  const onTheWay = all.filter(
    ({ kubernetesVersion = toVersion }) => compareVersions(kubernetesVersion, toVersion) <= 0,
  );
  const withStatus = (...statuses: string[]) =>
    Promise.all(
      onTheWay.filter((it) => statuses.includes(`${it.insightStatus?.status}`)).map((it) => explain(aws, name, it)),
    );
  const [errors, warnings] = await Promise.all([withStatus("ERROR"), withStatus("WARNING", "UNKNOWN")]);
  return { errors, warnings };
}
