import type { Child, FC, PropsWithChildren } from "hono/jsx";

type Parent<Props = object> = FC<PropsWithChildren<Props>>;

/** The top of a page. Its children are the buttons beside the title. */
export const Heading: Parent<{ title: string; above?: Child; badge?: Child; below?: Child }> = (props) => (
  <header class="heading">
    <div>
      {props.above && <p class="breadcrumb">{props.above}</p>}
      <div class="title">
        <h1 class={props.title.length > 40 ? "long" : undefined}>{props.title}</h1>
        {props.badge}
      </div>
      {props.below && <p class="muted">{props.below}</p>}
    </div>
    <div class="buttons">{props.children}</div>
  </header>
);

export const Card: Parent<{ title: string; hint?: Child; aside?: Child; id?: string }> = (props) => (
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

/** A wide column and a narrow one, which stack on a phone. `long` ends the wide column, and on a phone comes last. */
export const Columns: Parent<{ side: Child; long?: Child }> = ({ side, long, children }) => (
  <div class="columns">
    <div class="stack">{children}</div>
    <div class="stack side">{side}</div>
    {long && <div class="stack">{long}</div>}
  </div>
);

export const Stats: Parent = ({ children }) => <dl class="stats">{children}</dl>;

export const Stat: Parent<{ label: string; value: Child }> = ({ label, value, children }) => (
  <div>
    <dt>{label}</dt>
    <dd class="value">{value}</dd>
    {children && <dd class="hint">{children}</dd>}
  </div>
);

export const Empty: Parent<{ title: string }> = ({ title, children }) => (
  <div class="empty">
    <strong>{title}</strong>
    <p>{children}</p>
  </div>
);

export const Fold: Parent<{ summary: Child; open?: boolean; id?: string }> = ({ summary, open, id, children }) => (
  <details id={id} open={open}>
    <summary>{summary}</summary>
    <div class="stack tight">{children}</div>
  </details>
);

/** Short facts on one line. The empty ones are left out. */
export const Facts: FC<{ of: Child[] }> = ({ of }) => (
  <span class="facts">
    {of.filter(Boolean).map((fact) => (
      <span>{fact}</span>
    ))}
  </span>
);

export const Table: Parent<{ label: string; columns: Child[] }> = ({ label, columns, children }) => (
  // A wide table scrolls, and the keyboard must reach it.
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

export const Cells: FC<{ head: Child; of: Child[] }> = ({ head, of }) => (
  <tr>
    <th scope="row">{head}</th>
    {of.map((cell) => (
      <td>{cell}</td>
    ))}
  </tr>
);
