#!/bin/sh
# land's git hook. `land uninstall git` puts back what was here before. @STAMP@
hook='@HOOK@'
# Where the project's own hook is: moved "aside", in the "configured" core.hooksPath, or "nowhere".
own_hook_is='@OWN_HOOK_IS@'
installer='@INSTALLER@'

common=$(git rev-parse --path-format=absolute --git-common-dir) || exit

ask_land() {
    if command -v land >/dev/null 2>&1; then
        land hook "$hook"
    elif [ -x "$installer" ]; then
        "$installer" hook "$hook"
    elif [ "$hook" = post-checkout ]; then
        return 0
    elif [ -n "${LAND_OVERRIDE:-}" ]; then
        # The next hook that finds land moves this into the record.
        mkdir -p "$common/land" && printf '%s %s\0' "$hook" "$LAND_OVERRIDE" >>"$common/land/overrides"
    else
        echo "land: the $hook hook cannot find land, so it refuses" >&2
        echo '  next: put land on the PATH, or go on once with LAND_OVERRIDE="reason" git ...' >&2
        return 1
    fi
}

# The last core.hooksPath but land's own.
configured_folder() {
    git config --type=path --get-all core.hooksPath | {
        folder=$common/hooks
        while IFS= read -r value; do
            case $value in */land/hooks) [ -e "$value/gitconfig" ] && continue ;; esac
            folder=$value
        done
        printf '%s\n' "$folder"
    }
}

run_own_hook() {
    case $own_hook_is in
    aside) own=$common/hooks.before-land/$hook ;;
    configured) own=$(configured_folder)/$hook ;;
    *) return 0 ;;
    esac
    # A tool that has wrapped this script may call it again, under another name.
    case /$0 in
    */hooks/"$hook") ;;
    *) [ "${LAND_CHAINED:-}" != "$own" ] || return 0 ;;
    esac
    if [ -f "$own" ] && [ -x "$own" ]; then
        LAND_CHAINED=$own "$own" "$@"
    elif [ "$hook" = pre-push ] && [ -d "$common/lfs/objects" ] && command -v git-lfs >/dev/null 2>&1; then
        # Git LFS installs no hook where it finds one, and would then upload nothing.
        git lfs pre-push "$@"
    fi
}

# Another hook may be a link to the one that was here.
if [ -L "$0" ]; then
    hook=${0##*/}
fi

case $hook in
pre-push)
    # The dot keeps the last newline.
    updates=$(cat && echo .)
    printf %s "${updates%.}" | ask_land || exit
    printf %s "${updates%.}" | run_own_hook "$@"
    exit
    ;;
pre-commit) ask_land || exit ;;
post-checkout)
    # A new worktree comes from the commit of all zeros.
    case $own_hook_is:${1:-} in aside:00000000000000000000*) ask_land ;; esac
    ;;
esac
run_own_hook "$@"
