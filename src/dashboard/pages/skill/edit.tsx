import { z } from "zod";
import { reasonField, skillTextField } from "../../../platform/config/fields.ts";
import { saveSkill } from "../../../skills/publish.ts";
import { describeSkill } from "../../../skills/skill-file.ts";
import { diffVersions, requireVersion } from "../../../skills/versions.ts";
import { Card, Fold } from "../../components/blocks.tsx";
import { Diff } from "../../components/diff.tsx";
import { Input, TextArea } from "../../components/fields.tsx";
import { Form } from "../../components/form.tsx";
import { Bullets } from "../../components/text.tsx";
import { asSavedLike, forEditing } from "../../line-ends.ts";
import { paths } from "../../paths.ts";
import { ADMIN } from "../../screen.ts";
import { read } from "../../typed.ts";
import { overtaken, skillScreen } from "./frame.tsx";

const signature = z.object({ base_version: z.int().min(0), reason: reasonField.optional() });

export const edit = skillScreen({
  tab: "edit",
  async view({ services, name, layer, stored, live, refused }) {
    const version = live?.version ?? 0;
    const base = refused?.number("base_version") ?? version;
    const missed = base >= 0 && base < version && (await diffVersions(services, stored, { from: base, to: version }));
    const warnings = live && !layer ? describeSkill(name, live.content).warnings : [];
    return (
      <>
        {missed && (
          <Card
            title="This changed while you were editing"
            hint={`Your text is below, unsaved. Work these changes into it, because saving again replaces version ${version}.`}
          >
            <Diff of={missed.diff} />
          </Card>
        )}
        <Card
          title="Edit the text"
          hint={`Saving makes version ${version + 1} live at once, and ends a running trial.`}
        >
          <Form intent="save" submit="Save as a new version" kind="primary" hidden={{ base_version: version }}>
            <TextArea name="content" label="Text" value={forEditing(live?.content ?? "")} rows={22} code required />
            <Input name="reason" label="What changed, and why" hint="Optional. It stands in the timeline." />
          </Form>
          {warnings.length > 0 && (
            <Fold summary="Where it departs from the Agent Skills format">
              <Bullets of={warnings} />
            </Fold>
          )}
        </Card>
      </>
    );
  },
  actions: {
    async save(visit, typed) {
      const { services, name, layer, stored, live } = visit;
      const { base_version, reason } = read(signature, {
        base_version: typed.number("base_version"),
        reason: typed.optional("reason"),
      });
      const original = base_version > 0 ? (await requireVersion(services, stored, base_version)).content : "";
      const content = read(skillTextField, asSavedLike(original, typed.text("content")), "The text");
      const { version } = await saveSkill(services, stored, content, { author: ADMIN, base_version, reason }).catch(
        overtaken(visit, base_version),
      );
      const notice =
        version === live?.version ? "Nothing changed, so there is no new version." : `Version ${version} is live.`;
      return { to: paths.skillTab(name, "", { layer }), notice };
    },
  },
});
