import type { Child } from "hono/jsx";
import type { Services } from "../../platform/config/env.ts";
import { listSkills } from "../../skills/versions.ts";
import { Select } from "./forms.tsx";

const MAX_SKILLS = 1000;

/** A drop-down for filtering a list by skill. It always includes the selected skill, even if that no longer exists. */
export async function renderSkillSelect(services: Services, selectedSkill: string | undefined): Promise<Child> {
  const { items } = await listSkills(services, { limit: MAX_SKILLS });
  const names = [...new Set([...items.map(({ name }) => name), ...(selectedSkill ? [selectedSkill] : [])])].sort();
  const options = names.map((name): [string, string] => [name, name]);
  return <Select name="skill" label="Skill" value={selectedSkill} options={[["", "All skills"], ...options]} />;
}
