import { credentials, status } from "@grpc/grpc-js";
import { EngineClient } from "@pulumi/pulumi/proto/engine_grpc_pb.js";
import { LogRequest, LogSeverity } from "@pulumi/pulumi/proto/engine_pb.js";
import * as rpc from "@pulumi/pulumi/proto/provider_pb.js";
import { Status } from "@pulumi/pulumi/proto/status_pb.js";
import { Any } from "google-protobuf/google/protobuf/any_pb.js";
import { Empty } from "google-protobuf/google/protobuf/empty_pb.js";
import { Struct } from "google-protobuf/google/protobuf/struct_pb.js";
import { DetailedError, serve } from "../serve.ts";
import { type Applied, apply, preview, remove } from "./apply.ts";
import { check, located } from "./check.ts";
import { changesAnything, diff } from "./diff.ts";
import { ignoring, type Plan, plan, type Resource } from "./plan.ts";
import { read } from "./read.ts";
import { diffSettings, settingsOf } from "./settings.ts";
import { PROVIDER, type Schema, schemaReader } from "./shape.ts";
import { stateOf } from "./state.ts";
import { errorsOf, succeeded, terraformAt } from "./terraform.ts";
import { type Bag, misfits, pack, toPulumi, toTerraform, unpack, withSecrets } from "./values.ts";

const bag = (struct?: Struct): Bag => (struct?.toJavaScript() ?? {}) as Bag;
const struct = (properties: Bag, schema: Schema): Struct => Struct.fromJavaScript(withSecrets(properties, schema));
const failures = (reasons: string[]) => reasons.map((reason) => new rpc.CheckFailure().setReason(reason));

function planUpdate(resource: Resource, request: rpc.DiffRequest | rpc.UpdateRequest): Promise<Plan> {
  const olds = bag(request.getOlds());
  // For an SDKv2 resource, wildcards work only in the engine, which restores inputs.
  const paths = request.getIgnorechangesList().filter((path) => resource.schema.framework || !path.includes("*"));
  const inputs = ignoring(bag(request.getNews()), olds, paths);
  return plan(resource, inputs, stateOf(resource.schema, request.getId(), olds));
}

/** Throws a failure in the form that makes the engine record the resource, marked as half made. */
async function carryOut(resource: Resource, planned: Plan, request: rpc.CreateRequest | rpc.UpdateRequest) {
  const { id, outputs, failure }: Applied = request.getPreview()
    ? preview(resource.schema, planned)
    : await apply(resource, planned, request.getTimeout());
  const properties = struct(outputs, resource.schema);
  if (!failure) return { id, properties };
  const partial = new rpc.ErrorResourceInitFailed().setId(id).setProperties(properties).setReasonsList([failure]);
  const detail = new Any();
  detail.pack(partial.serializeBinary(), "pulumirpc.ErrorResourceInitFailed");
  const details = new Status().setCode(status.UNKNOWN).setMessage(failure).setDetailsList([detail]);
  throw new DetailedError(failure, details.serializeBinary());
}

export function servePlugin(socket: Promise<string>, schemas: string, engineAddress: string): void {
  const terraform = terraformAt(socket);
  const schemaOf = schemaReader(schemas);
  let settings: Bag = {};
  let engine: EngineClient | undefined;

  function resourceOf(request: { getUrn(): string }): Resource {
    const urn = request.getUrn();
    return { terraform, urn, schema: schemaOf(urn.split("::")[2]?.split("$").at(-1) ?? "") };
  }

  function warn(urn: string, text: string): Promise<unknown> {
    engine ??= new EngineClient(engineAddress, credentials.createInsecure());
    const message = `${urn} verification warning: ${text}`;
    const request = new LogRequest().setSeverity(LogSeverity.WARNING).setUrn(urn).setMessage(message);
    return new Promise((resolve) => engine?.log(request, resolve));
  }

  serve("7.48.0", {
    async checkConfig(request) {
      const schema = schemaOf(PROVIDER);
      const wrong = misfits(settingsOf(bag(request.getNews()), schema), schema);
      return new rpc.CheckResponse().setInputs(request.getNews()).setFailuresList(failures(wrong));
    },

    diffConfig: async (request) => diffSettings(bag(request.getOldInputs()), bag(request.getNews())),

    async configure(request) {
      const schema = schemaOf(PROVIDER);
      settings = settingsOf(bag(request.getArgs()), schema);
      const config = pack(toTerraform(settings, schema));
      succeeded(await terraform.call("Configure", { terraformVersion: "1.0.0", config }), "configuring the provider");
      return new rpc.ConfigureResponse().setSupportspreview(true);
    },

    async check(request) {
      const resource = resourceOf(request);
      const [olds, news, seed] = [bag(request.getOlds()), bag(request.getNews()), request.getRandomseed_asU8()];
      const checked = await check(resource, { olds, news, seed, settings });
      for (const warning of checked.warnings) await warn(resource.urn, warning);
      return new rpc.CheckResponse()
        .setInputs(struct(checked.inputs, resource.schema))
        .setFailuresList(failures(checked.failures));
    },

    async diff(request) {
      const resource = resourceOf(request);
      return diff(resource.schema, await planUpdate(resource, request), bag(request.getNews()));
    },

    async create(request) {
      const resource = resourceOf(request);
      const { id, properties } = await carryOut(resource, await plan(resource, bag(request.getProperties())), request);
      return new rpc.CreateResponse().setId(id).setProperties(properties);
    },

    async update(request) {
      const resource = resourceOf(request);
      const planned = await planUpdate(resource, request);
      if (!resource.schema.framework && planned.replace.length > 0 && changesAnything(resource.schema, planned)) {
        throw new Error(
          `internal: expected diff to not require deletion or replacement during Update of ${resource.urn}`,
        );
      }
      const { properties } = await carryOut(resource, planned, request);
      return new rpc.UpdateResponse().setProperties(properties);
    },

    async delete(request) {
      const resource = resourceOf(request);
      const prior = stateOf(resource.schema, request.getId(), bag(request.getProperties()));
      await remove(resource, prior, request.getTimeout());
      return new Empty();
    },

    async read(request) {
      const resource = resourceOf(request);
      const found = await read(resource, request.getId(), bag(request.getInputs()), bag(request.getProperties()));
      if (!found) return new rpc.ReadResponse();
      return new rpc.ReadResponse()
        .setId(found.id)
        .setInputs(struct(found.inputs, resource.schema))
        .setProperties(struct(found.outputs, resource.schema));
    },

    async invoke(request) {
      const schema = schemaOf(request.getTok());
      const args = bag(request.getArgs());
      const wrong = misfits(args, schema);
      if (wrong.length > 0) return new rpc.InvokeResponse().setFailuresList(failures(wrong));
      const query = { type: schema.type, config: pack(toTerraform(args, schema)) };
      const invalid = errorsOf(await terraform.call("ValidateDataSourceConfig", query)).map(located);
      if (invalid.length > 0) return new rpc.InvokeResponse().setFailuresList(failures(invalid));
      const reply = succeeded(await terraform.call("ReadDataSource", query), `invoking ${request.getTok()}`);
      return new rpc.InvokeResponse().setReturn(Struct.fromJavaScript(toPulumi(unpack(reply.state), schema) as Bag));
    },
  });
}
