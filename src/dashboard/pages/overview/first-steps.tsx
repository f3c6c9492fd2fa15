import type { FC } from "hono/jsx";
import { Card, Heading } from "../../components/blocks.tsx";
import { Snippet } from "../../components/text.tsx";

const STEPS = [
  {
    title: "1. Store a skill",
    hint: "A SKILL.md, or plain guidelines for one kind of writing. Set WHETSTONE_KEY to your admin key first.",
    call: "PUT /v1/skills/email",
    body: { content: "Write short, friendly emails." },
  },
  {
    title: "2. Send drafts with what people made of them",
    hint: "Whetstone compares each draft with its final.",
    call: "POST /v1/drafts",
    body: { skill: "email", ai_draft: "Dear Mina, it ships today.", human_final: "Hi Mina, it ships today." },
  },
  {
    title: "3. Learn from the edits",
    hint: "Edits that repeat become rules. Safe ones go live and risky ones wait for you. This needs no model key.",
    call: "POST /v1/skills/email/learn",
    body: {},
  },
];

export const FirstSteps: FC<{ origin: string }> = ({ origin }) => (
  <>
    <Heading
      title="Begin with one skill"
      below={
        <>
          Do it all here, or from an app with the calls below. To look around first, run{" "}
          <code>npm start -- --example</code>.
        </>
      }
    >
      <a class="button primary" href="/new-skill">
        Write your first skill
      </a>
    </Heading>
    {STEPS.map(({ title, hint, call, body }) => (
      <Card title={title} hint={hint}>
        <Snippet>
          {[
            `curl -X ${call.replace(" ", ` ${origin}`)}`,
            '-H "Authorization: Bearer $WHETSTONE_KEY"',
            `-d '${JSON.stringify(body)}'`,
          ].join(" \\\n  ")}
        </Snippet>
      </Card>
    ))}
  </>
);
