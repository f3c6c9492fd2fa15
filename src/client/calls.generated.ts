// Written by `npm run api-types` from src/api/routes. Do not edit.

export interface Calls {
  "DELETE /drafts/{id}": {
    params: { id: string };
    answer: undefined;
  };
  "DELETE /keys/{id}": {
    params: { id: string };
    answer: AppKey;
  };
  "DELETE /schedule": {
    answer: undefined;
  };
  "DELETE /skills/{name}/cases": {
    params: { name: string };
    query: { status: "accepted" | "drafted" };
    answer: undefined;
  };
  "DELETE /skills/{name}/cases/{id}": {
    params: { name: string; id: string };
    answer: undefined;
  };
  "DELETE /skills/{name}/checklist": {
    params: { name: string };
    answer: undefined;
  };
  "DELETE /skills/{name}/files/{path}": {
    params: { name: string; path: string };
    answer: undefined;
  };
  "GET /backup": {
    query?: { cursor?: string | null; limit?: number };
    answer: {
      items: (
        | {
            created_at: string;
            format: number;
            id: string;
            /** False if storage was too full for a snapshot, so that each page was read as it stood then. */
            snapshot?: boolean;
            type: "begin";
          }
        | {
            entry:
              | { journal: { job_id: string; json: string; key: string; part: number; usd: number } }
              | { key: string; value: unknown };
            object: string;
            type: "object";
          }
        | { table: string; type: "table" }
        | { row: Record<string, string | number | null>; table: string; type: "row" }
        | {
            /** In a file that `export` wrote, the hash of the lines before this one, without their line ends. */
            sha256?: string;
            type: "end";
          }
      )[];
      next_cursor: string | null;
    };
  };
  "GET /drafts": {
    query?: { author?: string; cursor?: string | null; finalized?: boolean; limit?: number; skill?: string };
    answer: { items: DraftSummary[]; next_cursor: string | null };
  };
  "GET /drafts/{id}": {
    params: { id: string };
    answer: DraftView;
  };
  "GET /jobs": {
    query?: {
      cursor?: string | null;
      kind?: string;
      limit?: number;
      skill?: string;
      status?: "cancelled" | "done" | "failed" | "queued" | "running" | "waiting";
    };
    answer: {
      items: {
        budget_usd: number | null;
        cost_usd: number;
        created_at: string;
        dropped_at: string | null;
        error: string | null;
        id: string;
        is_alone: boolean;
        kind: string;
        parent_id: string | null;
        resumes: number;
        skill: string | null;
        status: "cancelled" | "done" | "failed" | "queued" | "running" | "waiting";
        updated_at: string;
        waiting_for: unknown;
      }[];
      next_cursor: string | null;
    };
  };
  "GET /jobs/{id}": {
    params: { id: string };
    query?: { wait?: number };
    answer: JobView;
  };
  "GET /jobs/{id}/candidate": {
    params: { id: string };
    answer: Candidate;
  };
  "GET /jobs/{id}/export": {
    params: { id: string };
    query?: { format?: "json" | "tsv" };
    answer: object | string;
  };
  "GET /jobs/{id}/rounds": {
    params: { id: string };
    query?: { cursor?: string | null; limit?: number };
    answer: {
      items: {
        check_id: string | null;
        commit: string | null;
        cost_usd: number;
        decided_at: string | null;
        description: string;
        diagnosis: string | null;
        guard: "fail" | "pass" | null;
        guard_metric: number | null;
        items_detail: unknown;
        job_id: string;
        kind: string | null;
        patch: { new_text: string; old_text: string } | null;
        reason: string | null;
        repairs: number;
        reworks: number;
        round: number;
        score_after: number | null;
        score_before: number | null;
        started_at: string;
        status: "baseline" | "crash" | "discard" | "keep" | "metric-error" | "pending" | "skipped";
        strategy: string | null;
        tokens: number;
        verdict: string | null;
      }[];
      next_cursor: string | null;
    };
  };
  "GET /jobs/{id}/samples": {
    params: { id: string };
    query?: {
      cursor?: string | null;
      limit?: number;
      phase?: "baseline" | "search" | "test_best" | "test_original";
      round?: number;
    };
    answer: {
      items: {
        case_id: string;
        cost_usd: number;
        failure: string | null;
        job_id: string;
        output: string | null;
        phase: "baseline" | "search" | "test_best" | "test_original";
        results: unknown;
        rounds: number[];
        sample: number;
        score: number | null;
      }[];
      next_cursor: string | null;
    };
  };
  "GET /keys": {
    query?: { cursor?: string | null; limit?: number };
    answer: { items: AppKey[]; next_cursor: string | null };
  };
  "GET /learnings": {
    query?: { cursor?: string | null; limit?: number; skill?: string };
    answer: {
      items: {
        created_at: string;
        id: string;
        job_id: string;
        lesson: string | null;
        skill: string;
        source: "champion-battle" | "champion-init";
        text: string;
        urls: string[];
      }[];
      next_cursor: string | null;
    };
  };
  "GET /learnings/export": {
    query?: { skill?: string };
    answer: string;
  };
  "GET /proposals": {
    query?: {
      cursor?: string | null;
      limit?: number;
      skill?: string;
      status?: "applied" | "approved" | "held" | "pending" | "rejected" | "undone";
    };
    answer: { items: Proposal[]; next_cursor: string | null };
  };
  "GET /proposals/{id}": {
    params: { id: string };
    answer: Proposal;
  };
  "GET /schedule": {
    answer: {
      /** For all the skills of one batch together. */
      budget_usd: number;
      hours: number[];
      /** For each skill, in each batch. */
      rounds: number;
      skills: string[];
      time_zone: string;
    };
  };
  "GET /skills": {
    query?: { cursor?: string | null; limit?: number };
    answer: {
      items: { name: string; updated_at: string | null; version: number | null }[];
      next_cursor: string | null;
    };
  };
  "GET /skills/{name}": {
    params: { name: string };
    query?: { layer?: string };
    answer: SkillView;
  };
  "GET /skills/{name}/axes": {
    params: { name: string };
    answer: Axes;
  };
  "GET /skills/{name}/cases": {
    params: { name: string };
    query?: { cursor?: string | null; limit?: number; status?: "accepted" | "drafted" };
    answer: { items: Case[]; next_cursor: string | null };
  };
  "GET /skills/{name}/champion": {
    params: { name: string };
    answer: ChampionView;
  };
  "GET /skills/{name}/champion/archive": {
    params: { name: string };
    query?: { cursor?: string | null; limit?: number };
    answer: {
      items: {
        archived_at: string;
        archived_because: "beaten" | "initialised" | "seated_by_hand" | "unstable" | "unused";
        benchmark_source: string | null;
        created_at: string;
        defenses: number;
        eval_axes_used: string[];
        id: string;
        init_method: string;
        last_used: string;
        replaced_by: string;
        skill: string;
      }[];
      next_cursor: string | null;
    };
  };
  "GET /skills/{name}/champion/archive/{id}": {
    params: { name: string; id: string };
    answer: {
      archived_at: string;
      archived_because: "beaten" | "initialised" | "seated_by_hand" | "unstable" | "unused";
      benchmark_source: string | null;
      created_at: string;
      defenses: number;
      eval_axes_used: string[];
      id: string;
      init_method: string;
      input: string | null;
      last_used: string;
      output: string;
      replaced_by: string;
      skill: string;
    };
  };
  "GET /skills/{name}/checklist": {
    params: { name: string };
    answer: {
      description?: string;
      items: {
        case_sensitive?: boolean;
        characters?: { max?: number; min?: number };
        contains?: string[];
        description?: string;
        guard: boolean;
        id: string;
        json?: "allow_fence" | true;
        lacks?: string[];
        not_regex?: string;
        question?: string;
        regex?: string;
        weight: number;
        whole_words?: boolean;
        words?: { max?: number; min?: number };
      }[];
      name?: string;
      scoring: { method: "weighted_average" };
      version?: string | number;
    };
  };
  "GET /skills/{name}/content": {
    params: { name: string };
    query?: { layer?: string };
    answer: string;
  };
  "GET /skills/{name}/diff": {
    params: { name: string };
    query?: { from?: number; layer?: string; to?: number };
    answer: { diff: string; from: number; to: number };
  };
  "GET /skills/{name}/files": {
    params: { name: string };
    query?: { cursor?: string | null; limit?: number };
    answer: { items: FileSize[]; next_cursor: string | null };
  };
  "GET /skills/{name}/files/{path}": {
    params: { name: string; path: string };
    answer: string;
  };
  "GET /skills/{name}/layers": {
    params: { name: string };
    query?: { cursor?: string | null; limit?: number };
    answer: { items: LiveLayer[]; next_cursor: string | null };
  };
  "GET /skills/{name}/matches": {
    params: { name: string };
    query?: { cursor?: string | null; limit?: number };
    answer: {
      items: {
        bouts: unknown;
        champion_after: string;
        champion_before: string | null;
        consecutive_defenses: number;
        consecutive_losses: number;
        created_at: string;
        id: string;
        job_id: string;
        kind: "challenge" | "initialisation";
        skill: string;
        status: string;
        winner: string;
      }[];
      next_cursor: string | null;
    };
  };
  "GET /skills/{name}/needs": {
    params: { name: string };
    answer: Needs;
  };
  "GET /skills/{name}/prompt": {
    params: { name: string };
    query?: { author?: string; context?: Record<string, string> };
    answer: ServedPrompt;
  };
  "GET /skills/{name}/rules": {
    params: { name: string };
    query?: { cursor?: string | null; limit?: number };
    answer: { items: Rule[]; next_cursor: string | null };
  };
  "GET /skills/{name}/settings": {
    params: { name: string };
    answer: {
      /** Off sends every change to a person. */
      auto_apply: boolean;
      /** The language that rules are written in. Null follows the skill's text. */
      language: string | null;
      /** Off keeps this skill's drafts away from the model. */
      model_analysis: boolean;
      models: { analyse?: string; judge?: string; write?: string };
      /** On lets Telegram messages quote drafts and finals. */
      telegram_excerpts: boolean;
      trial_days: number;
      trial_finals: number;
      /** Off makes automatic versions live for everyone at once. */
      trials: boolean;
      /** How far back Analyze looks, before it reaches further for want of finals. */
      window_days: number;
    };
  };
  "GET /skills/{name}/trend": {
    params: { name: string };
    query?: { weeks?: number };
    answer: Trend;
  };
  "GET /skills/{name}/versions": {
    params: { name: string };
    query?: { cursor?: string | null; layer?: string; limit?: number };
    answer: {
      items: {
        author: string;
        created_at: string;
        job_id: string | null;
        reason: string | null;
        skill: string;
        source: "auto_evolve" | "manual" | "optimize" | "review_suggestion" | "rollback";
        version: number;
      }[];
      next_cursor: string | null;
    };
  };
  "GET /skills/{name}/versions/{version}": {
    params: { name: string; version: number };
    query?: { layer?: string };
    answer: SkillView;
  };
  "GET /spend": {
    answer: {
      generate: { cap_usd: number; spent_usd: number };
      jobs: { cap_usd: number; spent_usd: number };
      month: string;
    };
  };
  "GET /spend/calls": {
    query?: { cursor?: string | null; job_id?: string; limit?: number; skill?: string };
    answer: {
      items: {
        cache_read_tokens: number;
        cache_write_tokens: number;
        cost_usd: number;
        created_at: string;
        id: string;
        input_tokens: number;
        job_id: string | null;
        model: string;
        outcome: string;
        output_tokens: number;
        pool: "generate" | "jobs";
        purpose: string;
        skill: string | null;
      }[];
      next_cursor: string | null;
    };
  };
  "GET /tasks": {
    query?: {
      cursor?: string | null;
      follows?: string;
      limit?: number;
      skill?: string;
      status?: "done" | "failed" | "needs_answer" | "working";
    };
    answer: { items: ListedTask[]; next_cursor: string | null };
  };
  "GET /tasks/{id}": {
    params: { id: string };
    query?: { wait?: number };
    answer: Task;
  };
  "GET /trials": {
    query?: {
      cursor?: string | null;
      limit?: number;
      skill?: string;
      status?: "inconclusive" | "kept" | "rolled_back" | "running";
    };
    answer: {
      items: {
        apps: string[] | null;
        candidate: number;
        control: number;
        effect: unknown;
        ended_at: string | null;
        ends_at: string;
        id: string;
        max_finals: number;
        reason: string | null;
        skill: string;
        started_at: string;
        started_by: string;
        status: "inconclusive" | "kept" | "rolled_back" | "running";
      }[];
      next_cursor: string | null;
    };
  };
  "GET /trials/{id}": {
    params: { id: string };
    answer: TrialView;
  };
  "PATCH /drafts": {
    body: {
      drafts: {
        author?: string | null;
        context?: Record<string, boolean | string | number> | null;
        feedback_comment?: string | null;
        feedback_rating?: number | null;
        finalized_at?: string;
        human_final?: null;
        id: string | number;
        input?: string | null;
      }[];
    };
    answer: undefined;
  };
  "PATCH /skills/{name}/settings": {
    params: { name: string };
    body?: {
      /** Off sends every change to a person. */
      auto_apply?: boolean;
      /** The language that rules are written in. Null follows the skill's text. */
      language?: string | null;
      /** Off keeps this skill's drafts away from the model. */
      model_analysis?: boolean;
      models?: { analyse?: string; judge?: string; write?: string };
      /** On lets Telegram messages quote drafts and finals. */
      telegram_excerpts?: boolean;
      trial_days?: number;
      trial_finals?: number;
      /** Off makes automatic versions live for everyone at once. */
      trials?: boolean;
      /** How far back Analyze looks, before it reaches further for want of finals. */
      window_days?: number;
    };
    answer: {
      /** Off sends every change to a person. */
      auto_apply: boolean;
      /** The language that rules are written in. Null follows the skill's text. */
      language: string | null;
      /** Off keeps this skill's drafts away from the model. */
      model_analysis: boolean;
      models: { analyse?: string; judge?: string; write?: string };
      /** On lets Telegram messages quote drafts and finals. */
      telegram_excerpts: boolean;
      trial_days: number;
      trial_finals: number;
      /** Off makes automatic versions live for everyone at once. */
      trials: boolean;
      /** How far back Analyze looks, before it reaches further for want of finals. */
      window_days: number;
    };
  };
  "POST /axes": {
    body: Record<string, unknown>;
    answer: { skills: string[] };
  };
  "POST /backup": {
    body: {
      /** The `id` in the backup's first record. */
      backup_id: string;
      records: (
        | {
            created_at: string;
            format: number;
            id: string;
            /** False if storage was too full for a snapshot, so that each page was read as it stood then. */
            snapshot?: boolean;
            type: "begin";
          }
        | {
            entry:
              | { journal: { job_id: string; json: string; key: string; part: number; usd: number } }
              | { key: string; value: unknown };
            object: string;
            type: "object";
          }
        | { table: string; type: "table" }
        | { row: Record<string, string | number | null>; table: string; type: "row" }
        | {
            /** In a file that `export` wrote, the hash of the lines before this one, without their line ends. */
            sha256?: string;
            type: "end";
          }
      )[];
      /** If false, the backup's unfinished jobs wait for the cron. */
      wake_jobs?: boolean;
    };
    answer: { finished: boolean };
  };
  "POST /debates": {
    body: {
      axes?: (string | { description?: string | null; name: string })[] | null;
      budget_usd?: number | null;
      judges?: number | null;
      /** Room for each text that a model writes. */
      max_tokens?: number | null;
      models?: { analyse?: string; judge?: string; write?: string } | null;
      rounds?: number | null;
      task: string;
    };
    answer: JobView;
  };
  "POST /drafts": {
    body: {
      ai_draft: string;
      assignment?: string | null;
      author?: string | null;
      context?: Record<string, boolean | string | number> | null;
      feedback_comment?: string | null;
      feedback_rating?: number | null;
      finalized_at?: string | null;
      format?: "html" | "text" | null;
      human_final?: string | null;
      id?: string | number | null;
      input?: string | null;
      skill: string;
      version?: number | null;
    };
    answer: Captured;
  };
  "POST /drafts/batch": {
    body: {
      drafts: {
        ai_draft: string;
        assignment?: string | null;
        author?: string | null;
        context?: Record<string, boolean | string | number> | null;
        feedback_comment?: string | null;
        feedback_rating?: number | null;
        finalized_at?: string | null;
        format?: "html" | "text" | null;
        human_final?: string | null;
        id?: string | number | null;
        input?: string | null;
        skill: string;
        version?: number | null;
      }[];
    };
    answer: { items: Captured[] };
  };
  "POST /drafts/fingerprints": {
    body?: { cursor?: unknown; ids?: (string | number)[]; skill?: string };
    answer: { items: Fingerprint[]; next_cursor: string | null };
  };
  "POST /drafts/{id}/feedback": {
    params: { id: string };
    body?: { feedback_comment?: string | null; feedback_rating?: number | null };
    answer: DraftView;
  };
  "POST /drafts/{id}/final": {
    params: { id: string };
    body: {
      feedback_comment?: string | null;
      feedback_rating?: number | null;
      finalized_at?: string | null;
      format?: "html" | "text" | null;
      human_final: string;
    };
    answer: DraftView;
  };
  "POST /erasures": {
    body?: { author?: string; context?: Record<string, string>; skill?: string };
    answer: JobView;
  };
  "POST /jobs/{id}/cancel": {
    params: { id: string };
    answer: JobView;
  };
  "POST /jobs/{id}/measurements": {
    params: { id: string };
    body: {
      key: string;
      /** What the command printed. The editor sees its end. */
      output?: string | null;
      /** Anything but a number is taken too, and reverts the round. */
      value: boolean | string | number | null;
    };
    answer: JobView;
  };
  "POST /jobs/{id}/resume": {
    params: { id: string };
    body?: { budget_usd?: number | null };
    answer: JobView;
  };
  "POST /jobs/{id}/strategy": {
    params: { id: string };
    body?: {
      /** The new total, which includes what has been spent. */
      budget_usd?: number | null;
      /** `same`, `new`, a strategy's name, or an approach in a person's own words. */
      strategy?: string | null;
    };
    answer: JobView;
  };
  "POST /keys": {
    body: { calls_a_minute?: number | null; name: string; skills?: string[] | null };
    answer: {
      calls_a_minute: number;
      created_at: string;
      id: string;
      key: string;
      name: string;
      revoked_at: string | null;
      skills: string[] | null;
    };
  };
  "POST /proposals/{id}/approve": {
    params: { id: string };
    body?: { author?: string | null; new_text?: string | null; reason?: string | null };
    answer: Proposal;
  };
  "POST /proposals/{id}/reject": {
    params: { id: string };
    body?: { author?: string | null; reason?: string | null };
    answer: Proposal;
  };
  "POST /skills/{name}/adopt": {
    params: { name: string };
    body?: {
      budget_usd?: number | null;
      /** How many cases to draft. */
      count?: number;
      /** Gives what would be stored, and stores nothing. */
      dry_run?: boolean;
      replace_checklist?: boolean;
    };
    answer: JobView;
  };
  "POST /skills/{name}/agreement": {
    params: { name: string };
    body?: { budget_usd?: number; count?: number };
    answer: JobView;
  };
  "POST /skills/{name}/cases": {
    params: { name: string };
    body: string | object;
    answer: { items: Case[]; next_cursor: string | null };
  };
  "POST /skills/{name}/cases/accept": {
    params: { name: string };
    body?: { ids?: string[] };
    answer: { items: Case[]; next_cursor: string | null };
  };
  "POST /skills/{name}/cases/captured": {
    params: { name: string };
    body?: { count?: number; draft_ids?: string[] };
    answer: { items: Case[]; next_cursor: string | null };
  };
  "POST /skills/{name}/cases/draft": {
    params: { name: string };
    body?: { count?: number };
    answer: JobView;
  };
  "POST /skills/{name}/challenges": {
    params: { name: string };
    body: {
      budget_usd?: number | null;
      /** After a loss, has it rewritten from the judges' reasons and tried again. */
      improve?: boolean | null;
      input?: string | null;
      judges?: number | null;
      /** Room for each text that a model writes. */
      max_tokens?: number | null;
      output: string;
      variables?: Record<string, boolean | string | number> | null;
    };
    answer: JobView;
  };
  "POST /skills/{name}/champion": {
    params: { name: string };
    body: {
      axes?: (string | { description?: string | null; name: string })[] | null;
      budget_usd?: number | null;
      input: string;
      judges?: number | null;
      /** Room for each text that a model writes. */
      max_tokens?: number | null;
      outputs?: string[] | null;
      skill_type?: "business" | "system" | null;
      variables?: Record<string, boolean | string | number> | null;
    };
    answer: JobView;
  };
  "POST /skills/{name}/champion/release": {
    params: { name: string };
    answer: ChampionView;
  };
  "POST /skills/{name}/generate": {
    params: { name: string };
    body: {
      author?: string | null;
      context?: Record<string, boolean | string | number> | null;
      id?: string | number | null;
      input: string;
      max_tokens?: number | null;
      variables?: Record<string, boolean | string | number> | null;
    };
    answer: {
      ai_draft: string;
      app: string;
      assignment: string | null;
      author: string | null;
      context: Record<string, string> | null;
      created_at: string;
      diff: Segment[] | null;
      edit_ratio: number | null;
      edit_ratio_exact: boolean | null;
      edit_summary: string | null;
      feedback_comment: string | null;
      feedback_rating: number | null;
      finalized_at: string | null;
      format: "html" | "text";
      human_final: string | null;
      id: string;
      input: string | null;
      skill: string;
      text_dropped_at: string | null;
      trial_id: string | null;
      unfilled: string[];
      version: number | null;
    };
  };
  "POST /skills/{name}/learn": {
    params: { name: string };
    body?: {
      budget_usd?: number | null;
      /** Reports what would happen, and changes and proposes nothing. */
      dry_run?: boolean | null;
      /** Analyses even if no final is new. */
      force?: boolean | null;
      /** Proposes stale and undone rules for removal now, without waiting for the next quarter. */
      review?: boolean | null;
    };
    answer: JobView;
  };
  "POST /skills/{name}/optimize": {
    params: { name: string };
    body?: {
      budget_usd?: number | null;
      cases?: string | object | null;
      changes_at_once?: number | null;
      checklist?: string | object | null;
      consecutive?: number | null;
      dry_run?: boolean | null;
      metric?: {
        /** A second measurement must agree with the first before a change is kept. */
        confirm?: boolean;
        confirm_within?: number;
        direction?: "higher" | "lower";
        /** Fewer than four pairs can show no gain. */
        final_pairs?: number;
        /** What the number measures. The editor has nothing else to aim at. */
        goal?: string;
        /** `true` for a guard that passes or fails. A number may be worse than the baseline's by the share `tolerance`. */
        guard?: boolean | { direction: "higher" | "lower"; tolerance?: number };
        /** Each measurement is the median of this many values. */
        samples?: number;
      } | null;
      min_delta?: number | null;
      models?: { execute?: string; judge?: string; mutate?: string } | null;
      rounds?: number | null;
      /** Makes the search's own random choices repeat. */
      seed?: string | number | null;
      target_score?: number | null;
    };
    answer: {
      budget_usd: number | null;
      cost_usd: number;
      created_at: string;
      dropped_at: string | null;
      error: string | null;
      id: string;
      is_alone: boolean;
      kind: string;
      parent_id: string | null;
      result: unknown;
      resumes: number;
      skill: string | null;
      status: "cancelled" | "done" | "failed" | "queued" | "running" | "waiting";
      updated_at: string;
      waiting_for: unknown;
      warnings: string[];
    };
  };
  "POST /skills/{name}/rollback": {
    params: { name: string };
    query?: { layer?: string };
    body: { author?: string | null; base_version?: number | null; reason?: string | null; version: number };
    answer: SkillView;
  };
  "POST /skills/{name}/trials": {
    params: { name: string };
    body: { candidate: number; control: number; max_days?: number | null; max_finals?: number | null };
    answer: TrialView;
  };
  "POST /skills/{name}/versions/{version}/undo": {
    params: { name: string; version: number };
    query?: { layer?: string };
    body?: { author?: string | null; reason?: string | null };
    answer: SkillView;
  };
  "POST /tasks": {
    body: {
      author?: string | null;
      budget_usd?: number | null;
      context?: Record<string, boolean | string | number> | null;
      /** The id of the task that this one follows up. */
      follows?: string | null;
      /** Sending the same request with the same key again gives the same task. */
      idempotency_key?: string | null;
      /** How many judges, or the model of each. */
      judges?: number | string[] | null;
      max_interview_rounds?: number | null;
      max_tokens?: number | null;
      request: string;
      skill?: string | null;
      variables?: Record<string, boolean | string | number> | null;
    };
    answer: Task;
  };
  "POST /tasks/{id}/adopt": {
    params: { id: string };
    body?: {
      budget_usd?: number | null;
      /** How many cases to draft. */
      count?: number;
      /** Gives what would be stored, and stores nothing. */
      dry_run?: boolean;
      /** Lets `name` be a skill that exists, and that is not the task's own. */
      into_existing?: boolean | null;
      name?: string | null;
      replace_checklist?: boolean;
    };
    answer: JobView;
  };
  "POST /tasks/{id}/answers": {
    params: { id: string };
    body?: {
      answer?: string | null;
      /** Ends the interview, however unclear the task still is. */
      go_on?: boolean | null;
      /** The round that is answered, so that a late answer is not taken for one to newer questions. */
      round?: number | null;
    };
    answer: Task;
  };
  "POST /trials/{id}/stop": {
    params: { id: string };
    answer: TrialView;
  };
  "PUT /schedule": {
    body: {
      /** For all the skills of one batch together. */
      budget_usd?: number;
      hours: number[];
      /** For each skill, in each batch. */
      rounds?: number;
      skills: string[];
      time_zone?: string;
    };
    answer: {
      /** For all the skills of one batch together. */
      budget_usd: number;
      hours: number[];
      /** For each skill, in each batch. */
      rounds: number;
      skills: string[];
      time_zone: string;
    };
  };
  "PUT /skills/{name}": {
    params: { name: string };
    query?: { author?: string | null; base_version?: number; layer?: string; reason?: string | null };
    body: { author?: string | null; base_version?: number | null; content: string; reason?: string | null };
    answer: SkillView;
  };
  "PUT /skills/{name}/axes": {
    params: { name: string };
    body: {
      axes: (string | { description?: string | null; name: string })[];
      skill_type?: "business" | "system" | null;
    };
    answer: Axes;
  };
  "PUT /skills/{name}/cases": {
    params: { name: string };
    body: string | object;
    answer: { items: Case[]; next_cursor: string | null };
  };
  "PUT /skills/{name}/champion": {
    params: { name: string };
    body: {
      axes?: (string | { description?: string | null; name: string })[] | null;
      input?: string | null;
      output: string;
      skill_type?: "business" | "system" | null;
    };
    answer: ChampionView;
  };
  "PUT /skills/{name}/checklist": {
    params: { name: string };
    body: string | object;
    answer: {
      description?: string;
      items: {
        case_sensitive?: boolean;
        characters?: { max?: number; min?: number };
        contains?: string[];
        description?: string;
        guard: boolean;
        id: string;
        json?: "allow_fence" | true;
        lacks?: string[];
        not_regex?: string;
        question?: string;
        regex?: string;
        weight: number;
        whole_words?: boolean;
        words?: { max?: number; min?: number };
      }[];
      name?: string;
      scoring: { method: "weighted_average" };
      version?: string | number;
    };
  };
  "PUT /skills/{name}/files/{path}": {
    params: { name: string; path: string };
    body: { content: string };
    answer: FileSize;
  };
}

export type Adopted = {
  cases: Case[];
  /** `drafted` cases wait for a person, beside those that the skill has. Null in a dry run. */
  cases_status: "accepted" | "drafted" | null;
  checklist: {
    description?: string;
    items: {
      case_sensitive?: boolean;
      characters?: { max?: number; min?: number };
      contains?: string[];
      description?: string;
      guard: boolean;
      id: string;
      json?: "allow_fence" | true;
      lacks?: string[];
      not_regex?: string;
      question?: string;
      regex?: string;
      weight: number;
      whole_words?: boolean;
      words?: { max?: number; min?: number };
    }[];
    name?: string;
    scoring: { method: "weighted_average" };
    version?: string | number;
  };
  /** False where the skill keeps a checklist of its own, and in a dry run. */
  checklist_stored: boolean;
  content: string;
  /** Whether the skill's text is this adoption's. */
  created: boolean;
  skill: string;
  /** Null for a new skill in a dry run. */
  version: number | null;
  warnings: string[];
};

export type Agreement = {
  agrees: number;
  disagrees: number;
  /** Of all comparisons, ties included. */
  rate: number | null;
  /** People saw a difference and the judge saw none. */
  ties: number;
};

export type AgreementReport = {
  drafts: Judged[];
  finals: Agreement;
  ratings: Agreement;
  /** Drafts whose judging failed. They count on neither side. */
  unscored: number;
};

export type Analysis = {
  confidence: "high" | "low" | "medium";
  dry_run: boolean;
  /** The proposal to add or renew the skill's examples, if this run made one. */
  examples: string | null;
  finals: number;
  known_patterns: {
    /** How many drafts the habit could have shown in. */
    applies: number;
    basis:
      | "changes_amount"
      | "closed_kind"
      | "feedback"
      | "model_checked"
      | "model_doubted"
      | "model_unchecked"
      | "quoted"
      | "same_meaning";
    category: "content" | "format" | "structure" | "style" | "tone";
    /** What people do, in a few words. */
    change: string;
    /** What people said of a few of those drafts, where it rests on that. A low rating may come without words. */
    comments?: { comment?: string; draft_id: string; rating?: number }[];
    condition: Condition | null;
    /** The drafts that show it. */
    draft_ids: string[];
    examples: { after: string; before: string; draft_id: string }[];
    /** How many of those show it. */
    followed: number;
    /** `other_skills` is a rule that they learned, of which this skill's drafts show signs. */
    found_by: "miner" | "model" | "other_skills";
    frequency: number;
    /** What code needs to test it on any draft. A model's pattern has none. */
    habit?:
      | { kind: "first_line"; undone?: boolean }
      | {
          by: "type";
          kind: "cut";
          undone?: boolean;
          value:
            | "apology"
            | "offer"
            | "pleasantry"
            | "praise"
            | "promotion"
            | "question"
            | "restating"
            | "subject"
            | "thanks";
        }
      | { by: "mention" | "opening" | "section"; kind: "cut"; undone?: boolean; value: string }
      | { from: string; kind: "rewrite"; to: string }
      | { from: string; kind: "replace"; to: string }
      | { kind: "drop"; phrase: string }
      | { kind: "add"; phrase: string }
      | { from: string; kind: "ending"; to: string }
      | { kind: "register"; swaps: [string, string][] }
      | { kind: "spelling"; to: "american" | "british" }
      | { kind: "imperative"; undone?: boolean }
      | {
          from?:
            | "bold"
            | "bullets"
            | "closing_stop"
            | "contractions"
            | "emoji"
            | "exclamation"
            | "french_tu"
            | "french_vous"
            | "full_forms"
            | "german_du"
            | "german_sie"
            | "headings"
            | "japanese_plain"
            | "japanese_polite"
            | "korean_formal"
            | "korean_honorific"
            | "korean_plain"
            | "korean_polite"
            | "list"
            | "no_serial_comma"
            | "numbers"
            | "paragraphs"
            | "serial_comma";
          kind: "feature";
          thinned?: true;
          to?:
            | "bold"
            | "bullets"
            | "closing_stop"
            | "contractions"
            | "emoji"
            | "exclamation"
            | "french_tu"
            | "french_vous"
            | "full_forms"
            | "german_du"
            | "german_sie"
            | "headings"
            | "japanese_plain"
            | "japanese_polite"
            | "korean_formal"
            | "korean_honorific"
            | "korean_plain"
            | "korean_polite"
            | "list"
            | "no_serial_comma"
            | "numbers"
            | "paragraphs"
            | "serial_comma";
        }
      | { from?: string; kind: "greeting" | "sign_off"; signature?: string; to: string }
      | { direction: "longer" | "shorter"; factor: number; kind: "length"; of: "sentences" | "text" };
    /** Names the habit, whatever its wording or language, so that it is never raised twice. */
    key: string;
    /** The author whose own layer it belongs in. */
    layer: string | null;
    /** The lines of the skill that it changes. An empty `before` adds its rule, and so does an empty list. */
    line_edits: Edit[];
    /** The keys of the miner's findings that the model reworded or merged into this one. */
    merged_keys?: string[];
    name: string;
    /** How the writer fared with it on past inputs, where that was tried. */
    pretest?: Pretest;
    /** Why they are likely to do it. */
    reason: string;
    /** The line for the skill, without list marker or date. */
    rule: string;
    /** The same in other words, for a writer that ignores the first. */
    second_wording?: string;
    /** What it asks for, as data. */
    stance: Stance;
    status: "pending" | "rejected" | "standing";
  }[];
  /** The proposals to merge rules that this run made. */
  merges: string[];
  model: { status: "used" } | { detail: string; status: "failed" | "off" | "partial" } | null;
  /** The patterns that were considered and not raised, each with the reason. */
  near_misses: NearMiss[];
  patterns: {
    /** How many drafts the habit could have shown in. */
    applies: number;
    basis:
      | "changes_amount"
      | "closed_kind"
      | "feedback"
      | "model_checked"
      | "model_doubted"
      | "model_unchecked"
      | "quoted"
      | "same_meaning";
    category: "content" | "format" | "structure" | "style" | "tone";
    /** What people do, in a few words. */
    change: string;
    classification: "risky" | "safe";
    /** What people said of a few of those drafts, where it rests on that. A low rating may come without words. */
    comments?: { comment?: string; draft_id: string; rating?: number }[];
    condition: Condition | null;
    /** The drafts that show it. */
    draft_ids: string[];
    examples: { after: string; before: string; draft_id: string }[];
    /** How many of those show it. */
    followed: number;
    /** `other_skills` is a rule that they learned, of which this skill's drafts show signs. */
    found_by: "miner" | "model" | "other_skills";
    frequency: number;
    /** What code needs to test it on any draft. A model's pattern has none. */
    habit?:
      | { kind: "first_line"; undone?: boolean }
      | {
          by: "type";
          kind: "cut";
          undone?: boolean;
          value:
            | "apology"
            | "offer"
            | "pleasantry"
            | "praise"
            | "promotion"
            | "question"
            | "restating"
            | "subject"
            | "thanks";
        }
      | { by: "mention" | "opening" | "section"; kind: "cut"; undone?: boolean; value: string }
      | { from: string; kind: "rewrite"; to: string }
      | { from: string; kind: "replace"; to: string }
      | { kind: "drop"; phrase: string }
      | { kind: "add"; phrase: string }
      | { from: string; kind: "ending"; to: string }
      | { kind: "register"; swaps: [string, string][] }
      | { kind: "spelling"; to: "american" | "british" }
      | { kind: "imperative"; undone?: boolean }
      | {
          from?:
            | "bold"
            | "bullets"
            | "closing_stop"
            | "contractions"
            | "emoji"
            | "exclamation"
            | "french_tu"
            | "french_vous"
            | "full_forms"
            | "german_du"
            | "german_sie"
            | "headings"
            | "japanese_plain"
            | "japanese_polite"
            | "korean_formal"
            | "korean_honorific"
            | "korean_plain"
            | "korean_polite"
            | "list"
            | "no_serial_comma"
            | "numbers"
            | "paragraphs"
            | "serial_comma";
          kind: "feature";
          thinned?: true;
          to?:
            | "bold"
            | "bullets"
            | "closing_stop"
            | "contractions"
            | "emoji"
            | "exclamation"
            | "french_tu"
            | "french_vous"
            | "full_forms"
            | "german_du"
            | "german_sie"
            | "headings"
            | "japanese_plain"
            | "japanese_polite"
            | "korean_formal"
            | "korean_honorific"
            | "korean_plain"
            | "korean_polite"
            | "list"
            | "no_serial_comma"
            | "numbers"
            | "paragraphs"
            | "serial_comma";
        }
      | { from?: string; kind: "greeting" | "sign_off"; signature?: string; to: string }
      | { direction: "longer" | "shorter"; factor: number; kind: "length"; of: "sentences" | "text" };
    /** Names the habit, whatever its wording or language, so that it is never raised twice. */
    key: string;
    /** The author whose own layer it belongs in. */
    layer: string | null;
    /** The lines of the skill that it changes. An empty `before` adds its rule, and so does an empty list. */
    line_edits: Edit[];
    /** The keys of the miner's findings that the model reworded or merged into this one. */
    merged_keys?: string[];
    name: string;
    outcome: "applied" | "dry_run" | "held" | "proposed";
    /** How the writer fared with it on past inputs, where that was tried. */
    pretest?: Pretest;
    proposal_id: string | null;
    /** Why they are likely to do it. */
    reason: string;
    reasons: Risk[];
    /** The line for the skill, without list marker or date. */
    rule: string;
    /** The same in other words, for a writer that ignores the first. */
    second_wording?: string;
    /** What it asks for, as data. */
    stance: Stance;
  }[];
  /** The proposals to remove a rule that this run made. */
  removals: string[];
  status: "analysed" | "skipped";
  summary: string;
  /** The version that this run made. */
  version: number | null;
};

export type AppKey = {
  calls_a_minute: number;
  created_at: string;
  id: string;
  name: string;
  revoked_at: string | null;
  skills: string[] | null;
};

export type ArmFigures = {
  abandoned_share: number | null;
  drafts: number;
  edit_ratio: number | null;
  finals: number;
  rating: number | null;
  version: number;
};

export type Axes = { axes: string[]; skill_type: "business" | "system" };

export type Candidate = {
  commit: string;
  content: string;
  /** Goes back with the answer, so that a late or repeated one cannot count for another text. */
  key: string;
  /** 0 for the baseline, and null outside the rounds. */
  round: number | null;
  /** `guard` is a pass or a fail, and the other two are numbers. */
  wants: "guard" | "guard_metric" | "metric";
};

export type Captured = {
  /** False for a draft that was there already. */
  created: boolean;
  id: string;
};

export type Case = {
  /** What must hold of this case's output, besides the checklist. */
  expectations?: string[];
  /** Paths of the files that the input speaks of. */
  files?: string[];
  id: string;
  input: string;
  variables?: Record<string, string>;
};

export type ChallengeResult = {
  bouts: {
    ballots: (
      | {
          judge: number;
          /** The reason as advice for any input. */
          lesson: string | null;
          order: ("challenger" | "champion")[];
          quote: string;
          reason: string;
          winner: "challenger" | "champion";
        }
      | { dropped: string; judge: number; order: ("challenger" | "champion")[] }
    )[];
    /** Each judge's pick, or null where its ballots did not agree. */
    judges: ("challenger" | "champion" | null)[];
    /** Null if undecided. */
    winner: "challenger" | "champion" | null;
  }[];
  champion: ChampionView;
  /** The initialisation that was due before the match, if one was. */
  initialisation:
    | {
        benchmark_source: "cross_model" | "graceful_degradation" | "online_expert";
        bouts: {
          ballots: (
            | {
                judge: number;
                /** The reason as advice for any input. */
                lesson: string | null;
                order: string[];
                quote: string;
                reason: string;
                winner: string;
              }
            | { dropped: string; judge: number; order: string[] }
          )[];
          /** Each judge's pick, or null where its ballots did not agree. */
          judges: (string | null)[];
          /** Null if undecided. */
          winner: string | null;
        }[];
        due: "unstable" | "unused";
        gaps: Lesson[];
        /** Why no improved output won, if none did. */
        note: string | null;
        /** Which output came out on top. It is `champion` where the current one keeps its title. */
        winner: "a" | "b" | "champion" | "improved";
      }
    | { due: "unstable" | "unused"; skipped: string }
    | null;
  match_id: string;
  note: string | null;
  proposal_ids: string[];
  reason: string | null;
  /** How often the challenger was rewritten and tried again. */
  retries: number;
  winner: "challenger" | "champion" | "undecided";
};

export type ChampionView = {
  benchmark_source: "cross_model" | "graceful_degradation" | "online_expert" | null;
  champion_id: string;
  champion_input: string | null;
  champion_output: string;
  consecutive_defenses: number;
  consecutive_losses: number;
  created_at: string;
  /** In all, not in a row. */
  defenses: number;
  eval_axes_used: string[];
  init_method: "challenge" | "full_benchmark" | "manual";
  last_used: string;
  reinit_count_this_month: number;
  reinit_due: "unstable" | "unused" | null;
  skill: string;
  status: "active" | "manual_intervention_required" | "stable" | "unstable";
};

export type Change = {
  description: string;
  kind: "add_example" | "add_rule" | "ban_phrases" | "delete_rule" | "learned_rule" | "restructure" | "reword";
  new_text: string;
  old_text: string;
};

export type Claim = {
  subject: string;
  /** "yes", "no", "few", or the phrase that fills a slot such as the opening. */
  value: string;
  /** The clause holds no condition or further matter, so the claim is all that it says. */
  whole: boolean;
};

export type Clarity = { constraints: number; criteria: number; goal: number };

export type Condition = { key: string; value: string };

export type Criterion = {
  advice?: string;
  case_sensitive?: boolean;
  characters?: { max?: number; min?: number };
  contains?: string[];
  description?: string;
  guard: boolean;
  id: string;
  json?: "allow_fence" | true;
  lacks?: string[];
  not_regex?: string;
  question?: string;
  regex?: string;
  weight: number;
  whole_words?: boolean;
  words?: { max?: number; min?: number };
};

export type DebateResult = {
  /** Rounds in a row that the text now in the lead has won, including the one in which it took the lead. */
  consecutive_wins: number;
  /** Since the last round that a text won while it led. */
  lead_changes: number;
  leader: string;
  lineage: Round[];
  message: string | null;
  /** The text in the lead. */
  output: string;
  /** Null while the debate goes on. */
  stop_reason: "budget" | "converged" | "oscillation" | "round_limit" | "size_limit" | null;
  /** Every text once, by its id. */
  texts: Record<string, string>;
};

export type DraftSummary = {
  author: string | null;
  context: Record<string, string> | null;
  created_at: string;
  edit_ratio: number | null;
  feedback_rating: number | null;
  finalized_at: string | null;
  id: string;
  preview: string;
  skill: string;
  version: number | null;
};

export type DraftView = {
  ai_draft: string;
  app: string;
  assignment: string | null;
  author: string | null;
  context: Record<string, string> | null;
  created_at: string;
  diff: Segment[] | null;
  edit_ratio: number | null;
  edit_ratio_exact: boolean | null;
  edit_summary: string | null;
  feedback_comment: string | null;
  feedback_rating: number | null;
  finalized_at: string | null;
  format: "html" | "text";
  human_final: string | null;
  id: string;
  input: string | null;
  skill: string;
  text_dropped_at: string | null;
  trial_id: string | null;
  version: number | null;
};

export type Edit = { after: string; before: string };

export type Effect = { interval: [number, number | null]; pairs: number; ratio: number | null };

export type Evidence = {
  /** Passages of drafts and finals. They reach Telegram only if the skill opts in. */
  examples?: { after: string; before: string; draft_id: string }[];
  /** The figures in one sentence, which quotes no draft. */
  figures: string;
} & Record<string, unknown>;

export type FileSize = { bytes: number; path: string };

export type FinalTest = {
  after: number | null;
  /** `fresh_samples` shows a gain for the search's own inputs only. */
  basis: "fresh_samples" | "held_out";
  before: number | null;
  checks: { after: number; before: number; id: string }[];
  /** Positive is better, also where a lower metric is. */
  gain: number | null;
  interval: Interval | null;
  /** Samples of the best text that failed, were cut or were refused, beyond those of the original. */
  lost_samples: number;
  /** How many independent differences the interval rests on. */
  pairs: number;
  /** The guards that were worse with the best text. */
  worse_guards: string[];
};

export type Fingerprint = {
  /** Null once retention has dropped the texts. */
  ai_draft: string | null;
  author: string | null;
  context: Record<string, string> | null;
  feedback_comment: string | null;
  feedback_rating: number | null;
  /** Null where the final came without a date. */
  finalized_at: string | null;
  format: "html" | "text";
  human_final: string | null;
  id: string;
  input: string | null;
  /** The whole SHA-256 of `sentFinal`, for the final that came with the draft. */
  sent_final_hash: string | null;
  skill: string;
};

export type Forecast = {
  cost_usd: number;
  /** Null where the dry run has too few samples to tell. */
  detectable_gain: number | null;
};

export type Interval = { high: number; low: number };

export type JobResults = {
  adopt: Adopted;
  agreement: AgreementReport;
  debate: DebateResult;
  draft_cases: { cases: Case[] };
  learn: Analysis;
  match:
    | ChallengeResult
    | {
        benchmark_source: "cross_model" | "graceful_degradation" | "online_expert";
        bouts: {
          ballots: (
            | {
                judge: number;
                /** The reason as advice for any input. */
                lesson: string | null;
                order: string[];
                quote: string;
                reason: string;
                winner: string;
              }
            | { dropped: string; judge: number; order: string[] }
          )[];
          /** Each judge's pick, or null where its ballots did not agree. */
          judges: (string | null)[];
          /** Null if undecided. */
          winner: string | null;
        }[];
        champion?: ChampionView;
        gaps: Lesson[];
        /** Why no improved output won, if none did. */
        note: string | null;
        /** The best of the new outputs. */
        output: string;
        proposal_ids: string[];
        seated: boolean;
        /** Which output came out on top. It is `champion` where the current one keeps its title. */
        winner: "a" | "b" | "champion" | "improved";
      };
  optimize: OptimizeResult;
};

export type JobView = {
  budget_usd: number | null;
  cost_usd: number;
  created_at: string;
  dropped_at: string | null;
  error: string | null;
  id: string;
  is_alone: boolean;
  kind: string;
  parent_id: string | null;
  result: unknown;
  resumes: number;
  skill: string | null;
  status: "cancelled" | "done" | "failed" | "queued" | "running" | "waiting";
  updated_at: string;
  waiting_for: unknown;
};

export type Judged = { draft_score: number | null; final_score: number | null; id: string; rating: number | null };

export type Lesson = { lesson: string | null; text: string; urls: string[] };

export type ListedTask = {
  adopted_as: string | null;
  budget_usd: number | null;
  cost_usd: number;
  created_at: string;
  error: string | null;
  excerpt: string;
  follows: string | null;
  id: string;
  /** What waits for an answer now, and in which round of the interview. */
  questions: string[];
  round: number | null;
  score: number | null;
  skill: string | null;
  status: "done" | "failed" | "needs_answer" | "working";
  updated_at: string;
  verdict: "conversation" | "met" | "short" | "unscored" | null;
};

export type LiveLayer = {
  content: string;
  /** Null for the skill itself. */
  layer: string | null;
  version: number;
};

export type NearMiss = {
  /** How many drafts the habit could have shown in. */
  applies: number;
  /** The drafts that show it. */
  draft_ids: string[];
  /** How many of those show it. */
  followed: number;
  /** `other_skills` is a rule that they learned, of which this skill's drafts show signs. */
  found_by: "miner" | "model" | "other_skills";
  reason: string;
  /** The line for the skill, without list marker or date. */
  rule: string;
};

export type Needs = { missing_files: string[]; scripts: string[]; tools: string[] };

export type OptimizeResult = {
  base_version: number;
  baseline_score: number | null;
  /** The best text found, or the original on `no_gain`. */
  content: string;
  dry_run: boolean;
  estimate: Forecast | null;
  final_score: number | null;
  gain: number | null;
  interval: Interval | null;
  kept: number;
  needs: Needs;
  proposal: { classification: "risky" | "safe"; id: string; status: string } | null;
  reverted: number;
  /** Of the reverted rounds, those that say nothing of their change because their calls failed. */
  skipped: number;
  /** Null until the search has stopped. A cancelled job's status is its reason. */
  stop_reason:
    | "budget"
    | "dry_run"
    | "max_rounds"
    | "metric_error"
    | "missing_data"
    | "oscillation"
    | "plateau"
    | "target_reached"
    | null;
  /** The outcome in a sentence or two. */
  summary: string;
  test: FinalTest | null;
  total_rounds: number;
  verdict: "improved" | "inconclusive" | "no_gain";
  warnings: string[];
};

export type Pretest = {
  content_with: number;
  /** The share of what people kept that the drafts have, from 0 to 1. */
  content_without: number;
  followed_with: number | null;
  /** How many of those drafts keep the rule. Null where that could not be told. */
  followed_without: number | null;
  /** The past inputs that were written again, with and without the new rules. */
  inputs: number;
  /** The writer ignored the first wording, and did better with this one. */
  is_reworded: boolean;
  samples: { draft_id: string; with: string; without: string }[];
};

export type Proposal = {
  base_version: number | null;
  changes: Change[];
  classification: "risky" | "safe";
  created_at: string;
  decided_at: string | null;
  decided_by: string | null;
  decision_reason: string | null;
  diff: string;
  evidence: Evidence;
  gate_version: number | null;
  id: string;
  job_id: string | null;
  layer: string | null;
  reasons: Risk[];
  review: unknown;
  rule_key: string | null;
  skill: string;
  source: string;
  status: "applied" | "approved" | "held" | "pending" | "rejected" | "undone";
  summary: string;
  version: number | null;
};

export type Report = {
  assumptions: string[];
  /** What the person could put in a follow-up, where the result falls short. */
  could_add: string[];
  criteria: Verdict[];
  /** Where the task names a skill: the draft that holds the result, and the version that wrote it. */
  draft_id: string | null;
  result: string;
  /** The weighted share of criteria met. Null until every one has a verdict. */
  score: number | null;
  skill_version: number | null;
  summary: string | null;
  verdict: "conversation" | "met" | "short" | "unscored";
  warnings: string[];
};

export type Risk = { code: string; detail: string };

export type Round = {
  ballots: (
    | {
        judge: number;
        /** The reason as advice for any input. */
        lesson: string | null;
        order: ("A" | "AB" | "B")[];
        quote: string;
        reason: string;
        winner: "A" | "AB" | "B";
      }
    | { dropped: string; judge: number; order: ("A" | "AB" | "B")[] }
  )[];
  candidates: { A: string; AB: string; B: string };
  critique: Weakness[];
  /** Each judge's pick, or null where its ballots did not agree. */
  judges: ("A" | "AB" | "B" | null)[];
  /** The next round's A. */
  leader: string;
  note: string | null;
  round: number;
  /** Null if undecided. */
  winner: "A" | "AB" | "B" | null;
};

export type Rule = {
  check: { lacks: string[]; whole_words: boolean } | { not_regex: string } | null;
  condition: Condition | null;
  /** The miner's description of the habit. */
  habit: unknown;
  /** Names its habit. This and the fields below are null for a rule that came with the file, or was reworded in it. */
  key: string | null;
  layer: string | null;
  /** The habits of the miner's that the model put into this rule. */
  merged_keys: string[];
  origin: {
    at: string | null;
    figures: string;
    job_id: string | null;
    proposal_id: string;
    version: number | null;
  } | null;
  review: RuleReview | null;
  status: "pending" | "rejected" | "standing";
  text: string;
};

export type RuleReview = {
  at: string;
  /** Drafts that still break it, and how many of those people mended. */
  broken: number;
  finals: number;
  /** Set for a rule that code cannot test, whose drafts a model marked. */
  marked_by_model?: true;
  mended: number;
  undoable: number;
  /** Finals that change a draft back against it, out of the drafts where they could have. */
  undone: number;
  verdict: "stale" | "too_early" | "undone" | "working";
};

export type Seed = {
  acceptance_criteria: Criterion[];
  /** As the interview ended. */
  ambiguity: number;
  assumptions: string[];
  constraints: string[];
  goal: string;
  interview_id: string;
  original_request: string;
};

export type Segment = { op: "add" | "keep" | "remove"; text: string };

export type ServedPrompt = {
  /** Opaque to apps, which send it back with the draft. */
  assignment: string;
  /** The version of the author's own layer, where one is part of the prompt. */
  layer_version?: number;
  prompt: string;
  version: number;
};

export type SkillView = {
  author: string;
  content: string;
  created_at: string;
  description: string | null;
  job_id: string | null;
  layer: string | null;
  name: string;
  reason: string | null;
  source: "auto_evolve" | "manual" | "optimize" | "review_suggestion" | "rollback";
  version: number;
  warnings: string[];
};

export type Stance = {
  claims: Claim[];
  /** The one claim that a line must make to say all that the rule does. Absent for a rule that was read from its text. */
  essence?: Claim | null;
  /** For an author's rule, the team's sentences that a person was told it takes the place of. */
  overrides?: string[];
  /** The words that it replaces or deletes. */
  unwanted?: string[];
  /** The words that it wants, where a line that names others can be set right by a swap. */
  wanted?: string;
};

export type Task = {
  adopted_as: string | null;
  budget_usd: number | null;
  cost_usd: number;
  created_at: string;
  error: string | null;
  follows: string | null;
  id: string;
  interview: Turn[];
  /** What waits for an answer now, and in which round of the interview. */
  questions: string[];
  report: Report | null;
  request: string;
  round: number | null;
  seed: Seed | null;
  skill: string | null;
  status: "done" | "failed" | "needs_answer" | "working";
  updated_at: string;
};

export type Trend = {
  /** Oldest first, over all time. The version null holds the drafts whose app named none. */
  versions: {
    edit_ratio: number | null;
    finals: number;
    rating: number | null;
    spend_usd: number;
    unchanged_share: number | null;
    version: number | null;
  }[];
  /** Oldest first, without the weeks in which nothing happened. */
  weeks: {
    edit_ratio: number | null;
    finals: number;
    rating: number | null;
    spend_usd: number;
    unchanged_share: number | null;
    week: string;
  }[];
};

export type TrialView = {
  apps: string[] | null;
  arms: { candidate: ArmFigures; control: ArmFigures };
  candidate: number;
  control: number;
  effect: Effect;
  ended_at: string | null;
  ends_at: string;
  id: string;
  max_finals: number;
  reason: string | null;
  skill: string;
  started_at: string;
  started_by: string;
  status: "inconclusive" | "kept" | "rolled_back" | "running";
};

export type Turn = { ambiguity: number; answer: string | null; clarity: Clarity; questions: string[] };

export type Verdict = {
  checked_by: "code" | "model";
  id: string;
  question: string;
  reason: string | null;
  /** Null while the judges have not decided it. */
  result: "FAIL" | "PASS" | null;
  votes?: { fail: number; missing: number; pass: number };
};

export type Weakness = { quote: string | null; severity: "FATAL" | "MAJOR" | "MINOR"; weakness: string };
