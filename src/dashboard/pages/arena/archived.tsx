import { requireArchived } from "../../../features/arena/champion/store.ts";
import { count } from "../../../lib/text/count.ts";
import { Card, Facts } from "../../components/blocks.tsx";
import { Text, When } from "../../components/text.tsx";
import { words } from "../../format.ts";
import { skillScreen } from "../skill/frame.tsx";

export const archivedChampion = skillScreen({
  tab: "champion",
  subpath: "/archive/:id",
  async view({ services, name, id }) {
    const old = await requireArchived(services, name, id);
    const facts = [
      words(old.archived_because),
      <When at={old.archived_at} />,
      count(old.defenses, "defence"),
      `judged on ${old.eval_axes_used.join(", ")}`,
    ];
    return (
      <>
        <Card title="A former champion" hint={<Facts of={facts} />}>
          <Text>{old.output}</Text>
        </Card>
        {old.input && (
          <Card title="Its input">
            <Text>{old.input}</Text>
          </Card>
        )}
      </>
    );
  },
});
