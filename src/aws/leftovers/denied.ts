import { isDenied } from "../errors.ts";

/** What may not be read is passed over, and `note` is added to `notes`. */
export const orNote = <T>(read: Promise<T[]>, notes: Set<string>, note: string): Promise<T[]> =>
  read.catch((error: unknown) => {
    if (!isDenied(error)) throw error;
    notes.add(note);
    return [];
  });
