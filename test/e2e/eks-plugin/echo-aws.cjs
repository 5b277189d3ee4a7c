// An aws plugin that makes nothing and always gives the same answers, so that two runs can be compared exactly.
const { appendFileSync } = require("node:fs");
const { provider } = require("@pulumi/pulumi");

const OUTPUTS = {
  "aws:eks/cluster:Cluster": ({ name, vpcConfig, kubernetesNetworkConfig }) => ({
    arn: `arn:aws:eks:eu-west-1:111122223333:cluster/${name}`,
    endpoint: "https://endpoint.invalid",
    certificateAuthority: { data: "Y2VydGlmaWNhdGU=" },
    identities: [{ oidcs: [{ issuer: "https://issuer.invalid/id/1" }] }],
    vpcConfig: { ...vpcConfig, clusterSecurityGroupId: "sg-cluster" },
    kubernetesNetworkConfig: {
      serviceIpv4Cidr: "172.20.0.0/16",
      serviceIpv6Cidr: "fd00::/108",
      ...kubernetesNetworkConfig,
    },
  }),
  "aws:ec2/launchTemplate:LaunchTemplate": () => ({ latestVersion: 1 }),
};

const ANSWERS = {
  "aws:index/getPartition:getPartition": { partition: "aws", dnsSuffix: "amazonaws.com" },
  "aws:ssm/getParameter:getParameter": { value: "ami-recommended" },
  "aws:ec2/getAmi:getAmi": { rootDeviceName: "/dev/xvda", blockDeviceMappings: [{ deviceName: "/dev/xvda" }] },
};

provider.main(
  {
    version: require("@pulumi/aws/package.json").version,
    async create(urn, inputs) {
      const [, , types, name] = urn.split("::");
      const outputs = OUTPUTS[types.split("$").at(-1)]?.(inputs);
      return { id: `id-${name}`, outs: { arn: `arn-${name}`, ...inputs, ...outputs } };
    },
    async invoke(token, inputs) {
      appendFileSync(process.env.ECHO_LOG, `${token} ${JSON.stringify(inputs)}\n`);
      return { outputs: ANSWERS[token] };
    },
  },
  process.argv.slice(2),
);
