import { isDenied, unless } from "../aws/errors.ts";
import type { SubnetFacts } from "../model/facts.ts";
import type { BroughtNetwork, Subnet } from "../model/spec.ts";
import { unique } from "../model/values.ts";
import { allOrRefuse, type Context, refusedSetting } from "./context.ts";
import { hostsControlPlane } from "./zones.ts";

/** The tags by which load balancer controllers find subnets. */
export const LOAD_BALANCER_TAG = { private: "kubernetes.io/role/internal-elb", public: "kubernetes.io/role/elb" };

type Located = Pick<SubnetFacts, "id" | "vpcId" | "zone" | "zoneId"> & { isEdge: boolean };

/** The subnets with these ids, which must all be in `vpcId`. */
export const locateSubnets = (context: Context, where: string, ids: string[], vpcId: string): Promise<Located[]> =>
  allOrRefuse(
    unique(ids).map(async (id) => {
      const { facts, region, account, remember } = context;
      const subnet = await remember(`subnet/${id}`, async (): Promise<Located> => {
        const [found, zones] = await Promise.all([facts.subnet(id), facts.zones()]);
        if (!found) {
          throw refusedSetting(
            where,
            `There is no subnet ${id} in ${region} that account ${account} owns or is shared.`,
            "Check the id, the region and the profile.",
          );
        }
        const isEdge = !zones.some((zone) => zone.name === found.zone);
        return { id, vpcId: found.vpcId, zone: found.zone, zoneId: found.zoneId, isEdge };
      });
      if (subnet.vpcId !== vpcId) {
        const hint = `Use subnets of ${vpcId} or, if you meant the other VPC, set network.vpcId (--vpc-id) to ${subnet.vpcId}.`;
        throw refusedSetting(where, `${id} is a subnet of ${subnet.vpcId}, not of ${vpcId}.`, hint);
      }
      return subnet;
    }),
  );

/** Those tagged for load balancers if any are, else the roomiest of each zone, with a way out if it has one. */
function prefer(subnets: (SubnetFacts & { routed: boolean })[], tag: string): string[] {
  const tagged = subnets.filter((subnet) => tag in subnet.tags);
  if (tagged.length > 0) return tagged.map(({ id }) => id).sort();
  const routed = subnets.filter((subnet) => subnet.routed);
  const worstFirst = (routed.length > 0 ? routed : subnets).toSorted(
    (a, b) => a.freeAddresses - b.freeAddresses || b.id.localeCompare(a.id),
  );
  return [...new Map(worstFirst.map(({ zone, id }) => [zone, id])).values()].sort();
}

async function discover({ facts, region }: Context, vpcId: string): Promise<{ private: string[]; public: string[] }> {
  const [all, zones] = await Promise.all([facts.subnetsOf(vpcId), facts.zones()]);
  const subnets = await Promise.all(
    all
      .filter((subnet) => zones.some((zone) => zone.name === subnet.zone) && subnet.freeAddresses > 0)
      .map(async (subnet) => {
        const out = (await unless(facts.routes(subnet), isDenied))?.filter((route) => route.isDefault);
        const isPublic = out?.some((route) => route.via === "internet-gateway") ?? subnet.assignsPublicAddresses;
        return { ...subnet, isPublic, routed: Boolean(out?.length) };
      }),
  );
  const privateSubnets = subnets.filter((subnet) => !subnet.isPublic);
  if (privateSubnets.length === 0) {
    throw all.length === 0
      ? refusedSetting(
          "network.vpcId",
          `Found no VPC ${vpcId} with subnets in ${region}.`,
          "Check the id, the region and the profile.",
        )
      : refusedSetting(
          "network.vpcId",
          `${vpcId} has no private subnets for the nodes.`,
          "Add private subnets in two zones, or name the subnets to use in network.privateSubnetIds (--private-subnets).",
        );
  }
  return {
    private: prefer(privateSubnets, LOAD_BALANCER_TAG.private),
    public: prefer(
      subnets.filter((subnet) => subnet.isPublic),
      LOAD_BALANCER_TAG.public,
    ),
  };
}

const canHostControlPlane = (subnet: Located): boolean => !subnet.isEdge && hostsControlPlane(subnet.zoneId);

const zonesIn = (subnets: Located[]): string[] => unique(subnets.map((subnet) => subnet.zone)).sort();

/** As before while those subnets are still listed, since more room for nodes is no reason to move the control plane. */
function defaultControlPlaneSubnets(candidates: Located[], before?: BroughtNetwork): Located[] {
  const same = candidates.filter(({ id }) => before?.controlPlaneSubnetIds.includes(id));
  const sameZones = candidates.filter(({ zone }) => before?.controlPlaneZones.includes(zone));
  const covers = (subnets: Located[]) => zonesIn(subnets).length === before?.controlPlaneZones.length;
  return [same, sameZones].find(covers) ?? candidates;
}

export async function bringNetwork(context: Context, vpcId: string): Promise<BroughtNetwork> {
  const { config, previous, remember } = context;
  const asked = config.network;
  const found = asked.privateSubnetIds ? undefined : await remember(`subnets/${vpcId}`, () => discover(context, vpcId));
  const [privateSubnets, publicSubnets, named] = await allOrRefuse([
    locateSubnets(context, "network.privateSubnetIds", asked.privateSubnetIds ?? found?.private ?? [], vpcId),
    locateSubnets(context, "network.publicSubnetIds", asked.publicSubnetIds ?? found?.public ?? [], vpcId),
    locateSubnets(context, "network.controlPlaneSubnetIds", asked.controlPlaneSubnetIds ?? [], vpcId),
  ]);

  const where = named.length > 0 ? "network.controlPlaneSubnetIds" : "network.privateSubnetIds";
  const misplaced = named.find((subnet) => !canHostControlPlane(subnet));
  if (misplaced) {
    throw refusedSetting(
      where,
      `${misplaced.id} is in ${misplaced.zone}, where EKS has no control plane.`,
      "Use a subnet in another zone.",
    );
  }
  const before = previous?.network.kind === "brought" ? previous.network : undefined;
  const controlPlane =
    named.length > 0 ? named : defaultControlPlaneSubnets(privateSubnets.filter(canHostControlPlane), before);
  if (zonesIn(controlPlane).length < 2) {
    const given = (named.length > 0 ? named : privateSubnets).map(({ id, zone }) => `${id} (${zone})`);
    throw refusedSetting(
      where,
      `The control plane needs subnets in two zones that EKS supports, and has only ${given.join(", ")}.`,
      "Add a subnet in another zone.",
    );
  }
  const plain = (subnets: Located[]): Subnet[] =>
    subnets.map(({ id, zone }) => ({ id, zone })).sort((a, b) => a.id.localeCompare(b.id));
  return {
    kind: "brought",
    vpcId,
    privateSubnets: plain(privateSubnets),
    publicSubnets: plain(publicSubnets),
    controlPlaneSubnetIds: controlPlane.map(({ id }) => id).sort(),
    controlPlaneZones: zonesIn(controlPlane),
  };
}
