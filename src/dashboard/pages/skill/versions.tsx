import type { FC } from "hono/jsx";
import { z } from "zod";
import { readTrend } from "../../../drafts/trend.ts";
import { pluralize, truncate } from "../../../lib/text/strings.ts";
import { reasonField, skillTextField, versionField } from "../../../platform/config/fields.ts";
import { splitLayerName } from "../../../skills/layers.ts";
import { undoVersion } from "../../../skills/proposals/decide.ts";
import { rollBack, saveSkill } from "../../../skills/publish.ts";
import { describeSkill } from "../../../skills/skill-file.ts";
import { diffVersions, listVersions, requireVersion, type Version, versionRange } from "../../../skills/versions.ts";
import { Card, Columns, Empty, Facts, Fold } from "../../components/blocks.tsx";
import { Form, Input, TextArea } from "../../components/forms.tsx";
import { Older, Row, Rows } from "../../components/lists.tsx";
import { Badge } from "../../components/status.tsx";
import { Bullets, Diff, Text, When } from "../../components/text.tsx";
import { asSavedLike, forEditing, read } from "../../form-input.ts";
import { percent } from "../../format.ts";
import { ADMIN, paths } from "../../page.ts";
import { proposalsIn } from "../../queries.ts";
import { overtaken, skillScreen } from "./tabs.tsx";

export const SOURCES: Record<Version["source"], string> = {
  manual: "Written by hand",
  auto_evolve: "Learned from edits",
  review_suggestion: "Approved in review",
  optimize: "Optimised",
  rollback: "Rolled back",
};

export const VersionRow: FC<{ version: Omit<Version, "content">; isShown?: boolean; figures?: string }> = (props) => {
  const { version, source, author, reason, created_at } = props.version;
  const { skill, layer } = splitLayerName(props.version.skill);
  return (
    <li>
      <div>
        <a class="name" href={paths.version(skill, version, layer)} aria-current={props.isShown ? "true" : undefined}>
          v{version} · {SOURCES[source]}
        </a>
        {reason && <p class="hint">{truncate(reason, 110)}</p>}
        <Facts of={[author, <When at={created_at} />, props.figures]} />
      </div>
    </li>
  );
};

export const versions = skillScreen({
  tab: "versions",
  async view({ services, name, layer, stored, live, query, page }) {
    if (!live) return <Empty title="No version yet">The first text that you save becomes version 1.</Empty>;
    const asked = read(versionRange, query);
    const version = asked.to ?? live.version;
    const [{ from, diff }, shown, history, made, trend] = await Promise.all([
      diffVersions(services, stored, { ...asked, to: version }),
      requireVersion(services, stored, version),
      listVersions(services, stored, page),
      proposalsIn(services, { skill: name, layer, version }),
      readTrend(services, stored, 1),
    ]);
    const figuresOf = (number: number): string | undefined => {
      const row = trend.versions.find((one) => one.version === number && one.finals > 0);
      return row && `${percent(row.edit_ratio)} edited in ${pluralize(row.finals, "final")}`;
    };
    const target = version === live.version ? version - 1 : version;
    const timeline = (
      <Card title="Timeline">
        <ol class="rows timeline">
          {history.items.map((one) => (
            <VersionRow version={one} isShown={one.version === version} figures={figuresOf(one.version)} />
          ))}
        </ol>
        <Older cursor={history.next_cursor} />
      </Card>
    );
    return (
      <Columns side={timeline}>
        <Card
          title={
            from === version - 1 ? `What version ${version} changed` : `From version ${from} to version ${version}`
          }
          hint={
            <Facts
              of={[
                `v${version}: ${SOURCES[shown.source]}`,
                shown.author,
                <When at={shown.created_at} />,
                shown.job_id && <a href={paths.job(shown.job_id)}>The job behind it</a>,
              ]}
            />
          }
        >
          {shown.reason && <p>{shown.reason}</p>}
          <Diff of={diff} />
          <Fold summary={`The whole text of version ${version}`}>
            <Text>{shown.content}</Text>
          </Fold>
          <div class="buttons">
            {target > 0 && (
              <Form
                intent="rollback"
                submit={`Roll back to v${target}`}
                hidden={{ version: target, base_version: live.version }}
                confirm={`Make the text of version ${target} live again? It becomes a new version, so nothing is lost.`}
              />
            )}
            {version < live.version && made.some(({ status }) => status !== "undone") && (
              <Form
                intent="undo"
                submit={`Undo only v${version}`}
                hidden={{ version }}
                confirm={`Take back what version ${version} changed, and keep the later edits?`}
              />
            )}
          </div>
        </Card>
        {made.length > 0 && (
          <Card title={`The evidence for version ${version}`}>
            <Rows>
              {made.map((one) => (
                <Row
                  title={one.summary}
                  href={paths.proposal(one.id)}
                  facts={[one.figures]}
                  end={<Badge of={one.status} />}
                />
              ))}
            </Rows>
          </Card>
        )}
        <Card title="Compare any two">
          <form method="get" class="fields">
            {layer && <input type="hidden" name="layer" value={layer} />}
            <Input name="from" label="From version" type="number" value={from} required />
            <Input name="to" label="To version" type="number" value={version} required />
            <button type="submit">Compare</button>
          </form>
        </Card>
      </Columns>
    );
  },
  actions: {
    async rollback(visit, typed) {
      const { services, name, layer, stored } = visit;
      const target = read(versionField, typed.number("version"), "version");
      const base_version = read(versionField, typed.number("base_version"), "base version");
      const { version } = await rollBack(services, stored, target, { author: ADMIN, base_version }).catch(
        overtaken(visit, base_version),
      );
      return {
        to: paths.version(name, version, layer),
        notice: `Version ${version} is live, with the text of version ${target}.`,
      };
    },
    async undo({ services, name, layer, stored }, typed) {
      const target = read(versionField, typed.number("version"), "version");
      const { version } = await undoVersion(services, stored, target, { author: ADMIN });
      return {
        to: paths.version(name, version, layer),
        notice: `Version ${target} is undone, and version ${version} is live.`,
      };
    },
  },
});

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
