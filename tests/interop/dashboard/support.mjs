// What both tests share: the repository that `run` has made, and a server on it.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

export const sandbox = process.env.SANDBOX;
const repo = `${sandbox}/repo`;
let worktrees = 0;

const run = (program, cwd, args) => execFileSync(program, args, { cwd, encoding: "utf8" });
export const landIn = (folder, ...args) => JSON.parse(run("land", folder, ["--json", ...args]));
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

export async function serve(port, { flags = [], env = {} } = {}) {
  const options = { cwd: repo, env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "inherit"] };
  const child = spawn("land", ["serve", "--json", "--port", String(port), ...flags], options);
  process.on("exit", () => child.kill());
  const [line] = await once(createInterface(child.stdout), "line");
  const { url, token_file } = JSON.parse(line);
  const stop = async () => child.kill() && (await once(child, "exit"));
  return { url, token: readFileSync(token_file, "utf8"), stop };
}
