// eks.Cluster declares a Kubernetes provider and, as we call it, never uses it. Any resource fails as unimplemented.
import { CheckResponse, ConfigureResponse, DiffResponse } from "@pulumi/pulumi/proto/provider_pb.js";
import { serve } from "../serve.ts";

serve("4.19.0", {
  checkConfig: async (request) => new CheckResponse().setInputs(request.getNews()),
  diffConfig: async () => new DiffResponse(),
  configure: async () => new ConfigureResponse().setSupportspreview(true),
});
