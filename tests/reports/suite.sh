#!/bin/sh
# A test tool. Each line of a `*.tests` file is a test: its name, a tab, and its body. It fails if that has the
# word BAD, and is skipped if it has SKIP or if the file `skipped` lists the test. The file `deselected` lists tests
# that it leaves out. With an argument it runs only the files that changed since LAND_BASE.
set -eu
if [ -n "${LAND_TESTS:-}" ]; then echo probe; else echo whole; fi >>"$SANDBOX/suite-runs"
if [ $# -gt 0 ]; then files=$(git diff --name-only --diff-filter=d "$LAND_BASE" -- '*.tests'); else files=$(git ls-files '*.tests'); fi
# shellcheck disable=SC2086
awk -F '\t' '
    function xml(text) { gsub(/&/, "\\&amp;", text); gsub(/</, "\\&lt;", text); gsub(/"/, "\\&quot;", text); return text }
    BEGIN {
        while ((getline name <"skipped") > 0) skipped[name]
        while ((getline name <"deselected") > 0) deselected[name]
        if (ENVIRON["LAND_TESTS"]) while ((getline name <ENVIRON["LAND_TESTS"]) > 0) wanted[name]
        print "<testsuite>"
    }
    $1 in deselected || (ENVIRON["LAND_TESTS"] && !((FILENAME "\t" $1) in wanted)) { next }
    {
        printf "<testcase classname=\"%s\" name=\"%s\">", FILENAME, xml($1)
        if ($2 ~ /SKIP/ || $1 in skipped) printf "<skipped/>"
        else if ($2 ~ /BAD/) { printf "<failure message=\"%s\"/>", xml($2); status = 1 }
        print "</testcase>"
    }
    END { print "</testsuite>"; exit status }
' $files /dev/null >"$LAND_REPORT"
