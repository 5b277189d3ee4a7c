import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { AwsRequest } from "../types.ts";
import { invalid } from "./errors.ts";

interface Member {
  shape: string;
  location?: "uri" | "querystring";
  locationName?: string;
}

interface Shape {
  type: string;
  members?: Record<string, Member>;
  required?: string[];
  member?: Member;
  key?: Member;
  value?: Member;
  enum?: string[];
  min?: number;
  max?: number;
  pattern?: string;
}

interface Operation {
  name: string;
  http: { method: string; requestUri: string };
  input: Member;
}

export type Input = Record<string, unknown>;

/** AWS's own description of the EKS API, as the AWS CLI ships it: it gives the routes and the first checks. */
export class ApiModel {
  private readonly shapes: Record<string, Shape>;
  private readonly routes: { operation: Operation; path: RegExp }[];

  constructor(bin: string) {
    const lib = join(bin, "..", "lib");
    const python = readdirSync(lib).find((name) => /^python3\.\d\d$/.test(name)) ?? "python3";
    const file = join(lib, python, "site-packages/awscli/botocore/data/eks/2017-11-01/service-2.json");
    const model = JSON.parse(readFileSync(file, "utf8"));
    this.shapes = model.shapes;
    this.routes = Object.values<Operation>(model.operations).map((operation) => ({
      operation,
      path: new RegExp(`^${operation.http.requestUri.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`),
    }));
  }

  private route({ method, url }: AwsRequest) {
    return this.routes.find(({ operation, path }) => operation.http.method === method && path.test(url.pathname));
  }

  actionOf(request: AwsRequest): string {
    return this.route(request)?.operation.name ?? "Unknown";
  }

  /** The request's members from its path, query and body, checked against the model. */
  inputOf(request: AwsRequest): Input {
    const route = this.route(request);
    if (!route) return {};
    const input: Input = request.body.length > 0 ? JSON.parse(String(request.body)) : {};
    const inPath = route.path.exec(request.url.pathname)?.groups ?? {};
    for (const [name, member] of Object.entries(this.shapes[route.operation.input.shape]?.members ?? {})) {
      const wireName = member.locationName ?? name;
      if (member.location === "uri") input[name] = decodeURIComponent(inPath[wireName] ?? "");
      const values = member.location === "querystring" ? request.url.searchParams.getAll(wireName) : [];
      if (values.length === 0) continue;
      const type = this.shapes[member.shape]?.type ?? "string";
      input[name] = { list: values, integer: Number(values[0]), boolean: values[0] === "true" }[type] ?? values[0];
    }
    this.check(route.operation.input, input, "");
    return input;
  }

  private check(member: Member | undefined, value: unknown, path: string): void {
    const shape = member && this.shapes[member.shape];
    if (!shape || value === undefined || value === null) return;
    const refuse = (rule: string): never => {
      throw invalid(`Value ${JSON.stringify(value)} at '${path}' failed to satisfy constraint: Member must ${rule}`);
    };
    const type = Array.isArray(value) ? "list" : typeof value;
    const expected = { structure: "object", map: "object", integer: "number", timestamp: "number" }[shape.type];
    if (type !== (expected ?? shape.type)) refuse(`be of type ${shape.type}`);

    const size =
      typeof value === "number" ? value : (typeof value === "string" ? [...value] : Object.keys(value)).length;
    const measure = type === "number" ? "value" : "length";
    // The service takes an empty map although the model gives tags a minimum.
    if (shape.type !== "map" && size < (shape.min ?? size))
      refuse(`have ${measure} greater than or equal to ${shape.min}`);
    if (size > (shape.max ?? size)) refuse(`have ${measure} less than or equal to ${shape.max}`);
    if (shape.enum && !shape.enum.includes(String(value))) refuse(`satisfy enum value set: [${shape.enum.join(", ")}]`);
    if (shape.pattern && !new RegExp(`${shape.pattern}$`).test(String(value))) {
      refuse(`satisfy regular expression pattern: ${shape.pattern}`);
    }
    if (typeof value !== "object") return;

    const at = (name: string): string => (path ? `${path}.${name}` : name);
    const missing = shape.required?.find((name) => (value as Input)[name] == null);
    if (missing) throw invalid(`Value null at '${at(missing)}' failed to satisfy constraint: Member must not be null`);
    for (const [name, item] of Object.entries(value)) {
      this.check(shape.key, name, path);
      this.check(shape.members?.[name] ?? shape.member ?? shape.value, item, at(name));
    }
  }
}

export interface Paged {
  maxResults?: number;
  nextToken?: string;
}

/** One page of a list, under the reply's own name for it. */
export function page(name: string, items: unknown[], { maxResults, nextToken }: Paged, size = 100): object {
  const start = nextToken
    ? Number(
        Buffer.from(nextToken, "base64url")
          .toString()
          .match(/^from (\d+)$/)?.[1],
      )
    : 0;
  if (Number.isNaN(start)) throw invalid("The nextToken is not valid.");
  const end = start + (maxResults ?? size);
  return {
    [name]: items.slice(start, end),
    nextToken: end < items.length ? Buffer.from(`from ${end}`).toString("base64url") : null,
  };
}
