import { readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Tools } from "../../types.ts";
import { cachedFolder } from "../cache.ts";
import { declaredIn, type Members, nestedTypes, providerMembers, SDK } from "./declarations.ts";
import { startProvider } from "./process.ts";
import type { Block, Schema as TerraformSchema } from "./protocol.ts";
import { type Field, type ObjectShape, PROVIDER, type Schema, type Shape, schemaFile } from "./shape.ts";
import { succeeded, terraformAt } from "./terraform.ts";

const MODULES = ["index", "autoscaling", "cloudwatch", "ec2", "eks", "iam", "kms", "sqs", "ssm", "vpc"];

/** A folder with one file for each Pulumi token, so that a plugin reads only what it uses. */
export function cacheSchema(tools: Tools): Promise<string> {
  const sources = ["schema.ts", "declarations.ts", "shape.ts", "protocol.ts"].map((f) => new URL(f, import.meta.url));
  const contents = [...sources, join(SDK, "package.json")].map((file) => readFileSync(file, "utf8"));
  const key = [basename(tools.terraformProviderAws), ...contents].join();
  return cachedFolder(tools.cache, "aws-schema", key, async (folder) => {
    const { socket, stop } = startProvider(tools.terraformProviderAws);
    const all = succeeded(await terraformAt(socket).call("GetSchema", {}).finally(stop), "reading the schema");
    const nested = nestedTypes();
    const write = (token: string, type: string, { block, version = 0 }: TerraformSchema, members: Members) => {
      // SDKv2 adds an optional id to every resource.
      const framework = !block.attributes.some(({ name, optional }) => name === "id" && optional);
      const shape = fromBlock(block);
      applyNames(shape, members, nested);
      const schema: Schema = { ...shape, type, version, framework };
      return writeFile(schemaFile(folder, token), JSON.stringify(schema));
    };
    await write(PROVIDER, "aws", all.provider, providerMembers());
    const [resources, data] = [bySpelling(all.resources), bySpelling(all.data)];
    for (const { token, module, member, isFunction, members } of MODULES.flatMap(declaredIn)) {
      const table = isFunction ? data : resources;
      const bare = module === "ec2" || module === "index" ? table.get(member.toLowerCase()) : undefined;
      const found = table.get(module + member.toLowerCase()) ?? bare;
      if (found) await write(token, ...found, members);
    }
  });
}

const bySpelling = (schemas: Record<string, TerraformSchema>): Map<string, [string, TerraformSchema]> =>
  new Map(Object.entries(schemas).map((entry) => [entry[0].replace(/^aws|_/g, ""), entry]));

type CtyType = string | ["object", Record<string, CtyType>] | ["map" | "list" | "set", CtyType];

const camel = (name: string): string => name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());

const field = (name: string, shape: Shape): Field => ({ terraform: name, pulumi: camel(name), shape });

function fromType(type: CtyType, parent: Partial<Field>): Shape {
  if (typeof type === "string") return { kind: type as "string" | "number" | "bool" };
  if (type[0] === "object") {
    const fields = Object.entries(type[1]).map(([name, inner]) => ({
      ...field(name, fromType(inner, parent)),
      ...parent,
    }));
    return { kind: "object", fields };
  }
  const each = fromType(type[1], parent);
  return type[0] === "map" ? { kind: "map", each } : { kind: type[0], each, single: false };
}

function fromBlock({ attributes, blocks }: Block): ObjectShape {
  const plain = attributes.map(({ name, type, ...flags }) => ({
    ...field(name, fromType(JSON.parse(type.toString()), { optional: flags.optional || flags.required })),
    ...flags,
  }));
  const nested = blocks.map(({ name, block, nesting, minItems }) => {
    const each = fromBlock(block);
    const shape: Shape = nesting === 1 ? each : { kind: nesting === 3 ? "set" : "list", each, single: false };
    return { ...field(name, shape), block: true, required: Boolean(minItems), optional: !minItems };
  });
  return { kind: "object", fields: [...plain, ...nested] };
}

function applyNames(shape: Shape, members: Members, nested: (type: string) => Members): void {
  if ("each" in shape) applyNames(shape.each, members, nested);
  if (shape.kind !== "object") return;
  const taken = new Set(shape.fields.map(({ pulumi }) => pulumi));
  for (const field of shape.fields) {
    const name = field.pulumi;
    const plurals = [`${name}s`, `${name}es`, name.replace(/y$/, "ies")].filter((plural) => !taken.has(plural));
    field.pulumi = [name, ...plurals].find((candidate) => members.has(candidate)) ?? name;
    const type = members.get(field.pulumi);
    if (type && "single" in field.shape) field.shape.single = !type.includes("[]");
    applyNames(field.shape, nested(type ?? ""), nested);
  }
}
