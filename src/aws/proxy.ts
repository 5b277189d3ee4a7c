import type { Agent } from "node:http";
import { HttpsProxyAgent } from "https-proxy-agent";
import { getProxyForUrl } from "proxy-from-env";

/** As kubectl and the AWS CLI do: HTTPS_PROXY and NO_PROXY count, but never for this machine itself. */
export function proxyAgentFor(url: string): Agent | undefined {
  const proxy = /^https:\/\/(localhost|127\.[\d.]+)(:|$)/.test(url) ? "" : getProxyForUrl(url);
  return proxy ? new HttpsProxyAgent(proxy, { keepAlive: true }) : undefined;
}
