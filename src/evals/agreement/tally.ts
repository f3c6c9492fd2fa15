/** A draft as the judge and its editor saw it. A score is null where it is missing or was not needed. */
export interface Judged {
  id: string;
  rating: number | null;
  draft_score: number | null;
  final_score: number | null;
}

export interface Agreement {
  agrees: number;
  disagrees: number;
  /** People saw a difference and the judge saw none. */
  ties: number;
  /** Of all comparisons, ties included. */
  rate: number | null;
}

/** Each difference is the score of the text that people preferred, less the other's. */
function tally(differences: number[]): Agreement {
  const [agrees, disagrees] = [1, -1].map((side) => differences.filter((gap) => gap * side > 1e-9).length) as [
    number,
    number,
  ];
  const { length } = differences;
  return { agrees, disagrees, ties: length - agrees - disagrees, rate: length > 0 ? agrees / length : null };
}

/** People prefer their final to the draft that they edited. */
export function agreementWithFinals(judged: Judged[]): Agreement {
  return tally(
    judged.flatMap(({ draft_score, final_score }) =>
      draft_score === null || final_score === null ? [] : final_score - draft_score,
    ),
  );
}

/** Of any two drafts, people prefer the one that they rated higher. */
export function agreementWithRatings(judged: Judged[]): Agreement {
  const rated = judged.flatMap(({ rating, draft_score }) =>
    rating === null || draft_score === null ? [] : { rating, draft_score },
  );
  return tally(
    rated.flatMap((high) =>
      rated.filter((low) => low.rating < high.rating).map((low) => high.draft_score - low.draft_score),
    ),
  );
}
