import { findModel, isFree } from "../../model/catalog.ts";
import type { Job } from "../../runner/job.ts";

interface CallSize {
  drafts: number;
  characters: number;
}

/** A free model runs on someone's own machine, which may not get through a full call before its deadline. */
const SHARE_IF_FREE = 1 / 5;

/** Packs drafts into calls of bounded count and size, in order, and the same on every pass of the job. */
export async function inCalls<Item extends { text: string }>(
  job: Job,
  key: string,
  model: string,
  items: Item[],
  most: CallSize,
): Promise<Item[][]> {
  const share = await job.step(`${key}:share`, () => (isFree(findModel(job.env, model)) ? SHARE_IF_FREE : 1));
  const calls: Item[][] = [];
  let size = 0;
  for (const item of items) {
    const call = calls.at(-1);
    const fits = call && call.length < most.drafts * share && size + item.text.length <= most.characters * share;
    if (fits) call.push(item);
    else calls.push([item]);
    size = (fits ? size : 0) + item.text.length;
  }
  return calls;
}
