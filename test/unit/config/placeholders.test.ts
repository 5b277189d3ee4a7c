// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the placeholders are the input under test
import { expect, test } from "vitest";
import { problemsOf, ROLE } from "./support.ts";

const identity = (settings) => ({ podIdentities: [{ namespace: "a", serviceAccount: "b", ...settings }] });
const policy = (parts, rest = {}) =>
  identity({ policy: { ...rest, Statement: [{ Effect: "Allow", Action: "s3:GetObject", Resource: "*", ...parts }] } });
const values = (given) => ({ addons: [{ name: "a", values: given }] });

test.each([
  "${ACCOUNT_ID}",
  "${AWS::AccountId}",
  "${var.account}",
  "${ACCOUNT:-111122223333}",
  "${env:ACCOUNT}",
  "$ACCOUNT_ID",
  "$(cat account)",
  "{{ .Values.account }}",
  "<ACCOUNT_ID>",
])("%s in a policy is refused", (placeholder) => {
  expect(problemsOf(policy({ Resource: [`arn:aws:sqs:us-west-2:${placeholder}:jobs`] }))).toEqual([
    expect.stringContaining(`Statement[0].Resource[0] has the placeholder ${placeholder} | Variables are not expanded`),
  ]);
});

test.each([
  policy({ Condition: { StringEquals: { "aws:SourceAccount": "${ACCOUNT_ID}" } } }),
  policy({ Condition: { StringEquals: { "${OIDC_PROVIDER}:sub": "a" } } }),
  identity({ policyArns: ["arn:aws:iam::111122223333:policy/${TEAM}/read"] }),
  { access: [{ principal: ROLE, groups: ["${TEAM}-admins"] }] },
  { identityProvider: { name: "a", issuerUrl: "https://id.example.com/${TENANT}", clientId: "a" } },
  { nodeGroups: [{ name: "a", ssh: { keyName: "$KEY_NAME" } }] },
  values({ annotations: { role: "arn:aws:iam::${ACCOUNT_ID}:role/a" } }),
])("a placeholder in %j is refused", (file) => {
  expect(problemsOf(file)).toEqual([expect.stringContaining("has the placeholder")]);
});

test("a policy variable needs the policy language that has them", () => {
  expect(problemsOf(policy({ Resource: "arn:aws:s3:::b/${aws:username}" }, { Version: "2008-10-17" }))).toEqual([
    expect.stringContaining("Write 2012-10-17"),
  ]);
});

test.each([
  policy({ Resource: "arn:aws:s3:::b/${aws:username}/${aws:PrincipalTag/kubernetes-namespace}/*" }),
  policy({ Resource: "arn:aws:s3:::b/${aws:PrincipalTag/team, 'none'}/${*}${?}${$}HOME" }),
  policy({ Resource: "arn:aws:s3:::b/${oidc.eks.us-west-2.amazonaws.com/id/ABC:sub}/${saml:sub}" }),
  policy({ Resource: ["arn:aws:lambda:*:*:function:f:$LATEST", "arn:aws:iot:*:*:topic/$aws/things/*"] }),
  { access: [{ principal: ROLE, groups: ["a"], username: "dev:{{SessionName}}" }] },
  { nodeGroups: [{ name: "a", preBootstrapCommands: ["echo ${HOME} arn:aws:s3:::${BUCKET}"] }] },
  values({ config: "region ${AWS_REGION}", role: "arn:aws:iam::${env:ACCOUNT}:role/a" }),
])("accepts %j", (file) => {
  expect(problemsOf(file)).toEqual([]);
});
