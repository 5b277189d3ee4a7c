import type { KubeObject } from "./objects.ts";

interface KubeReply {
  status: number;
  body: string;
}

type Send = (method: string, path: string, body?: object) => Promise<KubeReply>;

/** A small administrator's client. Paths are the API's own, such as `/api/v1/nodes`. */
export class KubeClient {
  constructor(readonly send: Send) {}

  private async call<T>(method: string, path: string, body?: object, tolerated?: number): Promise<T> {
    const reply = await this.send(method, path, body);
    if (reply.status >= 300 && reply.status !== tolerated) {
      throw new Error(`${method} ${path}: ${reply.status} ${reply.body}`);
    }
    return JSON.parse(reply.body);
  }

  get<T = KubeObject>(path: string): Promise<T> {
    return this.call("GET", path);
  }

  async list<T = KubeObject>(path: string): Promise<T[]> {
    return (await this.get<{ items: T[] }>(path)).items;
  }

  create<T = KubeObject>(collection: string, object: object): Promise<T> {
    return this.call("POST", collection, object);
  }

  /** A JSON merge patch; an object that has gone meanwhile is left at that. */
  async patch(path: string, patch: object): Promise<void> {
    await this.call("PATCH", path, patch, 404);
  }

  /** Creates the object, or merges it into the one of that name. */
  async apply(collection: string, object: KubeObject & Record<string, unknown>): Promise<void> {
    const { code } = await this.call<{ code?: number }>("POST", collection, object, 409);
    if (code === 409) await this.patch(`${collection}/${object.metadata.name}`, object);
  }

  /** Deletes at once, if it exists. */
  async remove(path: string): Promise<void> {
    await this.call("DELETE", `${path}?gracePeriodSeconds=0`, undefined, 404);
  }
}
