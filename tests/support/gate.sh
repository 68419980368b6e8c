#!/bin/sh
# The tests' gate. It is red, and says nothing, if a file holds the word BAD, if left.half and
# right.half are both there, or if the test has ordered an outage or a flake. It waits while a
# file `hold` is in the sandbox.
set -eu
tree=$(git rev-parse 'HEAD^{tree}')
echo "$$ $LAND_COMMIT $tree $(printf %s "$LAND_BRANCHES" | tr '\n' ' ')" >>"$SANDBOX/runs"
number=$(grep -n "^$$ " "$SANDBOX/runs" | tail -n 1 | cut -d: -f1)
while [ -e "$SANDBOX/hold" ] || [ -e "$SANDBOX/hold-$number" ]; do sleep 0.02; done
if [ -e "$SANDBOX/outage" ] || [ -e "$SANDBOX/flake-$number" ]; then exit 1; fi
if [ -e left.half ] && [ -e right.half ]; then exit 1; fi
if git grep -qw BAD -- . ':!.land.toml'; then exit 1; fi
echo "$tree" >>"$SANDBOX/greens"
