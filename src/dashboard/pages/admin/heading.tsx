import type { FC } from "hono/jsx";
import { Heading } from "../../components/blocks.tsx";

const TABS = {
  "/keys": "App keys",
  "/mail-addresses": "Mail addresses",
  "/schedule": "Schedule",
  "/erasure": "Erasure",
  "/backup": "Backup",
};

/** The heading of an Admin page, with a tab for each Admin page. */
export const AdminHeading: FC<{ path: keyof typeof TABS; subtitle: string }> = ({ path, subtitle }) => (
  <>
    <nav class="tabs" aria-label="Admin">
      {Object.entries(TABS).map(([href, label]) => (
        <a href={href} aria-current={href === path ? "page" : undefined}>
          {label}
        </a>
      ))}
    </nav>
    <Heading title={TABS[path]} subtitle={subtitle} />
  </>
);
