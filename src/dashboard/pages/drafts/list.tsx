import type { Child, FC } from "hono/jsx";
import type { DraftView } from "../../../drafts/read.ts";
import type { Segment } from "../../../lib/diff/edit.ts";
import { clip } from "../../../lib/text/clip.ts";
import { listSkills } from "../../../skills/versions.ts";
import { Badge } from "../../components/badge.tsx";
import { Card, Empty, Heading } from "../../components/blocks.tsx";
import { Filter, Older, Row, Rows } from "../../components/lists.tsx";
import { Redline, When } from "../../components/text.tsx";
import { percent } from "../../format.ts";
import { paths } from "../../paths.ts";
import { listRedlines } from "../../queries/drafts.ts";
import type { Screen, Visit } from "../../screen.ts";
import { skillScreen } from "../skill/frame.tsx";

const CONTEXT = 60;
const SEGMENTS_SHOWN = 18;

/** The first changes, on one line, with a little of the text around each. */
function gistOf(segments: Segment[]): Segment[] {
  const gist = segments.slice(0, SEGMENTS_SHOWN).map(({ op, text }) => {
    const line = text.replace(/\s+/g, " ");
    const short = `${clip(line, CONTEXT)} ${line.slice(-CONTEXT).toWellFormed()}`;
    return { op, text: line.length > 3 * CONTEXT ? short : line };
  });
  return segments.length > gist.length ? [...gist, { op: "keep", text: " …" }] : gist;
}

export const EditBadge: FC<{ draft: DraftView }> = ({ draft: { edit_ratio, edit_ratio_exact } }) => {
  if (edit_ratio === null) return <Badge of="no_final" />;
  return (
    <Badge
      of="edited"
      label={
        edit_ratio === 0 ? "Unchanged" : `${edit_ratio_exact === false ? "At most " : ""}${percent(edit_ratio)} edited`
      }
    />
  );
};

async function draftsCard({ services, page, name, query }: Visit): Promise<Child> {
  const { items, next_cursor } = await listRedlines(services, {
    ...page,
    skill: name,
    openOnly: query.final === "none",
  });
  return (
    <Card
      title="Newest first"
      hint={
        <>
          What people <del>took out</del> and <ins>put in</ins>.
        </>
      }
    >
      <Rows
        empty={
          <Empty title="No drafts here">Send them from an app, or choose “Write a draft” on a skill's page.</Empty>
        }
      >
        {items.map((draft) => (
          <Row
            title={clip(draft.input?.trim() ?? "", 100) || clip(draft.id, 16)}
            href={paths.draft(draft.id)}
            facts={[
              !name && draft.skill,
              draft.version && `v${draft.version}`,
              draft.author,
              <When at={draft.finalized_at ?? draft.created_at} />,
            ]}
            end={<EditBadge draft={draft} />}
          >
            {draft.text_dropped_at ? (
              <p class="hint">Its text is past the retention period.</p>
            ) : (
              <Redline of={gistOf(draft.diff ?? [{ op: "keep", text: draft.ai_draft }])} />
            )}
          </Row>
        ))}
      </Rows>
      <Older cursor={next_cursor} />
    </Card>
  );
}

export const allDrafts: Screen = {
  path: "/drafts",
  async view(visit) {
    const [card, skills] = await Promise.all([draftsCard(visit), listSkills(visit.services, { limit: 50 })]);
    return {
      title: "Drafts",
      section: "drafts",
      body: (
        <>
          <Heading title="Drafts" below="What a model wrote, and what a person made of it." />
          <nav class="filter" aria-label="Filter by skill">
            <a href="/drafts" aria-current="true">
              All skills
            </a>
            {skills.items.map(({ name }) => (
              <a href={paths.skillTab(name, "drafts")}>{name}</a>
            ))}
          </nav>
          {card}
        </>
      ),
    };
  },
};

export const skillDrafts = skillScreen({
  tab: "drafts",
  view: async (visit) => (
    <>
      <Filter
        name="final"
        current={visit.query.final}
        options={[
          [null, "All"],
          ["none", "No final yet"],
        ]}
      />
      {await draftsCard(visit)}
    </>
  ),
});
