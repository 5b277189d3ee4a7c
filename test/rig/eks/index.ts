import type { EmulatedService, ServiceContext } from "../types.ts";

export type Eks = EmulatedService;

export async function startEks(_context: ServiceContext): Promise<Eks> {
  return {
    actionOf: () => "Unknown",
    handle: async () => ({ status: 501, headers: {}, body: "{}" }),
    inventory: () => [],
    stop: async () => {},
  };
}
