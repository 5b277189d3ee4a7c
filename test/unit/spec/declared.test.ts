import { expect, test } from "vitest";
import { declared } from "../support/declared.ts";
import { makeSpec } from "../support/specs.ts";

test("a new group's template keeps tags out of instance metadata, and that of a group from 0.1.0 is as it was", async () => {
  const spec = await makeSpec();
  const [group] = spec.nodeGroups;
  const options = async () => (await declared(spec)).get(`LaunchTemplate ${group.id}`).inputs.metadataOptions;
  expect(await options()).toHaveProperty("instanceMetadataTags", "disabled");
  group.metadataTags = null;
  expect(await options()).not.toHaveProperty("instanceMetadataTags");
});

test("adot is installed after cert-manager", async () => {
  const spec = await makeSpec();
  const coredns = spec.addons.find(({ name }) => name === "coredns");
  spec.addons = ["adot", "cert-manager"].map((name) => ({ ...coredns, name }));
  const order = [...(await declared(spec)).keys()].filter((key) => key.startsWith("Addon "));
  expect(order).toEqual(["Addon cert-manager", "Addon adot"]);
});
