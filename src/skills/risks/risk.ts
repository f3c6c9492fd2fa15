/** A passage of a draft, and what a person made of it. */
export interface Edit {
  before: string;
  after: string;
}

/** One reason to ask a person. `detail` goes to Telegram, so it never quotes a draft or a final. */
export interface Risk {
  code: string;
  detail: string;
}

/** The risks whose test came out true. */
export function risksOf(tests: [found: boolean, code: string, detail: string][]): Risk[] {
  return tests.filter(([found]) => found).map(([, code, detail]) => ({ code, detail }));
}
