import { KeyObject, webcrypto } from "node:crypto";
import * as x509 from "@peculiar/x509";

export interface Credential {
  cert: string;
  key: string;
}

export interface Certificates {
  ca: string;
  /** Serves 127.0.0.1, for both the endpoint and the API server behind it. */
  server: Credential;
  /** Lets the endpoint tell the API server who is calling. */
  proxy: Credential;
}

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY = 86_400_000;

const newKeys = (): Promise<webcrypto.CryptoKeyPair> =>
  webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);

/** A fresh authority for each cluster, so that one cluster's kubeconfig never passes for another's. */
export async function makeCertificates(): Promise<Certificates> {
  const keys = await newKeys();
  const common = {
    signingAlgorithm: ALGORITHM,
    notBefore: new Date(Date.now() - DAY),
    notAfter: new Date(Date.now() + 365 * DAY),
  };
  const ca = await x509.X509CertificateGenerator.createSelfSigned({
    ...common,
    name: "CN=kubernetes",
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.digitalSignature, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  const issue = async (name: string, ...extensions: x509.Extension[]): Promise<Credential> => {
    const own = await newKeys();
    const cert = await x509.X509CertificateGenerator.create({
      ...common,
      subject: `CN=${name}`,
      issuer: ca.subject,
      publicKey: own.publicKey,
      signingKey: keys.privateKey,
      extensions: [await x509.AuthorityKeyIdentifierExtension.create(keys.publicKey), ...extensions],
    });
    const key = KeyObject.from(own.privateKey).export({ type: "sec1", format: "pem" });
    return { cert: `${cert.toString("pem")}\n`, key: String(key) };
  };
  return {
    ca: `${ca.toString("pem")}\n`,
    server: await issue(
      "kube-apiserver",
      new x509.SubjectAlternativeNameExtension([{ type: "ip", value: "127.0.0.1" }]),
    ),
    proxy: await issue("front-proxy", new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.clientAuth])),
  };
}
