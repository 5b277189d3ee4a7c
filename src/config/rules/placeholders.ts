import type { Config } from "../../model/config.ts";
import { isMap, type Path, pathText, valueAt } from "../finding.ts";
import { descendants, type Findings, fault } from "./common.ts";

/** What a shell, envsubst, Terraform, CloudFormation, Helm or a tutorial leaves to be filled in. */
const PLACEHOLDER = /\$\{[^}]*\}|\$\([^)]*\)|\$(?!LATEST\b)[A-Z][A-Z\d_]+\b|\{\{.*?\}\}|<[A-Za-z][\w -]*>/g;

/** IAM's own variables: a condition key, perhaps with a default, or one of its three escapes. */
const POLICY_VARIABLE = /^\$\{([*?$]|(?!(env|opt|self):)[\w./-]+:[A-Za-z][^}]*)\}$/;
/** EKS fills these in for each session. */
const USERNAME_VARIABLE = /^\{\{\w+\}\}$/;

const POLICY = /^(addons|podIdentities)\[\d+\]\.policy\b/;
/** Text for other programs, which may have variables of their own. */
const FOR_OTHERS = /^(addons\[\d+\]\.values|nodeGroups\[\d+\]\.(nodeadm|bottlerocket|\w+ExtraArgs))\b/;
/** A script expands its own variables, a key's comment is free text, and state under an odd name must still open. */
const UNCHECKED = /^(state|nodeGroups\[\d+\]\.(preBootstrapCommands|ssh\.publicKey))\b/;

function* leftoversIn(config: Config, text: string, path: Path): Findings {
  const setting = pathText(path);
  const isForOthers = FOR_OTHERS.test(setting);
  if (UNCHECKED.test(setting) || (isForOthers && !text.startsWith("arn:"))) return;
  for (const found of new Set(text.match(PLACEHOLDER))) {
    if (isForOthers && !/^\$\{[A-Z\d_]+\}$/.test(found)) continue;
    if (path.at(-1) === "username" && USERNAME_VARIABLE.test(found)) continue;
    if (!POLICY.test(setting) || !POLICY_VARIABLE.test(found)) {
      yield fault(path, `has the placeholder ${found}`, "Variables are not expanded: fill it in first.");
    } else if (valueAt(config, [...path.slice(0, 3), "Version"]) === "2008-10-17") {
      yield fault(path, `has ${found}, which the policy's Version takes for plain text`, "Write 2012-10-17 there.");
    }
  }
}

/** AWS would take a placeholder for part of a name, and a policy with one would match nothing. */
export function* placeholderRules(config: Config): Findings {
  for (const [value, path] of descendants(config, [])) {
    if (typeof value === "string") yield* leftoversIn(config, value, path);
    for (const key of isMap(value) ? Object.keys(value) : []) yield* leftoversIn(config, key, [...path, key]);
  }
}
