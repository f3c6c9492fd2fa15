// The HTML document and the site header that surround every page.

import { raw } from "hono/html";
import type { Child, FC, PropsWithChildren } from "hono/jsx";
import { assets } from "../assets/index.ts";
import type { PageView, Section } from "../page.ts";
import { OrphanedTextTemplate } from "./forms.tsx";

const SECTIONS: [name: Section, label: string, href: string][] = [
  ["overview", "Overview", "/"],
  ["review", "Review", "/proposals"],
  ["drafts", "Drafts", "/drafts"],
  ["jobs", "Jobs", "/jobs"],
  ["tasks", "Tasks", "/tasks"],
  ["debates", "Debates", "/debates"],
  ["spend", "Spend", "/spend"],
  ["admin", "Admin", "/keys"],
];

export const Document: FC<PropsWithChildren<{ title: string }>> = ({ title, children }) => (
  <>
    {raw("<!doctype html>")}
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta name="color-scheme" content="light dark" />
        <title>{`${title} · Whetstone`}</title>
        <link rel="icon" href={assets.icon.href} />
        <link rel="stylesheet" href={assets.styles.href} />
        <script type="module" src={assets.script.href} />
      </head>
      <body>{children}</body>
    </html>
  </>
);

export const Brand: FC = () => (
  <a class="brand" href="/">
    <img src={assets.icon.href} alt="" width="24" height="24" />
    Whetstone
  </a>
);

interface LayoutProps extends Omit<PageView, "body"> {
  /** How many proposals are waiting for review. */
  pendingCount: number;
  banner?: Child;
  /** Identifies the form that has just been saved, so that unsaved.js can delete its copy of that form's text. */
  savedFormKey?: string;
}

export const Layout: FC<PropsWithChildren<LayoutProps>> = ({
  title,
  section,
  autoRefresh,
  pendingCount,
  banner,
  savedFormKey,
  children,
}) => (
  <Document title={title}>
    <a class="skip-link" href="#main">
      Skip to content
    </a>
    <header class="site-header">
      <Brand />
      <nav id="site-nav" aria-label="Sections">
        {SECTIONS.map(([name, label, href]) => (
          <a href={href} aria-current={name === section ? "page" : undefined}>
            {label}
            {name === "review" && pendingCount > 0 && <span class="count">{pendingCount}</span>}
          </a>
        ))}
      </nav>
      <search>
        <form action="/search">
          <input type="search" name="q" aria-label="Search" placeholder="Search" />
        </form>
      </search>
      <form method="post" action="/sign-out">
        <button type="submit" class="quiet">
          Sign out
        </button>
      </form>
    </header>
    <main id="main" tabindex={-1} data-saved-form-key={savedFormKey}>
      {banner}
      <div id="page" class="stack" data-live={autoRefresh ? "" : undefined}>
        {children}
      </div>
    </main>
    {/* unsaved.js uses this template to show unsaved text whose form is no longer on the page. */}
    <OrphanedTextTemplate />
  </Document>
);
