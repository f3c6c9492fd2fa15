// The layout that all of a skill's pages share: the heading, the status badges and the tabs.

import type { Child } from "hono/jsx";
import { Problem } from "../../../lib/errors.ts";
import { listLabels } from "../../../skills/labels.ts";
import { layerName } from "../../../skills/layers.ts";
import { inspectSkillFile } from "../../../skills/skill-file.ts";
import { findRunningTrial, type Trial } from "../../../skills/trial-state.ts";
import { findLiveVersion, requireKnownSkill, requireLiveVersion, type Version } from "../../../skills/versions.ts";
import { Heading } from "../../components/blocks.tsx";
import { describeServedVersions, ServingNotice } from "../../components/serving.tsx";
import { Badge } from "../../components/status.tsx";
import type { FormValues } from "../../form-input.ts";
import { type ActionResult, type DashboardPage, type FormAction, type PageRequest, paths } from "../../page.ts";

/** Each tab's label, keyed by its path below /skills/:name. */
const TABS = {
  "": "Summary",
  edit: "Edit",
  versions: "Versions",
  labels: "Labels",
  drafts: "Drafts",
  checks: "Checks",
  scores: "Scores",
  improve: "Improve",
  trials: "Trials",
  champion: "Champion",
  settings: "Settings",
};
/** These tabs show an author's layer instead of the skill if the URL has `?layer=`. */
const LAYER_TABS = ["", "edit", "versions"];

export interface SkillPageRequest extends PageRequest {
  /** The author whose layer is shown, or null if the skill itself is shown. */
  layer: string | null;
  /** The name that the versions are stored under. A layer is stored like a skill, under a name of its own. */
  storedName: string;
  /** The live version. Undefined if drafts have been recorded for the skill, but its text has never been saved. */
  live: Version | undefined;
  /** The skill's running trial. A layer has none. */
  trial: Trial | undefined;
}

interface SkillPageOptions {
  tab: keyof typeof TABS;
  /** Appended to the tab's path, for a subpage of the tab. */
  subpath?: string;
  view(request: SkillPageRequest): Promise<Child>;
  actions?: Record<string, (request: SkillPageRequest, form: FormValues) => Promise<ActionResult>>;
}

async function toSkillRequest(request: PageRequest, tab: string): Promise<SkillPageRequest> {
  const layer = (LAYER_TABS.includes(tab) && request.query.layer) || null;
  const storedName = layerName(request.name, layer);
  const [live, trial] = await Promise.all([
    (layer ? requireLiveVersion : findLiveVersion)(request.services, storedName),
    findRunningTrial(request.services, storedName),
  ]);
  if (!live) await requireKnownSkill(request.services, request.name);
  return { ...request, layer, storedName, live, trial };
}

/**
 * Returns a `catch` handler that rewords a `version_conflict` error. The original message is written for API callers,
 * and mentions the field `base_version`.
 */
export function explainVersionConflict({ live }: SkillPageRequest, baseVersion: number): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof Problem && error.code === "version_conflict" && live && live.version !== baseVersion))
      throw error;
    throw new Problem(
      "version_conflict",
      `Nothing was changed, because version ${live.version} went live after you opened this page.`,
    );
  };
}

/** Defines a page that is rendered below the skill's heading and tabs. */
export function skillPage({ tab, subpath = "", view, actions = {} }: SkillPageOptions): DashboardPage {
  return {
    path: `/skills/:name${tab && `/${tab}`}${subpath}`,
    actions: Object.fromEntries(
      Object.entries(actions).map(([intent, action]): [string, FormAction] => [
        intent,
        async (request, form) => action(await toSkillRequest(request, tab), form),
      ]),
    ),
    async view(pageRequest) {
      const request = await toSkillRequest(pageRequest, tab);
      const { name, layer, live, trial } = request;
      const labels = live && !layer ? await listLabels(request.services, name) : [];
      // A label is "behind" if its version's text differs from the live version's.
      const outdatedLabels = labels.filter((label) => label.behind);
      const description = layer
        ? `Rules that are appended to the skill's text for ${layer} only.`
        : live && inspectSkillFile(name, live.content).description;
      return {
        title: tab ? `${TABS[tab]} · ${name}` : name,
        section: "overview",
        body: (
          <>
            <Heading
              title={layer ? `Layer for ${layer}` : name}
              breadcrumb={layer && <a href={paths.skill(name)}>{name}</a>}
              badge={
                live ? (
                  <>
                    <Badge status={trial ? "testing" : "live"} label={describeServedVersions(live.version, trial)} />
                    {outdatedLabels[0] && (
                      <a href={paths.skillTab(name, "labels")}>
                        <Badge
                          status="waiting"
                          label={
                            outdatedLabels.length > 1
                              ? `${outdatedLabels.length} labels are behind`
                              : `${outdatedLabels[0].label} is behind, at v${outdatedLabels[0].version}`
                          }
                        />
                      </a>
                    )}
                  </>
                ) : (
                  <Badge status="unscored" label="No text yet" />
                )
              }
              subtitle={description}
            >
              <a class="button" href={paths.skillTab(name, "drafts/new")}>
                Write a draft
              </a>
            </Heading>
            <nav class="tabs" aria-label="Skill">
              {Object.entries(TABS)
                .filter(([key]) => !layer || LAYER_TABS.includes(key))
                .map(([key, label]) => (
                  <a href={paths.skillTab(name, key, { layer })} aria-current={key === tab ? "page" : undefined}>
                    {label}
                  </a>
                ))}
            </nav>
            {live && <ServingNotice liveVersion={live.version} trial={trial} labels={labels} />}
            {await view(request)}
          </>
        ),
      };
    },
  };
}
