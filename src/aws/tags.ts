/** The list form of tags that EC2, IAM and Auto Scaling return, as a map. */
export const tagMap = (tags: { Key?: string; Value?: string }[] = []): Record<string, string> =>
  Object.fromEntries(tags.map(({ Key = "", Value = "" }) => [Key, Value]));
