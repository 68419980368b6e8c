// The parts of the API's replies that the page reads. Only the type checker loads this file.

/**
 * @typedef {"queued" | "testing" | "landed" | "rejected" | "cancelled" | "superseded"} State
 * @typedef {"review" | "dependency" | "conflict"} WaitingFor
 * @typedef {{ code: string, message: string, hint: string }} Problem
 * @typedef {{ branch: string, commit: string | null }} Tip
 * @typedef {Problem & { stops_the_queue: boolean }} Attention
 * @typedef {{ name: string, staging: Tip, open: number, attention: Attention | null }} Target
 * @typedef {{ name: string, message: string, command: string | null }} FailedTest
 * @typedef {{ entries: Entry[], next_before: number | null }} History
 * @typedef {{ run: Run, entries: Entry[], failed_tests: FailedTest[] }} RunStory
 * @typedef {{ claims: Claim[], findings: Finding[] }} Claims
 * @typedef {{ name: string, flakes: number, cost_seconds: number, entry: number | null }} FlakyTest
 * @typedef {{ entry: number, waiting_for: WaitingFor | null, expected_wait_seconds: number | null }} Place
 * @typedef {{ reviewer: string, approved: boolean, note: string | null }} Review
 * @typedef {Entry & { message: string, hint: string | null, excerpt: string | null }} Outcome
 * @typedef {{ runs: number[], entries: number[] }} Search
 * @typedef {{ runs: Run[], searches: Search[], entries: Entry[] }} Runs
 * @typedef {{ text: string, from: number, next: number, size: number, complete: boolean }} LogPiece
 * @typedef {{ scope: string, agent: string, branch: string | null, intent: string, expires_at: string }} Claim
 * @typedef {{ id: number, severity: string, agents: string[], branches: (string | null)[], explanation: string, suggestion: string }} Finding
 * @typedef {{ between: string[], files: string[] }} Pair
 * @typedef {{ conflicts: Pair[], overlaps: Pair[], settles: Pair[], unknown: { between: string[], cause: string }[] }} Radar
 */

/**
 * @typedef {object} Entry
 * @property {number} id
 * @property {string} branch
 * @property {string} target
 * @property {string} head
 * @property {string} agent
 * @property {State} state
 * @property {string | null} reason
 * @property {string[]} files
 * @property {FailedTest[]} failed_tests
 * @property {FailedTest[]} flaky_tests
 * @property {{ name: string, skipped: boolean }[]} lost_tests
 * @property {string[]} resolved
 * @property {number | null} fixes
 * @property {number | null} reverts
 * @property {number | null} backports
 * @property {number[]} with
 * @property {string | null} log
 * @property {string | null} landed_commit
 * @property {string | null} summary
 * @property {Record<string, string>} meta
 * @property {string[]} intents
 * @property {string[]} checks
 * @property {string | null} detail
 * @property {boolean} shipped
 * @property {boolean} in_review
 * @property {boolean} taken_out
 * @property {string} enqueued_at
 * @property {string | null} settled_at
 */

/**
 * @typedef {object} Run
 * @property {number} id
 * @property {string} purpose
 * @property {string} commit
 * @property {number[]} entries
 * @property {"running" | "green" | "red" | "abandoned" | "unavailable"} result
 * @property {string | null} failed_check
 * @property {string | null} cause
 * @property {number | null} suspect
 * @property {string | null} host
 * @property {string} log
 * @property {string} started_at
 * @property {string | null} ended_at
 */

/**
 * @typedef {object} Status
 * @property {string} repository
 * @property {Tip} staging
 * @property {Tip} main
 * @property {{ entries: number, commits: number }} ahead
 * @property {{ branch: string, url: string | null, entries: number[] } | null} pull_request
 * @property {{ pid: number, agent: string } | null} runner
 * @property {{ reason: string } | null} paused
 * @property {Attention | null} attention
 * @property {number[]} unanswered
 * @property {number[]} repairing
 * @property {Entry[]} entries
 * @property {Place[]} queue
 * @property {Run[]} runs
 * @property {number | null} usual_gate_seconds
 * @property {Target[]} targets
 */

/**
 * @typedef {object} Story
 * @property {Outcome} entry
 * @property {Outcome[]} related
 * @property {Outcome[]} behind
 * @property {Run[]} runs
 * @property {Review[]} reviews
 * @property {string | null} why
 * @property {Outcome[]} dependents
 * @property {{ entry: number, branch: string, files: string[] }[]} rivals
 * @property {number | null} reverted_by
 * @property {string | null} joined
 * @property {FixRun[]} fix_runs
 * @property {string | null} fix_log
 */

/**
 * @typedef {object} FixRun
 * @property {number} entry
 * @property {"running" | "repaired" | "not_run" | "failed" | "abandoned"} result
 * @property {string | null} detail
 * @property {string} log
 * @property {string | null} patch
 * @property {string} started_at
 */

/**
 * @typedef {object} Bucket
 * @property {string} start
 * @property {number} landed
 * @property {number} rejected
 * @property {number | null} wait_p50_seconds
 * @property {number | null} wait_p95_seconds
 */

/** @typedef {Omit<Bucket, "start"> & { gate_runs_per_entry: number | null, series: Bucket[], flaky_tests: FlakyTest[] }} Stats */

export {};
