import type { FC } from "hono/jsx";
import type { Finding } from "../../features/learn/finding.ts";
import type { Pretest } from "../../features/learn/pretest/measure.ts";
import type { Evidence } from "../../skills/proposals/proposal.ts";
import { paths } from "../paths.ts";
import { Fold } from "./blocks.tsx";
import { langOf, Text } from "./text.tsx";

/** Passages that people really changed, each with a link to its draft. */
export const Edits: FC<{ of: NonNullable<Evidence["examples"]> }> = ({ of }) => (
  <ul class="edits">
    {of.map(({ before, after, draft_id }) => (
      <li>
        <span lang={langOf(before + after)}>
          {before && <del>{before}</del>} {after && <ins>{after}</ins>}
        </span>
        <a href={paths.draft(draft_id)}>{draft_id}</a>
      </li>
    ))}
  </ul>
);

/** What people said of drafts, each with a link to its draft. */
export const Comments: FC<{ of: NonNullable<Finding["comments"]> }> = ({ of }) => (
  <ul class="edits">
    {of.map(({ comment, rating, draft_id }) => (
      <li>
        <span lang={langOf(comment ?? "")}>
          {rating && `Rated ${rating} of 5. `}
          {comment && <q>{comment}</q>}
        </span>
        <a href={paths.draft(draft_id)}>{draft_id}</a>
      </li>
    ))}
  </ul>
);

/** Past inputs that were written again, to try new rules. */
export const BeforeAndAfter: FC<{ of: Pretest["samples"] }> = ({ of }) => (
  <>
    {of.map((sample, at) => (
      <Fold summary={`The input of ${sample.draft_id}, written again`} open={at === 0}>
        <p class="hint">Without the new rules</p>
        <Text>{sample.without}</Text>
        <p class="hint">With them</p>
        <Text>{sample.with}</Text>
      </Fold>
    ))}
  </>
);
