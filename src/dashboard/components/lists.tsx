import { type Child, type FC, type PropsWithChildren, useContext } from "hono/jsx";
import { withQuery } from "../paths.ts";
import { SceneContext } from "../scene.ts";
import { Facts } from "./blocks.tsx";

export const Rows: FC<PropsWithChildren<{ empty?: Child }>> = ({ children, empty }) =>
  [children ?? []].flat().length > 0 ? <ul class="rows">{children}</ul> : empty ? <div>{empty}</div> : null;

type RowProps = PropsWithChildren<{ title: Child; href?: string; facts?: Child[]; end?: Child }>;

export const Row: FC<RowProps> = ({ title, href, facts, end, children }) => (
  <li>
    <div>
      <div class="row">
        {href ? (
          <a class="name" href={href}>
            {title}
          </a>
        ) : (
          <span class="name">{title}</span>
        )}
        {end && <div class="buttons">{end}</div>}
      </div>
      {facts && <Facts of={facts} />}
    </div>
    {children}
  </li>
);

/** This page's address with one value changed, back at the top of its list. */
function useAddressWith(): (name: string, value: string | null) => string {
  const { url } = useContext(SceneContext);
  return (name, value) =>
    withQuery(url.pathname, { ...Object.fromEntries(url.searchParams), cursor: null, [name]: value });
}

export const Older: FC<{ cursor: string | null; name?: string }> = ({ cursor, name = "cursor" }) => {
  const addressWith = useAddressWith();
  return cursor ? (
    <p>
      <a class="button" href={addressWith(name, cursor)}>
        Show older
      </a>
    </p>
  ) : null;
};

type FilterProps = {
  name: string;
  current: string | null | undefined;
  options: [value: string | null, label: string][];
};

/** A filter lives in the address, so it can be linked to. */
export const Filter: FC<FilterProps> = ({ name, current, options }) => {
  const addressWith = useAddressWith();
  return (
    <nav class="filter" aria-label={`Filter by ${name}`}>
      {options.map(([value, label]) => (
        <a href={addressWith(name, value)} aria-current={value === (current ?? null) ? "true" : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
};
