#!/bin/sh
# A suite of the tests t1 to t4, which writes a report and can run a few tests alone.
# A test fails if a *.txt file says `breaks NAME`, and every other time for `unsettles NAME`. `adds NAME` adds a test.
# Files in $SANDBOX change how it behaves. Each run adds a line to $SANDBOX/suite-runs.

kind=whole
tests="t1 t2 t3 t4 $(cat ./*.txt 2>/dev/null | sed -n 's/^adds //p' | tr '\n' ' ')"
all=$tests
if [ -n "${LAND_TESTS-}" ]; then
    kind=probe
    tests=$(cut -f 2 "$LAND_TESTS")
fi
echo "$kind $(echo "$LAND_BRANCHES" | tr '\n' ' ')" >>"$SANDBOX/suite-runs"
number=$(grep -c "^$kind" "$SANDBOX/suite-runs")

fails() {
    [ -e "$SANDBOX/$1-fails-in-$kind-$number" ] || [ -e "$SANDBOX/$1-fails-in-every-$kind" ] && return
    [ -e "$SANDBOX/$1-passes-in-every-$kind" ] && return 1
    grep -qsx "unsettles $1" ./*.txt && [ $((number % 2)) = 1 ] && return
    grep -qsx "breaks $1" ./*.txt
}

status=0
report="<testsuite>"
for test in $tests; do
    case " $all " in *" $test "*) ;; *) continue ;; esac
    if fails "$test"; then
        status=1
        report="$report<testcase classname='suite' name='$test'><failure message='$test is broken'/></testcase>"
        [ -e "$SANDBOX/stops-at-first-failure" ] && break
    else
        report="$report<testcase classname='suite' name='$test'/>"
    fi
done
[ -e "$SANDBOX/no-report-in-$kind" ] || echo "$report</testsuite>" >"$LAND_REPORT"
exit "$status"
