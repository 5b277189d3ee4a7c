import { Document, isMap, isScalar, visit } from "yaml";
import { configSchema } from "../model/config.ts";
import type { Data } from "./finding.ts";
import { childOf, descriptionOf } from "./shape.ts";

/** YAML that reads the same under YAML 1.1, which other tools use. */
function documentOf(data: Data): Document {
  const document = new Document(data, { aliasDuplicateObjects: false, compat: "yaml-1.1" });
  visit(document, {
    Seq(_, list) {
      list.flow = list.items.every(isScalar) && JSON.stringify(list).length < 70;
    },
    Scalar(_, scalar) {
      // Unquoted, these would be taken for a slip.
      if (typeof scalar.value === "string" && /^([“”„‘’]|(yes|no|on|off|true|false)$)/i.test(scalar.value)) {
        scalar.type = "QUOTE_DOUBLE";
      }
    },
  });
  return document;
}

const STYLE = { lineWidth: 0, flowCollectionPadding: false };

export const renderConfig = (data: Data): string => documentOf(data).toString(STYLE);

const SELF_EVIDENT = ["name", "region"];

/** A file to start from: the line that editors read, `notes`, and a word on each setting. */
export function renderStarter(data: Data, schemaPath: string, notes: string[]): string {
  const document = documentOf(data);
  for (const { key } of isMap(document.contents) ? document.contents.items : []) {
    if (!isScalar(key) || SELF_EVIDENT.includes(String(key.value))) continue;
    key.spaceBefore = true;
    key.commentBefore = ` ${descriptionOf(childOf(configSchema, String(key.value))).split(" Unset:")[0]}`;
  }
  const header = [
    `yaml-language-server: $schema=${schemaPath}`,
    "`eks-install preview` shows the plan and its cost; `eks-install up` applies it.",
    ...notes.flatMap((note) => note.split("\n")),
  ];
  return `${header.map((line) => `# ${line}\n`).join("")}\n${document.toString(STYLE)}`;
}
