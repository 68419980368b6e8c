# shellcheck shell=sh disable=SC2154
# Claude Code and Codex as fixers, with the commands that the manual gives. `run` reads this file.

# repair CLIENT: two branches rewrite one line, and the client has to join them. The model's script is on stdin.
repair() {
    echo "-- $1 as the fixer"
    client=$1-fixer
    play
    git init -q "$SANDBOX/$client"
    cd "$SANDBOX/$client" || exit
    {
        printf '[gate]\ncommand = "make test"\n[fix]\nafter = "1ms"\nattempts = 1\ntimeout = "2m"\n'
        grep "^command = \"$1 " "$here/../../../docs/fixer.md"
    } >.land.toml
    # shellcheck disable=SC2016
    printf 'test:\n\t@grep -q "^colours: [a-z]" colours.txt && echo All is $$CI\n' >Makefile
    echo 'colours: none' >colours.txt
    git add --all
    git commit -qm Start
    land init >/dev/null
    land install "$1" >/dev/null
    git add --all
    git commit -qm 'Wire land'
    for colour in red blue; do
        git switch -qc $colour main
        echo "colours: $colour" >colours.txt
        git commit -qam "Paint it $colour"
        land enqueue --no-run >/dev/null 2>&1
    done
}

check_repair() {
    said=$(land show blue --log 2>&1)
    [ "$(git show staging:colours.txt)" = 'colours: red blue' ] || fail "$client did not repair it: $said"
    [ "$(git diff --name-only main staging)" = colours.txt ] || fail "$client landed more than its repair: $said"
    [ "$(git log -1 --format=%s staging)" = 'Paint it blue' ] || fail "the author's commit was not kept"
    told 'the other side' 'The other side: red.*Paint it red'
    told 'the result of the tests' 'All is true'
    cd "$SANDBOX/repo" || exit
}

try_claude_fixer() {
    repair claude <<END
[["Read", {"file_path": "colours.txt"}],
 ["Write", {"file_path": "colours.txt", "content": "colours: red blue\n"}],
 ["Bash", {"command": "make test"}]]
END
    session env ANTHROPIC_BASE_URL="$url" ANTHROPIC_API_KEY=none CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 land run
    check_repair
}

try_codex_fixer() {
    repair codex <<END
[["apply_patch", "*** Begin Patch\n*** Delete File: colours.txt\n*** End Patch"],
 ["apply_patch", "*** Begin Patch\n*** Add File: colours.txt\n+colours: red blue\n*** End Patch"],
 ["exec_command", {"cmd": "make test"}]]
END
    # As in try_codex, the home must lie outside the temporary folder.
    mkdir -p "$HOME/.codex" "$SANDBOX/tmp"
    cat >"$HOME/.codex/config.toml" <<END
model = "gpt-5.5"
model_provider = "script"
model_providers.script = { name = "script", base_url = "$url" }
sandbox_workspace_write = { exclude_slash_tmp = true, exclude_tmpdir_env_var = true }
END
    session env TMPDIR="$SANDBOX/tmp" land run
    check_repair
}
