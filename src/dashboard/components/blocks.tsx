// The generic layout components that pages are built from: headings, cards, columns, statistics and tables.

import type { Child, FC, PropsWithChildren } from "hono/jsx";

type FCWithChildren<Props = object> = FC<PropsWithChildren<Props>>;

/** A title with more characters than this is shown in a smaller font. */
const LONG_TITLE_LENGTH = 40;

/** The top of a page. Its children are the buttons beside the title. */
export const Heading: FCWithChildren<{ title: string; breadcrumb?: Child; badge?: Child; subtitle?: Child }> = (
  props,
) => (
  <header class="heading">
    <div>
      {props.breadcrumb && <p class="breadcrumb">{props.breadcrumb}</p>}
      <div class="title">
        <h1 class={props.title.length > LONG_TITLE_LENGTH ? "long" : undefined}>{props.title}</h1>
        {props.badge}
      </div>
      {props.subtitle && <p class="muted">{props.subtitle}</p>}
    </div>
    <div class="buttons">{props.children}</div>
  </header>
);

/** `hint` goes below the title, and `aside` (links or buttons) goes beside it. */
export const Card: FCWithChildren<{ title: string; hint?: Child; aside?: Child; id?: string }> = (props) => (
  <section class="card stack tight" id={props.id}>
    <header>
      <div class="row">
        <h2>{props.title}</h2>
        {props.aside && <div class="aside">{props.aside}</div>}
      </div>
      {props.hint && <p class="hint">{props.hint}</p>}
    </header>
    {props.children}
  </section>
);

interface ColumnsProps {
  /** The page's main form. It goes at the top of the narrow column, and first on a phone. */
  form?: Child;
  /** The rest of the narrow column. */
  side?: Child;
  /** Goes below the wide column, or below both columns on a phone. */
  footer?: Child;
}

/** A wide column, which holds the children, and a narrow column. On a phone they are stacked. */
export const Columns: FCWithChildren<ColumnsProps> = ({ form, side, footer, children }) => (
  <div class="columns">
    {form && <div class="stack main-form">{form}</div>}
    <div class="stack">{children}</div>
    {side && <div class="stack side">{side}</div>}
    {footer && <div class="stack">{footer}</div>}
  </div>
);

export const Stats: FCWithChildren = ({ children }) => <dl class="stats">{children}</dl>;

export const Stat: FCWithChildren<{ label: string; value: Child }> = ({ label, value, children }) => (
  <div>
    <dt>{label}</dt>
    <dd class="value">{value}</dd>
    {children && <dd class="hint">{children}</dd>}
  </div>
);

export const EmptyState: FCWithChildren<{ title: string }> = ({ title, children }) => (
  <div class="empty">
    <strong>{title}</strong>
    <p>{children}</p>
  </div>
);

export const Collapsible: FCWithChildren<{ summary: Child; open?: boolean; id?: string }> = ({
  summary,
  open,
  id,
  children,
}) => (
  <details id={id} open={open}>
    <summary>{summary}</summary>
    <div class="stack tight">{children}</div>
  </details>
);

/** A line of short details, separated by dots. Falsy items are omitted. */
export const Metadata: FC<{ items: Child[] }> = ({ items }) => (
  <span class="meta">
    {items.filter(Boolean).map((item) => (
      <span>{item}</span>
    ))}
  </span>
);

export const Table: FCWithChildren<{ label: string; columns: Child[] }> = ({ label, columns, children }) => (
  // A wide table scrolls horizontally, so it must be focusable for keyboard users.
  <section class="scroll" aria-label={label} tabindex={0}>
    <table>
      <thead>
        <tr>
          {columns.map((column) => (
            <th scope="col">{column}</th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  </section>
);

export const TableRow: FC<{ header: Child; cells: Child[] }> = ({ header, cells }) => (
  <tr>
    <th scope="row">{header}</th>
    {cells.map((cell) => (
      <td>{cell}</td>
    ))}
  </tr>
);
