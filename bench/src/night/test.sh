#!/bin/sh
# shellcheck source=/dev/null
# The project's test runner. It runs each file in tests/, or those that $LAND_TESTS names, and writes a JUnit report.
for file in src/*.sh; do . "./$file"; done
if [ -n "${LAND_TESTS-}" ]; then names=$(cut -f2 "$LAND_TESTS"); else names=$(ls tests) && sleep 0.5; fi

status=0 cases=
for name in $names; do
    [ -e "tests/$name" ] || continue
    failure=
    if [ -e "$SANDBOX/outage" ]; then
        failure="the database does not answer"
    elif ! . "./tests/$name"; then
        failure="wrong result"
    fi
    [ -z "$failure" ] || { status=1 && echo "FAILED $name: $failure"; }
    cases="$cases<testcase classname=\"tests\" name=\"$name\">${failure:+<failure message=\"$failure\"/>}</testcase>"
done
echo "<testsuite>$cases</testsuite>" >"${LAND_REPORT:-/dev/null}"
exit $status
