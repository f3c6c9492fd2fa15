import { checklistYaml, isJudged, readChecklist } from "../../../evals/checklist.ts";
import { checklistWrite, findCases, findChecklist } from "../../../evals/store.ts";
import { adoptOptions, adoptSkill } from "../../../features/tasks/adopt/job.ts";
import { commit } from "../../../platform/db/client.ts";
import { requireLive } from "../../../skills/versions.ts";
import { Card, Empty } from "../../components/blocks.tsx";
import { TextArea } from "../../components/fields.tsx";
import { Form } from "../../components/form.tsx";
import { paths } from "../../paths.ts";
import { ADMIN } from "../../screen.ts";
import { requireSeen, seen } from "../../seen.ts";
import { read } from "../../typed.ts";
import { caseActions, casesCards } from "./cases.tsx";
import { skillScreen } from "./frame.tsx";

const EXAMPLE = `items:
  - id: answer
    question: Does the first sentence answer the question?
    weight: 2
  - id: short
    words: { max: 120 }
  - id: no-promises
    lacks: [guarantee]
    guard: true`;

export const checks = skillScreen({
  tab: "checks",
  async view({ services: { db }, name, live }) {
    if (!live)
      return (
        <Empty title="No text to check yet">Save the skill's first version, then give it a checklist and cases.</Empty>
      );
    const [checklist, accepted, drafted] = await Promise.all([
      findChecklist(db, name),
      findCases(db, name, "accepted"),
      findCases(db, name, "drafted"),
    ]);
    const judged = checklist?.items.filter(isJudged).length ?? 0;
    const hint = checklist
      ? `A model judges ${judged} of its ${checklist.items.length} checks, and code decides the rest.`
      : "Yes or no checks that the optimiser scores each output by.";
    const yaml = checklist && checklistYaml(checklist);
    return (
      <div class="halves">
        <Card title="Checklist" hint={hint}>
          <Form intent="checklist" submit="Save the checklist" kind="primary" hidden={await seen(checklist)}>
            <TextArea
              name="checklist"
              label="As YAML or JSON"
              value={yaml}
              placeholder={EXAMPLE}
              rows={18}
              code
              required
            />
          </Form>
          {!checklist && (
            <Form intent="adopt" submit="Draft them" fold="Have a model draft a checklist and cases" needsModel>
              <p class="hint">It reads the skill's text and makes two calls.</p>
            </Form>
          )}
        </Card>
        {await casesCards(accepted, drafted)}
      </div>
    );
  },
  actions: {
    ...caseActions,
    async checklist({ services, name }, typed) {
      await requireLive(services, name);
      await requireSeen(typed, await findChecklist(services.db, name), "the checklist");
      await commit(services.db, [checklistWrite(services.db, name, readChecklist(typed.text("checklist")))]);
      return { notice: "The checklist is saved." };
    },
    adopt: async ({ services, name }) => ({
      to: paths.job((await adoptSkill(services, name, read(adoptOptions, {}), ADMIN)).id),
    }),
  },
});
