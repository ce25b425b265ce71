#!/bin/sh
# usage: demo.sh PINSPECT DOCSTORE [FILE...]
# Starts docstore, shows its pins, cards and classes, and ends it.
set -eu
pinspect=$1 docstore=$2
shift 2

pipes=$(mktemp -d)
trap 'rm -rf "$pipes"' EXIT
mkfifo "$pipes/in" "$pipes/out"

# docstore ends with its input, so it cannot outlive this script.
"$docstore" --allow-tracing "$@" <"$pipes/in" >"$pipes/out" &
pid=$!
exec 3>"$pipes/in" 4<"$pipes/out"
read -r greeting <&4
echo "docstore: $greeting"

for command in pins cards histogram; do
    printf '\n$ pinspect --pid %s %s\n' "$pid" "$command"
    "$pinspect" --pid "$pid" "$command"
done

exec 3>&-
wait "$pid"
