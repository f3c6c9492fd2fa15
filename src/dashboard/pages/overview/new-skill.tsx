import { z } from "zod";
import { Problem } from "../../../lib/errors.ts";
import { skillNameField, skillTextField } from "../../../platform/config/fields.ts";
import { saveSkill } from "../../../skills/publish.ts";
import { findLive } from "../../../skills/versions.ts";
import { Card, Heading } from "../../components/blocks.tsx";
import { Input, TextArea } from "../../components/fields.tsx";
import { Form } from "../../components/form.tsx";
import { paths } from "../../paths.ts";
import { ADMIN, type Screen } from "../../screen.ts";
import { read } from "../../typed.ts";

export const newSkill: Screen = {
  path: "/new-skill",
  view: async () => ({
    title: "New skill",
    section: "overview",
    body: (
      <>
        <Heading title="New skill" above={<a href="/">Overview</a>} />
        <Card
          title="Its first version"
          hint="Paste a SKILL.md, or write a few lines of guidelines. Whetstone adds to them."
        >
          <Form intent="create" submit="Create the skill" kind="primary">
            <Input
              name="name"
              label="Name"
              placeholder="support-email"
              hint="Letters, digits, dots, hyphens and underscores."
              required
            />
            <TextArea name="content" label="Text" rows={16} code required />
          </Form>
        </Card>
      </>
    ),
  }),
  actions: {
    async create({ services }, typed) {
      const given = { name: typed.text("name").trim(), content: typed.text("content") };
      const { name, content } = read(z.object({ name: skillNameField, content: skillTextField }), given);
      if (await findLive(services, name))
        throw new Problem(409, `There is a skill "${name}" already. Choose another name.`);
      await saveSkill(services, name, content, { author: ADMIN, base_version: 0 });
      return { to: paths.skill(name), notice: "Version 1 is live." };
    },
  },
};
