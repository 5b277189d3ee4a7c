import type { Config } from "../../model/config.ts";
import type { Finding } from "../finding.ts";
import { accessRules } from "./access.ts";
import { tagRules } from "./common.ts";
import { groupRules } from "./groups.ts";
import { iamRules } from "./iam.ts";
import { networkRules } from "./network.ts";
import { placeholderRules } from "./placeholders.ts";
import { workloadRules } from "./workloads.ts";

/** The rules between settings that need no look at AWS. A setting that would have no effect breaks one too. */
export const brokenRules = (config: Config): Finding[] => [
  ...tagRules(config.tags, []),
  ...networkRules(config),
  ...iamRules(config),
  ...accessRules(config),
  ...groupRules(config),
  ...workloadRules(config),
  ...placeholderRules(config),
];
