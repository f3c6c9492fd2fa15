// A skill's Versions tab (history, diffs, rollback and undo) and its Edit tab.

import type { FC } from "hono/jsx";
import { z } from "zod";
import { readTrend } from "../../../drafts/trend.ts";
import { pluralize, truncate } from "../../../lib/text/strings.ts";
import { reasonField, skillTextField, versionField } from "../../../platform/config/fields.ts";
import { splitLayerName } from "../../../skills/layers.ts";
import { describeNothingToUndo, hasChangesToUndo, undoVersion } from "../../../skills/proposals/undo.ts";
import { rollBack, saveSkill } from "../../../skills/publish.ts";
import { inspectSkillFile } from "../../../skills/skill-file.ts";
import {
  diffVersions,
  listVersions,
  requireVersion,
  type Version,
  versionRangeSchema,
} from "../../../skills/versions.ts";
import { Card, Collapsible, Columns, EmptyState, Metadata } from "../../components/blocks.tsx";
import { Form, Input, TextArea } from "../../components/forms.tsx";
import { NextPageLink, Row, Rows } from "../../components/lists.tsx";
import {
  requireTrialWarningShown,
  TrialWarning,
  warnedTrialsField,
  withTrialWarning,
} from "../../components/serving.tsx";
import { Badge } from "../../components/status.tsx";
import { Bullets, CopyButton, Diff, Text, Timestamp } from "../../components/text.tsx";
import { fromTextarea, parseInput, toTextarea } from "../../form-input.ts";
import { percent } from "../../format.ts";
import { DASHBOARD_AUTHOR, paths } from "../../page.ts";
import { loadProposalsInVersion } from "../../queries.ts";
import { explainVersionConflict, skillPage } from "./tabs.tsx";

const MAX_REASON_PREVIEW_LENGTH = 110;

const SOURCE_LABELS: Record<Version["source"], string> = {
  manual: "Written manually",
  auto_evolve: "Learned from edits",
  review_suggestion: "Approved in review",
  optimize: "Optimised",
  rollback: "Rolled back",
};

/** When a task is turned into a skill, a model writes the text. That version is stored as `manual`, with a `job_id`. */
function sourceLabel({ source, job_id }: Pick<Version, "source" | "job_id">): string {
  return source === "manual" && job_id ? "Written by a model" : SOURCE_LABELS[source];
}

export const VersionRow: FC<{ version: Omit<Version, "content">; isSelected?: boolean; editRatioText?: string }> = (
  props,
) => {
  const { version, author, reason, created_at } = props.version;
  const { skill, layer } = splitLayerName(props.version.skill);
  return (
    <li>
      <div>
        <a
          class="name"
          href={paths.version(skill, version, layer)}
          aria-current={props.isSelected ? "true" : undefined}
        >
          v{version} · {sourceLabel(props.version)}
        </a>
        {reason && <p class="hint">{truncate(reason, MAX_REASON_PREVIEW_LENGTH)}</p>}
        <Metadata items={[author, <Timestamp at={created_at} />, props.editRatioText]} />
      </div>
    </li>
  );
};

export const versionsPage = skillPage({
  tab: "versions",
  async view({ services, name, layer, storedName, live, trial, query, pagination }) {
    if (!live) return <EmptyState title="No version yet">The first text that you save becomes version 1.</EmptyState>;
    const range = parseInput(versionRangeSchema, query);
    const version = range.to ?? live.version;
    const [{ from, diff }, selectedVersion, history, proposals, canUndo, trend] = await Promise.all([
      diffVersions(services, storedName, { ...range, to: version }),
      requireVersion(services, storedName, version),
      listVersions(services, storedName, pagination),
      loadProposalsInVersion(services, { skill: name, layer, version }),
      version < live.version && hasChangesToUndo(services, live, version),
      // Only `trend.versions` is used here. It ignores the number of weeks, so this asks for just one.
      readTrend(services, storedName, 1),
    ]);
    const describeEditRatio = (versionNumber: number): string | undefined => {
      const row = trend.versions.find((item) => item.version === versionNumber && item.finals > 0);
      return row && `${percent(row.edit_ratio)} edited in ${pluralize(row.finals, "final")}`;
    };
    const rollbackTargets = [...new Set([from, version])].filter((target) => target > 0 && target !== live.version);
    const timeline = (
      <Card title="Timeline">
        <ol class="rows timeline">
          {history.items.map((item) => (
            <VersionRow
              version={item}
              isSelected={item.version === version}
              editRatioText={describeEditRatio(item.version)}
            />
          ))}
        </ol>
        <NextPageLink cursor={history.next_cursor} />
      </Card>
    );
    const compareCard = (
      <Card title="Compare versions">
        <form method="get" class="fields">
          {layer && <input type="hidden" name="layer" value={layer} />}
          <Input name="from" label="From version" type="number" value={from} required />
          <Input name="to" label="To version" type="number" value={version} required />
          <button type="submit">Compare</button>
        </form>
      </Card>
    );
    return (
      <Columns form={compareCard} side={timeline}>
        <Card
          title={
            from === version - 1 ? `What version ${version} changed` : `From version ${from} to version ${version}`
          }
          hint={
            <Metadata
              items={[
                `v${version}: ${sourceLabel(selectedVersion)}`,
                selectedVersion.author,
                <Timestamp at={selectedVersion.created_at} />,
                selectedVersion.job_id && <a href={paths.job(selectedVersion.job_id)}>See the job</a>,
              ]}
            />
          }
        >
          {selectedVersion.reason && <p>{selectedVersion.reason}</p>}

          {rollbackTargets.length > 0 && <TrialWarning trial={trial} action="Rolling back" />}
          <div class="buttons">
            {rollbackTargets.map((target) => (
              <Form
                intent="rollback"
                submitLabel={`Roll back to v${target}`}
                hiddenFields={{ version: target, base_version: live.version, ...warnedTrialsField(trial) }}
                confirm={withTrialWarning(
                  `Make the text of version ${target} live again? It becomes a new version, so nothing is lost.`,
                  trial,
                )}
              />
            ))}
            {canUndo && (
              <Form
                intent="undo"
                submitLabel={`Undo only v${version}`}
                hiddenFields={{ version, ...warnedTrialsField(trial) }}
                confirm={withTrialWarning(`Revert the changes of version ${version} and keep the later ones?`, trial)}
              />
            )}
          </div>
          <Diff diff={diff} />
          <Collapsible summary={`Full text of version ${version}`}>
            <div>
              <CopyButton text={selectedVersion.content} label="Copy the file" />
            </div>
            <Text>{selectedVersion.content}</Text>
          </Collapsible>
        </Card>
        {proposals.length > 0 && (
          <Card title={`The evidence for version ${version}`}>
            <Rows>
              {/* `figures` is the stored name of the sentence that summarises the evidence. */}
              {proposals.map((item) => (
                <Row
                  title={item.summary}
                  href={paths.proposal(item.id)}
                  meta={[item.evidence.figures]}
                  aside={<Badge status={item.state} />}
                />
              ))}
            </Rows>
          </Card>
        )}
      </Columns>
    );
  },
  actions: {
    async rollback(request, form) {
      const { services, name, layer, storedName } = request;
      const target = parseInput(versionField, form.number("version"), "version");
      const base_version = parseInput(versionField, form.number("base_version"), "base version");
      await requireTrialWarningShown(services, storedName, form);
      const { version } = await rollBack(services, storedName, target, {
        author: DASHBOARD_AUTHOR,
        base_version,
      }).catch(explainVersionConflict(request, base_version));
      return {
        redirect: paths.version(name, version, layer),
        notice: `Version ${version} is live, with the text of version ${target}.`,
      };
    },
    async undo({ services, name, layer, storedName }, form) {
      const target = parseInput(versionField, form.number("version"), "version");
      await requireTrialWarningShown(services, storedName, form);
      const { live, isChanged, warning } = await undoVersion(services, storedName, target, {
        author: DASHBOARD_AUTHOR,
      });
      if (!isChanged) return { notice: describeNothingToUndo(target) };
      return {
        redirect: paths.version(name, live.version, layer),
        notice: `Version ${target} is undone, and version ${live.version} is live. ${warning}`.trim(),
      };
    },
  },
});

const editFormSchema = z.object({ base_version: z.int().min(0), reason: reasonField.optional() });

export const editPage = skillPage({
  tab: "edit",
  async view({ services, name, layer, storedName, live, trial, rejectedForm }) {
    const version = live?.version ?? 0;
    // After a rejected save, `baseVersion` is the version that the person started to edit.
    const baseVersion = rejectedForm?.number("base_version") ?? version;
    const concurrentChange =
      baseVersion >= 0 &&
      baseVersion < version &&
      (await diffVersions(services, storedName, { from: baseVersion, to: version }));
    const warnings = live && !layer ? inspectSkillFile(name, live.content).warnings : [];
    return (
      <>
        {concurrentChange && (
          <Card
            title="This changed while you were editing"
            hint={`Your unsaved text is below. Merge these changes into it, because saving again replaces version ${version}.`}
          >
            <Diff diff={concurrentChange.diff} />
          </Card>
        )}
        <Card title="Edit the text" hint={`Saving makes version ${version + 1} live at once.`}>
          <Form
            intent="save"
            submitLabel="Save as a new version"
            kind="primary"
            hiddenFields={{ base_version: version, ...warnedTrialsField(trial) }}
          >
            <TextArea name="content" label="Text" value={toTextarea(live?.content ?? "")} rows={22} code required />
            <Input name="reason" label="What changed, and why" hint="Optional. It is shown in the timeline." />
            <TrialWarning trial={trial} action="Saving" />
          </Form>
          {warnings.length > 0 && (
            <Collapsible summary="Deviations from the Agent Skills format">
              <Bullets items={warnings} />
            </Collapsible>
          )}
        </Card>
      </>
    );
  },
  actions: {
    async save(request, form) {
      const { services, name, layer, storedName, live } = request;
      const { base_version, reason } = parseInput(editFormSchema, {
        base_version: form.number("base_version"),
        reason: form.optionalText("reason"),
      });
      const baseContent = base_version > 0 ? (await requireVersion(services, storedName, base_version)).content : "";
      const content = parseInput(skillTextField, fromTextarea(baseContent, form.text("content")), "The text");
      // If the base version is out of date, `saveSkill` reports that conflict instead.
      if (base_version === live?.version) await requireTrialWarningShown(services, storedName, form);
      const { version } = await saveSkill(services, storedName, content, {
        author: DASHBOARD_AUTHOR,
        base_version,
        reason,
      }).catch(explainVersionConflict(request, base_version));
      const notice =
        version === live?.version ? "Nothing changed, so there is no new version." : `Version ${version} is live.`;
      return { redirect: paths.skillTab(name, "", { layer }), notice };
    },
  },
});
