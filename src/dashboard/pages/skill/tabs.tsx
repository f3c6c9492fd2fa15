import type { Child } from "hono/jsx";
import { Problem } from "../../../lib/errors.ts";
import { layerName } from "../../../skills/layers.ts";
import { describeSkill } from "../../../skills/skill-file.ts";
import { findLiveVersion, requireKnownSkill, requireLiveVersion, type Version } from "../../../skills/versions.ts";
import { Heading } from "../../components/blocks.tsx";
import { Badge } from "../../components/status.tsx";
import { type Action, paths, type Screen, type Visit } from "../../page.ts";

const TABS = {
  "": "Summary",
  edit: "Edit",
  versions: "Versions",
  drafts: "Drafts",
  checks: "Checks",
  improve: "Improve",
  trials: "Trials",
  champion: "Champion",
  settings: "Settings",
};
/** These tabs show an author's own layer where the address names one. */
const LAYERED = ["", "edit", "versions"];

export interface SkillVisit extends Visit {
  layer: string | null;
  /** The name that the versions are stored under: the skill's, or the layer's. */
  stored: string;
  /** Missing while the skill has only drafts. */
  live: Version | undefined;
}

interface SkillTab {
  tab: keyof typeof TABS;
  /** A page of its own under the tab. */
  subpath?: string;
  view(visit: SkillVisit): Promise<Child>;
  actions?: Record<string, (visit: SkillVisit, typed: Parameters<Action>[1]) => ReturnType<Action>>;
}

async function withSkill(visit: Visit, tab: string): Promise<SkillVisit> {
  const layer = (LAYERED.includes(tab) && visit.query.layer) || null;
  const stored = layerName(visit.name, layer);
  const live = await (layer ? requireLiveVersion : findLiveVersion)(visit.services, stored);
  if (!live) await requireKnownSkill(visit.services, visit.name);
  return { ...visit, layer, stored, live };
}

/** Says in a page's words that another version went live first, where the API's words speak of `base_version`. */
export function overtaken({ live }: SkillVisit, baseVersion: number): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof Problem && error.status === 409 && live && live.version !== baseVersion)) throw error;
    throw new Problem(
      409,
      `Nothing was changed, because version ${live.version} went live after you opened this page.`,
    );
  };
}

/** A page under a skill's heading and tabs. */
export function skillScreen({ tab, subpath = "", view, actions = {} }: SkillTab): Screen {
  return {
    path: `/skills/:name${tab && `/${tab}`}${subpath}`,
    actions: Object.fromEntries(
      Object.entries(actions).map(([intent, act]): [string, Action] => [
        intent,
        async (visit, typed) => act(await withSkill(visit, tab), typed),
      ]),
    ),
    async view(plain) {
      const visit = await withSkill(plain, tab);
      const { name, layer, live } = visit;
      const description = layer
        ? `Rules that only ${layer} gets, after the skill's own text.`
        : live && describeSkill(name, live.content).description;
      return {
        title: tab ? `${TABS[tab]} · ${name}` : name,
        section: "overview",
        body: (
          <>
            <Heading
              title={layer ? `Layer of ${layer}` : name}
              above={layer && <a href={paths.skill(name)}>{name}</a>}
              badge={
                live ? <Badge of="live" label={`v${live.version} live`} /> : <Badge of="unscored" label="No text yet" />
              }
              below={description}
            >
              <a class="button" href={paths.skillTab(name, "drafts/new")}>
                Write a draft
              </a>
            </Heading>
            <nav class="tabs" aria-label="Skill">
              {Object.entries(TABS)
                .filter(([one]) => !layer || LAYERED.includes(one))
                .map(([one, label]) => (
                  <a href={paths.skillTab(name, one, { layer })} aria-current={one === tab ? "page" : undefined}>
                    {label}
                  </a>
                ))}
            </nav>
            {await view(visit)}
          </>
        ),
      };
    },
  };
}
