import { readTrend } from "../../../drafts/trend.ts";
import { count } from "../../../lib/text/count.ts";
import { versionField } from "../../../platform/config/fields.ts";
import { undoVersion } from "../../../skills/proposals/undo.ts";
import { rollBack } from "../../../skills/publish.ts";
import { diffVersions, listVersions, requireVersion, versionRange } from "../../../skills/versions.ts";
import { Badge } from "../../components/badge.tsx";
import { Card, Columns, Empty, Facts, Fold } from "../../components/blocks.tsx";
import { Diff } from "../../components/diff.tsx";
import { Input } from "../../components/fields.tsx";
import { Form } from "../../components/form.tsx";
import { Older, Row, Rows } from "../../components/lists.tsx";
import { Text, When } from "../../components/text.tsx";
import { percent } from "../../format.ts";
import { paths } from "../../paths.ts";
import { proposalsIn } from "../../queries/proposals.ts";
import { ADMIN } from "../../screen.ts";
import { read } from "../../typed.ts";
import { overtaken, skillScreen } from "./frame.tsx";
import { SOURCES, VersionRow } from "./version-row.tsx";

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
      return row && `${percent(row.edit_ratio)} edited in ${count(row.finals, "final")}`;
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
