# shellcheck shell=sh
# What the suites of launchers share. Source it after common.sh.

# free_ports N: the first of N ports in a row on which nothing listens, below the ephemeral range.
free_ports() {
    while :; do
        first=$(($(od -An -N2 -tu2 /dev/urandom) % 10000 + 20000))
        if [ -z "$(ss -Htan "sport >= :$first and sport < :$((first + $1))")" ]; then break; fi
    done
    echo "$first"
}

is_listening() { [ -n "$(ss -Htln "src 127.0.0.1:$1")" ]; }

has_ended() {
    case $(ps -o stat= -p "$1") in '' | Z*) ;; *) return 1 ;; esac
}

# start_daemon NAME COMMAND...: it is ended by `stop_daemons`, which ends the latest first.
daemons=''
start_daemon() {
    log=$SANDBOX/$1.log
    shift
    "$@" >"$log" 2>&1 </dev/null &
    daemons="$! $daemons"
}

stop_daemons() {
    for pid in $daemons; do
        kill "$pid" 2>/dev/null || continue
        tries=50
        until has_ended "$pid" || [ $((tries -= 1)) -eq 0 ]; do sleep 0.1; done
        has_ended "$pid" || kill -s KILL "$pid" || :
    done
    daemons=''
}

# make_project LAUNCHER: makes and enters a repository whose gate notes its process in `started`,
# waits while there is a file `hold`, and is red on the word BAD or on a leaked secret.
make_project() {
    export RUNNERS_SECRET=secret SENT=sent
    git init --quiet "$SANDBOX/project"
    cd "$SANDBOX/project" || exit
    head -c 3000000 /dev/urandom >binary
    cat >check <<END
echo \$\$ >>"$SANDBOX/started"
while [ -e "$SANDBOX/hold" ]; do sleep 0.1; done
pwd
head -c 200000 binary
seq 60
test "\${RUNNERS_SECRET-unset} \$SENT" = "unset sent" && ! git grep -w BAD -- '*.txt'
END
    printf '[gate]\ncommand = "sh check"\nslots = 2\nsend_env = ["SENT"]\nlauncher = %s\n' "$1" >.land.toml
    git add --all
    git commit --quiet --message Start
    land init --no-hooks >/dev/null
    : >"$SANDBOX/started"
}

# measure_if_asked LAUNCHER...: with $LAND_BENCH naming a land-bench, times gates through this launcher.
measure_if_asked() {
    [ -z "${LAND_BENCH:-}" ] || "$LAND_BENCH" --land "$LAND" launcher -- "$@"
}

# queue NAME TEXT
queue() {
    git switch --quiet --create "$1" main
    echo "$2" >"$1.txt"
    git add "$1.txt"
    git commit --quiet --message "Add $1"
    git switch --quiet main
    land enqueue --no-run "$1" >/dev/null 2>&1
}

is_on_staging() { git cat-file -e "staging:$1.txt" 2>/dev/null; }

gate_has_started() { [ -s "$SANDBOX/started" ]; }

# Starts a runner, and returns once its gate is waiting. Sets $runner and $gate.
start_held_run() {
    : >"$SANDBOX/started"
    touch "$SANDBOX/hold"
    land run >"$SANDBOX/runner.log" 2>&1 &
    runner=$!
    wait_until "a gate has started" gate_has_started
    gate=$(head -n 1 "$SANDBOX/started")
}

end_runner() {
    rm -f "$SANDBOX/hold"
    [ -z "${runner:-}" ] || kill "$runner" 2>/dev/null || :
}

finish_runner() {
    rm "$SANDBOX/hold"
    wait "$runner" || fail "the runner failed: $(cat "$SANDBOX/runner.log")"
    runner=''
}

lands_a_backlog() {
    for name in one two three; do queue "$name" fine; done
    queue bad BAD
    for name in four five; do queue "$name" fine; done
    land run >"$SANDBOX/runner.log" 2>&1 || fail "the runner failed: $(cat "$SANDBOX/runner.log")"
    for name in one two three four five; do is_on_staging "$name" || fail "$name has not landed"; done
    ! is_on_staging bad || fail "the bad branch has landed"
    land show bad --log | grep -aq 'bad.txt:BAD' || fail "the far log has not come back"
    land show bad --log | grep -aq "$SANDBOX/far/" || fail "the gate did not run in the worker's cache"
    land show bad | grep -aqw "$(uname -n)" || fail "show does not name the host"
    ! grep -a 'no verdict' .git/land/logs/* || fail "a launch had to be repeated"
    echo "ok: a backlog lands, and the bad branch comes back with its log"
}

# survives_losing_its_job COMMAND...: the command ends the job in the middle of its gate.
survives_losing_its_job() {
    queue survivor fine
    start_held_run
    "$@"
    wait_until "the first gate has ended" has_ended "$gate"
    finish_runner
    is_on_staging survivor || fail "the branch has not landed"
    # One run, so no red was ever recorded.
    log=$(grep -al 'no verdict' .git/land/logs/*) || fail "the job was not launched again"
    [ "$(land --json show survivor | grep -o '"result":"[a-z]*"')" = '"result":"green"' ] || fail "a lost job was judged"
    echo "ok: a lost job blames nobody: $(grep -a 'no verdict' "$log")"
}

ends_its_job_when_cancelled_or_killed() {
    queue cancelled fine
    start_held_run
    land cancel cancelled >/dev/null
    wait_until "a cancel has ended the far gate" has_ended "$gate"
    finish_runner

    queue orphan fine
    start_held_run
    kill -s KILL "$runner"
    runner=''
    wait_until "the runner's death has ended the far gate" has_ended "$gate"
    rm "$SANDBOX/hold"
    land run
    is_on_staging orphan || fail "the killed runner's entry has not landed"
    echo "ok: a cancel and a killed runner each end the far job"
}
