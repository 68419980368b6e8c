// What the tests share: the repository that `run` has made, and a server on it.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

export const sandbox = process.env.SANDBOX;
export const repo = `${sandbox}/repo`;
let worktrees = 0;

const run = (program, cwd, args) => execFileSync(program, args, { cwd, encoding: "utf8" });
export const git = (folder, ...args) => run("git", folder, args).trim();

/** Gives the reply of a command that ends with this status. */
export function landEnding(status, folder, ...args) {
  const ended = spawnSync("land", ["--json", ...args], { cwd: folder, encoding: "utf8" });
  assert.equal(ended.status, status, `land ${args.join(" ")}: ${ended.stdout}${ended.stderr}`);
  return JSON.parse(ended.stdout);
}
export const landIn = (folder, ...args) => landEnding(0, folder, ...args);
export const land = (...args) => landIn(repo, ...args);

/** Makes a branch in a worktree of its own that writes one file, and gives the worktree. */
export function branch(name, file, text) {
  const folder = `${sandbox}/worktree-${process.pid}-${++worktrees}`;
  run("git", repo, ["worktree", "add", "--quiet", "-b", name, folder, "main"]);
  writeFileSync(`${folder}/${file}`, text);
  run("git", folder, ["add", "--all"]);
  run("git", folder, ["commit", "--quiet", "--message", "Work"]);
  return folder;
}

export async function serve(port, { flags = [], env = {}, cwd = repo } = {}) {
  const options = { cwd, env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "inherit"] };
  const child = spawn("land", ["serve", "--json", "--port", String(port), ...flags], options);
  process.on("exit", () => child.kill("SIGKILL"));
  const [line] = await once(createInterface(child.stdout), "line");
  const { url, token_file } = JSON.parse(line);
  const stop = async () => child.kill() && (await once(child, "exit"));
  return { url, token: readFileSync(token_file, "utf8"), stop, child };
}
