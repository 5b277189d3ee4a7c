import { randomUUID } from "node:crypto";
import { XMLBuilder } from "fast-xml-parser";
import type { AwsResponse } from "../types.ts";
import type { Call } from "./calls.ts";

export interface AwsError {
  status: number;
  code: string;
  message: string;
}

type Protocol = "ec2" | "query" | "s3" | "json" | "restJson";

const QUERY_SERVICES = ["iam", "sts", "autoscaling", "elasticloadbalancing", "cloudformation", "sns"];

function protocolOf(service: string): Protocol {
  if (service === "ec2" || service === "s3") return service;
  if (service === "eks") return "restJson";
  return QUERY_SERVICES.includes(service) ? "query" : "json";
}

export function xmlResponse(document: object, status = 200): AwsResponse {
  return { status, headers: { "content-type": "text/xml" }, body: new XMLBuilder().build(document) };
}

export function jsonResponse(document: object, status = 200): AwsResponse {
  return { status, headers: { "content-type": "application/x-amz-json-1.1" }, body: JSON.stringify(document) };
}

/** An error in the wire format of the service's protocol. */
export function errorResponse(service: string, { status, code, message }: AwsError): AwsResponse {
  const error = { Code: code, Message: message };
  const id = randomUUID();
  switch (protocolOf(service)) {
    case "ec2":
      return xmlResponse({ Response: { Errors: { Error: error }, RequestID: id } }, status);
    case "query": {
      const Type = status < 500 ? "Sender" : "Receiver";
      return xmlResponse({ ErrorResponse: { Error: { Type, ...error }, RequestId: id } }, status);
    }
    case "s3":
      return xmlResponse({ Error: { ...error, RequestId: id } }, status);
    case "json":
      return jsonResponse({ __type: code, message }, status);
    case "restJson": {
      const headers = { "content-type": "application/json", "x-amzn-errortype": code };
      return { status, headers, body: JSON.stringify({ message }) };
    }
  }
}

/** The error code in a response of any protocol. */
export function errorCodeOf({ status, headers, body }: AwsResponse): string | undefined {
  if (status < 400) return undefined;
  const match = /<Code>([^<]+)|"__type": ?"([^"]+)/.exec(String(body));
  return match?.[1] ?? match?.[2] ?? headers["x-amzn-errortype"] ?? String(status);
}

type Variants = Record<Protocol, [status: number, code: string, message?: string]>;

function pick(service: string, variants: Variants, fallback: string): AwsError {
  const [status, code, message = fallback] = variants[protocolOf(service)];
  return { status, code, message };
}

export function denied({ service, caller, permission, resources }: Call): AwsError {
  const resource = resources.find((name) => name.startsWith("arn:"));
  const message = `User: ${caller} is not authorized to perform: ${permission}${resource ? ` on resource: ${resource}` : ""} because no identity-based policy allows the ${permission} action`;
  const variants: Variants = {
    ec2: [403, "UnauthorizedOperation", `You are not authorized to perform this operation. ${message}`],
    query: [403, "AccessDenied"],
    s3: [403, "AccessDenied"],
    json: service === "sqs" ? [403, "AccessDenied"] : [400, "AccessDeniedException"],
    restJson: [403, "AccessDeniedException"],
  };
  return pick(service, variants, message);
}

export function throttled({ service }: Call): AwsError {
  const variants: Variants = {
    ec2: [503, "RequestLimitExceeded", "Request limit exceeded."],
    query: [400, "Throttling"],
    s3: [503, "SlowDown", "Please reduce your request rate."],
    json: [400, service === "servicequotas" ? "TooManyRequestsException" : "ThrottlingException"],
    restJson: [429, "TooManyRequestsException", "Too Many Requests"],
  };
  return pick(service, variants, "Rate exceeded");
}

export function internalError({ service }: Call): AwsError {
  const variants: Variants = {
    ec2: [500, "InternalError"],
    query: [500, service === "iam" ? "ServiceFailure" : "InternalFailure"],
    s3: [500, "InternalError", "We encountered an internal error. Please try again."],
    json: [500, "InternalFailure"],
    restJson: [500, "ServerException"],
  };
  return pick(service, variants, "An internal error has occurred");
}

export function expiredToken(service: string): AwsError {
  const variants: Variants = {
    ec2: [400, "RequestExpired", "Request has expired."],
    query: [403, "ExpiredToken"],
    s3: [400, "ExpiredToken", "The provided token has expired."],
    json: [400, "ExpiredTokenException"],
    restJson: [403, "ExpiredTokenException"],
  };
  return pick(service, variants, "The security token included in the request is expired");
}

export function unknownKey(service: string): AwsError {
  const variants: Variants = {
    ec2: [401, "AuthFailure", "AWS was not able to validate the provided access credentials"],
    query: [403, "InvalidClientTokenId"],
    s3: [403, "InvalidAccessKeyId", "The AWS Access Key Id you provided does not exist in our records."],
    json: [400, "UnrecognizedClientException"],
    restJson: [403, "UnrecognizedClientException"],
  };
  return pick(service, variants, "The security token included in the request is invalid.");
}
