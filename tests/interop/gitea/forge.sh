# shellcheck shell=sh
# Gitea on loopback, with one repository.

# api METHOD PATH [JSON], from the repository's own address.
api() {
    curl --silent --show-error --fail-with-body --user "$LOGIN" --request "$1" --json "${3:-}" "$API/$2"
}

# Sets $REMOTE, $API and $LOGIN.
start_forge() {
    port=$(free_ports 1)
    mkdir forge
    cat >forge/app.ini <<INI
WORK_PATH = $SANDBOX/forge
RUN_USER = $(id -un)
; CI runs the suites as root.
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = $port
ROOT_URL = http://127.0.0.1:$port/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
; The usual hash would take most of the time of each request.
PASSWORD_HASH_ALGO = pbkdf2\$1\$50
[oauth2]
ENABLED = false
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
INI
    # Gitea has git settings of its own.
    set -- env -u GIT_CONFIG_GLOBAL "$SANDBOX/gitea/bin/gitea" --config "$SANDBOX/forge/app.ini"
    exits 0 "$@" migrate
    exits 0 "$@" admin user create --username team --password only-a-test --email team@example.invalid --must-change-password=false
    start_daemon gitea "$@" web
    wait_until "Gitea listens" is_listening "$port"
    export LOGIN=team:only-a-test API="http://127.0.0.1:$port/api/v1" no_proxy=127.0.0.1
    api POST user/repos '{"name": "app", "auto_init": true, "readme": "Default", "default_branch": "main"}' >/dev/null
    API=$API/repos/team/app
    export REMOTE="http://$LOGIN@127.0.0.1:$port/team/app.git"
    protect main
}

protect() {
    api POST branch_protections "{\"rule_name\": \"$1\", \"enable_push\": false}" >/dev/null
}

# merge NUMBER STYLE DELETE_THE_BRANCH. Gitea refuses until it has checked the latest push.
merge() {
    wait_until "Gitea has merged request $1" try_to_merge "$@"
}

try_to_merge() {
    api GET "pulls/$1" >"$SANDBOX/request"
    # Gitea closes a deleted branch's requests a moment later, and with them one that has since been opened from that name.
    if [ "$(jq '.state == "closed" and (.merged | not)' "$SANDBOX/request")" = true ]; then
        echo "Gitea has closed request $1, so it is opened again"
        api PATCH "pulls/$1" '{"state": "open"}' >/dev/null
    fi
    pushed=$(git ls-remote "$REMOTE" "refs/heads/$(jq -r .head.ref "$SANDBOX/request")" "refs/pull/$1/head" | cut -f1 | uniq | wc -l)
    [ "$pushed" -eq 1 ] && api POST "pulls/$1/merge" "{\"Do\": \"$2\", \"delete_branch_after_merge\": $3}" >"$SANDBOX/said" 2>&1
}
