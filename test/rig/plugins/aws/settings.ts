import { isDeepStrictEqual } from "node:util";
import { DiffResponse, PropertyDiff } from "@pulumi/pulumi/proto/provider_pb.js";
import { fieldNamed, type Schema } from "./shape.ts";
import { type Bag, mapBag, UNKNOWN } from "./values.ts";

/** The provider's own inputs. The SDK sends all but strings as JSON, and the engine adds keys of its own. */
export function settingsOf({ version, pluginDownloadURL, ...inputs }: Bag, schema: Schema): Bag {
  const given = mapBag(inputs, (value, name) => {
    const kind = fieldNamed(schema, name)?.shape.kind ?? "string";
    return typeof value === "string" && kind !== "string" && value !== UNKNOWN ? JSON.parse(value) : value;
  });
  return { region: process.env.AWS_REGION ?? process.env.AWS_DEFAULT_REGION ?? null, ...given };
}

/** Any setting changes in place, so no resource is replaced along with its provider. */
export function diffSettings(olds: Bag, news: Bag): DiffResponse {
  const changed = Object.keys({ ...olds, ...news }).filter(
    (name) => !name.startsWith("__") && !isDeepStrictEqual(olds[name], news[name]),
  );
  const { DIFF_NONE, DIFF_SOME } = DiffResponse.DiffChanges;
  const response = new DiffResponse().setChanges(changed.length > 0 ? DIFF_SOME : DIFF_NONE).setDiffsList(changed);
  for (const name of changed) {
    const kind = name in olds ? (name in news ? "UPDATE" : "DELETE") : "ADD";
    response.getDetaileddiffMap().set(name, new PropertyDiff().setKind(PropertyDiff.Kind[kind]).setInputdiff(true));
  }
  return response.setHasdetaileddiff(true);
}
