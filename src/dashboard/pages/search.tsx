// The page that finds skills and drafts by the words in them. The search goes from newest to oldest, and one request
// may stop before the end. A list of results then has a link that continues the search.

import { type Child, type FC, useContext } from "hono/jsx";
import { z } from "zod";
import {
  type FoundDraft,
  type FoundSkill,
  MAX_QUERY_CHARS,
  type SearchPage,
  searchDrafts,
  searchSkills,
  searchTextField,
} from "../../features/search/search.ts";
import { type Excerpt, parseTerms } from "../../features/search/terms.ts";
import { pluralize, truncate } from "../../lib/text/strings.ts";
import { skillNameField } from "../../platform/config/fields.ts";
import { Card, EmptyState, Heading } from "../components/blocks.tsx";
import { Input } from "../components/forms.tsx";
import { FilterForm, Row } from "../components/lists.tsx";
import { renderSkillSelect } from "../components/skill-select.tsx";
import { Notice } from "../components/status.tsx";
import { langOf, Timestamp } from "../components/text.tsx";
import { parseInput } from "../form-input.ts";
import { type DashboardPage, paths, RenderContext, withQuery } from "../page.ts";

const searchParams = z.object({
  skill: skillNameField.optional(),
  /** Which list of results this page continues. The first page shows both lists, and does not set this. */
  in: z.enum(["skills", "drafts"]).optional(),
  /** The number of matches on earlier pages. */
  found: z.coerce.number().int().min(0).optional(),
});

/** Small, because the skills are listed above the drafts and would otherwise push them far down the page. */
const SKILLS_ON_FIRST_PAGE = 5;

const FIELD_LABELS: Record<string, string> = {
  human_final: "Final",
  ai_draft: "Draft",
  input: "Input",
  feedback_comment: "Feedback",
  author: "Author",
  id: "Id",
  name: "Name",
  content: "Text",
};

const Excerpts: FC<{ excerpts: Excerpt[] }> = ({ excerpts }) => (
  <>
    {excerpts.map(({ field, parts }) => (
      <p class="excerpt search-match">
        <span class="hint">{FIELD_LABELS[field]}</span>
        <span dir="auto" lang={langOf(parts.map(({ text }) => text).join(""))}>
          {parts.map(({ text, isMatch }) => (isMatch ? <mark>{text}</mark> : text))}
        </span>
      </p>
    ))}
  </>
);

const skillRow = ({ name, version, excerpts }: SearchPage<FoundSkill>["items"][number]): Child => (
  <Row title={name} href={paths.skill(name)} meta={[version ? `v${version}` : "No text yet"]}>
    <Excerpts excerpts={excerpts} />
  </Row>
);

const draftRow = ({ id, input, skill, author, dated_at, excerpts }: SearchPage<FoundDraft>["items"][number]): Child => (
  <Row
    title={truncate(input?.trim() ?? "", 100) || truncate(id, 16)}
    href={paths.draft(id)}
    meta={[skill, author, <Timestamp at={dated_at} />]}
  >
    <Excerpts excerpts={excerpts} />
  </Row>
);

interface ResultsProps {
  noun: "skill" | "draft";
  rows: Child[];
  /** Where the search continues, or null if it has reached the oldest row. */
  cursor: string | null;
  limit: number;
  /** Undefined if it is not known how many matches the earlier pages had. */
  earlierMatchCount: number | undefined;
}

/**
 * One list of results. If older rows have not been searched yet, the list ends with a link that searches them, and
 * does not claim that nothing matches. In the browser, search.js follows that link automatically.
 */
const Results: FC<ResultsProps> = ({ noun, rows, cursor, limit, earlierMatchCount }) => {
  const { url } = useContext(RenderContext);
  const matchCount = earlierMatchCount === undefined ? undefined : earlierMatchCount + rows.length;
  const nextPageUrl = withQuery(url.pathname, {
    ...Object.fromEntries(url.searchParams),
    in: `${noun}s`,
    cursor,
    found: matchCount,
  });
  const describeCount = (count: number): string => `${pluralize(count, noun)} ${count === 1 ? "matches" : "match"}`;
  const progressMessage = matchCount ? `${describeCount(matchCount)} so far. ` : "";
  const completedMessage =
    matchCount === undefined
      ? `No older ${noun} matches.`
      : matchCount
        ? `${describeCount(matchCount)}.`
        : `No ${noun} matches.`;
  return (
    <Card id={`${noun}s`} title={noun === "skill" ? "Skills" : "Drafts"}>
      <ul class="rows">{rows}</ul>
      <div class="buttons search-status" role="status">
        <p class="muted">
          {cursor ? `${progressMessage}Older ${noun}s have not been searched yet.` : completedMessage}
        </p>
        {cursor && (
          <a class="button" href={nextPageUrl} data-search-limit={limit}>
            Search older {noun}s
          </a>
        )}
      </div>
    </Card>
  );
};

export const searchPage: DashboardPage = {
  path: "/search",
  async view({ services, query, pagination }) {
    const { skill, in: continuedList, found: matchesOnEarlierPages } = parseInput(searchParams, query);
    const rawQuery = query.q ?? "";
    const { success: isWithinLengthLimit, data: text = "" } = searchTextField.safeParse(rawQuery);
    const hasWords = parseTerms(text).length > 0;
    const { cursor, limit } = continuedList ? pagination : { ...pagination, cursor: undefined };
    const skillLimit = continuedList ? limit : SKILLS_ON_FIRST_PAGE;
    const [skillSelect, skills, drafts] = await Promise.all([
      renderSkillSelect(services, skill),
      hasWords && continuedList !== "drafts" && searchSkills(services, { text, skill, cursor, limit: skillLimit }),
      hasWords && continuedList !== "skills" && searchDrafts(services, { text, skill, cursor, limit }),
    ]);
    const earlierMatchCount = cursor === undefined ? 0 : matchesOnEarlierPages;
    return {
      title: hasWords ? `${truncate(text, 40)} · Search` : "Search",
      body: (
        <>
          <Heading title="Search" />
          <FilterForm submitLabel="Search">
            <Input name="q" label="Words to find" value={rawQuery} />
            {skillSelect}
          </FilterForm>
          {!isWithinLengthLimit && (
            <Notice tone="failed" role="alert">
              A search is limited to {MAX_QUERY_CHARS} characters. Shorten it to a few distinctive words.
            </Notice>
          )}
          {isWithinLengthLimit && !hasWords && (
            <EmptyState title="Find a skill or a draft">
              Type words from a skill's name or text, or from a draft's input, text, final, feedback, author or id.
              Every word must occur, in any order. Put a phrase in quotes.
            </EmptyState>
          )}
          {skills && (
            <Results
              noun="skill"
              rows={skills.items.map(skillRow)}
              cursor={skills.next_cursor}
              limit={skillLimit}
              earlierMatchCount={earlierMatchCount}
            />
          )}
          {drafts && (
            <Results
              noun="draft"
              rows={drafts.items.map(draftRow)}
              cursor={drafts.next_cursor}
              limit={limit}
              earlierMatchCount={earlierMatchCount}
            />
          )}
        </>
      ),
    };
  },
};
