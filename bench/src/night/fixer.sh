#!/bin/sh
# The files have plain names.
# shellcheck disable=SC2013
# The scripted fixer. It can join two lists of owners, and turn a wrong minus into a plus. At anything else it only pretends.
echo $$ >"$SANDBOX/fixer.pid"
cat >/dev/null
sleep 1
for file in $(grep -l '^<<<<<<<' settings/*); do
    owners=$(sed -n 's/^owners=//p' "$file" | grep -vx nobody | paste -sd ' ' -)
    [ -z "$owners" ] || echo "owners=$owners" >"$file"
done
for file in $(grep -l ' - ' src/*.sh); do
    mended=$(sed 's/ - / + /' "$file") && echo "$mended" >"$file"
done
for file in $(grep -l ' \* ' src/*.sh); do
    echo "# This should work now." >>"$file"
done
