import { expect, test } from "vitest";
import { openState } from "../../../src/state/store/index.ts";
import { fakeAws, xml, xmlError } from "./support.ts";

/** The default bucket. Each call, such as `PUT versioning`, takes its next reply from `script`, or else succeeds. */
async function bucket(script) {
  const calls = [];
  const aws = fakeAws(({ method, path, query }) => {
    const setting = Object.keys(query).find((name) => name !== "x-id");
    const call = `${method} ${setting ?? path}`;
    calls.push(call);
    return script[call]?.shift() ?? xml("");
  });
  return { store: await openState(aws, undefined, "."), calls };
}

const noBucket = () => xmlError(404, "NoSuchBucket");

test("a new bucket is set up although it is slow to show and another run is at it", async () => {
  const { store, calls } = await bucket({
    "GET versioning": [noBucket()],
    "PUT /": [xmlError(409, "OperationAborted"), xmlError(409, "BucketAlreadyOwnedByYou")],
    "PUT publicAccessBlock": [noBucket()],
  });
  await store.prepare();
  expect(calls.filter((call) => call === "PUT publicAccessBlock")).toHaveLength(2);
  expect(calls.at(-1)).toBe("PUT versioning");
});

test("an organisation may forbid the bucket's settings, but for versioning", async () => {
  const denying = (...settings) =>
    bucket(Object.fromEntries(settings.map((setting) => [`PUT ${setting}`, [xmlError(403, "AccessDenied")]])));
  const { store, calls } = await denying("publicAccessBlock", "encryption", "lifecycle");
  await store.prepare();
  expect(calls.at(-1)).toBe("PUT versioning");
  await expect((await denying("versioning")).store.prepare()).rejects.toThrow("AccessDenied");
});

test("while versioning settles, an object is missing only if it is not listed", async () => {
  const listing = (key) => xml(`<ListBucketResult><Contents><Key>${key}</Key></Contents></ListBucketResult>`);
  const { store } = await bucket({
    "GET /lock.json": [xmlError(404, "NoSuchKey"), xml("mine"), xmlError(404, "NoSuchKey")],
    "GET list-type": [listing("lock.json"), listing("lock.json.bak")],
  });
  await store.prepare();
  expect(await store.read("lock.json")).toBe("mine");
  expect(await store.read("lock.json")).toBeUndefined();
});

test("a conditional write that overlapped another is tried again", async () => {
  const conflict = () => xmlError(409, "ConditionalRequestConflict");
  const { store } = await bucket({
    "PUT /lock.json": [conflict(), xml(""), conflict(), xmlError(412, "PreconditionFailed")],
  });
  expect(await store.create("lock.json", "first")).toBe(true);
  expect(await store.create("lock.json", "second")).toBe(false);
});
