"""Runs the GEPA package on one task, whose model calls and checks are served by optimizers.ts.

Prints the best candidate at each budget as JSON.
"""

import json
import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import gepa

VALIDATION_CASES = 10


def post(path, **body):
    request = urllib.request.Request(sys.argv[1] + path, json.dumps(body).encode())
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)


task = post("/task")
started = time.monotonic()
results = []


class Adapter:
    propose_new_texts = None

    def evaluate(self, batch, candidate, capture_traces=False):
        with ThreadPoolExecutor(6) as pool:
            samples = list(pool.map(lambda case: post("/sample", skill=candidate["skill"], input=case), batch))
        traces = [sample["trace"] for sample in samples]
        return gepa.EvaluationBatch(outputs=traces, scores=[sample["score"] for sample in samples], trajectories=traces)

    def make_reflective_dataset(self, candidate, eval_batch, components_to_update):
        # Whetstone's editor is shown the whole checklist, so GEPA's is too.
        *others, last = eval_batch.trajectories
        return {"skill": [*others, {**last, "Checks on every response": task["checklist"]}]}


class Log:
    def log(self, message):
        print(message, file=sys.stderr)


def has_spent_every_budget(state):
    """GEPA asks between iterations, so it may finish the one that passes a budget."""
    spent = post("/spent")
    scores = state.program_full_scores_val_set
    best = state.program_candidates[scores.index(max(scores))]["skill"]
    for budget in task["budgets"][len(results) :]:
        if spent["usd"] >= budget:
            results.append({**spent, "text": best, "seconds": time.monotonic() - started})
    return len(results) == len(task["budgets"])


gepa.optimize(
    seed_candidate={"skill": task["skill"]},
    trainset=task["cases"][VALIDATION_CASES:],
    valset=task["cases"][:VALIDATION_CASES],
    adapter=Adapter(),
    reflection_lm=lambda prompt: post("/reflect", prompt=prompt),
    stop_callbacks=[has_spent_every_budget],
    candidate_selection_strategy="current_best",
    logger=Log(),
    seed=task["seed"],
)
print(json.dumps(results))
