import type { FC } from "hono/jsx";
import { clip } from "../../../lib/text/clip.ts";
import { splitLayerName } from "../../../skills/layers.ts";
import type { Version } from "../../../skills/versions.ts";
import { Facts } from "../../components/blocks.tsx";
import { When } from "../../components/text.tsx";
import { paths } from "../../paths.ts";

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
        {reason && <p class="hint">{clip(reason, 110)}</p>}
        <Facts of={[author, <When at={created_at} />, props.figures]} />
      </div>
    </li>
  );
};
