import { STACKS } from "../programs/inputs.ts";
import { removeOwnershipTags } from "../resources/untag.ts";
import { takeSnapshot, whileLocked } from "../stacks/snapshot.ts";
import { subjectOf } from "../stacks/subjects.ts";
import { awsResources, writeCheckpoints } from "../state/checkpoint.ts";
import { assertUnlocked } from "../state/lock.ts";
import { forget, writeRecord } from "../state/record.ts";
import type { Command } from "../ui/invocation.ts";
import { table } from "../ui/table.ts";
import { count, paragraphs, wrap } from "../ui/text.ts";
import { declined, openCluster } from "./cluster.ts";
import { runOn } from "./proposal.ts";

export const release: Command = async (invocation) => {
  const target = await openCluster(invocation);
  const { name, aws, store, record } = target;
  await assertUnlocked(store, name);

  return runOn(invocation, target, async (run) => {
    const snapshot = await takeSnapshot(run, record);
    const held = STACKS.flatMap((stack) => awsResources(snapshot.current[stack]));
    const text = `eks-install will stop managing ${name} and its ${count(held.length, "resource")}. They keep running and billing, and it can no longer change or destroy them.`;
    run.host.notify({ type: "text", text: wrap(text) });
    if (!(await run.host.ask({ type: "typed", message: `Type ${name} to release it`, expected: name })))
      throw declined();

    const archive = target.state.within(
      `released/${aws.region}/${name}/${new Date().toISOString().replace(/\W/g, "")}`,
    );
    await whileLocked(run, "release", snapshot, async () => {
      await writeCheckpoints(archive, snapshot.current);
      await writeRecord(archive, record);
      await removeOwnershipTags(aws, name, held);
      await forget(store);
    });

    const resources = held.map((resource) => ({
      subject: subjectOf(resource),
      type: resource.type,
      id: resource.id ?? "",
    }));
    return {
      json: { name, region: aws.region, archive: archive.url, resources },
      text: paragraphs(
        table([["RESOURCE", "ID"], ...resources.map(({ subject, id }) => [subject, id])]),
        `${name} is yours, and nothing was deleted. Its state is archived at\n  ${archive.url}`,
      ),
    };
  });
};
