# shellcheck shell=sh
# What every suite shares. A suite installs its packages first, and then calls `enter_sandbox`.

: "${LAND:?run this through tests/interop/run}"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

# need PROGRAM DEBIAN_PACKAGE...: installs the packages unless the program is there.
need() {
    command -v "$1" >/dev/null && return
    shift
    as_root apt-get update -qq
    # Debian would otherwise start the daemons that it installs. The suites start their own, on loopback.
    no_daemons=/usr/sbin/policy-rc.d
    if [ -e $no_daemons ]; then no_daemons=; else printf '#!/bin/sh\nexit 101\n' | as_root install /dev/stdin $no_daemons; fi
    installed=0
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null || installed=$?
    [ -z "$no_daemons" ] || as_root rm "$no_daemons"
    return $installed
}

# Makes $SANDBOX and enters it, with git settings and a cache of its own and `land` on the PATH.
enter_sandbox() {
    SANDBOX=$(cd "$(mktemp -d)" && pwd -P)
    trap leave_sandbox EXIT
    trap 'exit 130' INT TERM
    mkdir "$SANDBOX/bin"
    ln -s "$LAND" "$SANDBOX/bin/land"
    export SANDBOX PATH="$SANDBOX/bin:$PATH" LAND_CACHE_DIR="$SANDBOX/cache"
    export GIT_CONFIG_GLOBAL="$SANDBOX/gitconfig" GIT_CONFIG_NOSYSTEM=1
    unset LAND_AGENT LAND_OVERRIDE
    cd "$SANDBOX" || exit
    git config --global user.name Tester
    git config --global user.email tester@example.invalid
    git config --global init.defaultBranch main
}

# A suite defines its own if something has to be shut down in order.
stop_suite() { :; }

# A runner may outlast the suite, and would go on writing into the folder while that is being removed.
leave_sandbox() {
    stop_suite
    cd /
    folder=$SANDBOX
    unset SANDBOX LAND_CACHE_DIR
    wait_until "the suite's processes have ended" kill_processes_from "$folder"
    rm -rf "$folder"
}

# Kills the processes that have inherited this sandbox's variables. Succeeds only if there were none.
kill_processes_from() {
    pids=$(grep -lszE "^(SANDBOX|LAND_CACHE_DIR)=$1(/|\$)" /proc/[0-9]*/environ | cut -d / -f 3)
    for pid in $pids; do kill -s KILL "$pid" 2>/dev/null || :; done
    [ -z "$pids" ]
}

# wait_until DESCRIPTION COMMAND...
wait_until() {
    description=$1 tries=1200
    shift
    until "$@"; do
        tries=$((tries - 1))
        [ "$tries" -gt 0 ] || fail "gave up waiting until $description"
        sleep 0.1
    done
}

exits() {
    wanted=$1 status=0
    shift
    "$@" >"$SANDBOX/said" 2>&1 || status=$?
    case " $wanted " in *" $status "*) ;; *) fail "$* exited $status: $(cat "$SANDBOX/said")" ;; esac
}
