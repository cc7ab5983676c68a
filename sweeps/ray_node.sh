#!/usr/bin/env bash
# For cluster.yaml: `ray start` with these arguments, in place of the node that this script last started here.
# Any other Ray on the machine is left alone.
set -euo pipefail
cd ~

if [ -f jaxmodels-ray.pid ] && old=$(cat jaxmodels-ray.pid) && grep -qsa -- --block "/proc/$old/cmdline"; then
    kill "$old"
    tail --pid="$old" -f /dev/null
fi
rm -f jaxmodels-ray.log
setsid ray start --block "$@" >jaxmodels-ray.log 2>&1 </dev/null &
echo $! >jaxmodels-ray.pid

until grep -qs "Ray runtime started" jaxmodels-ray.log; do
    if ! kill -0 $! 2>/dev/null; then
        cat jaxmodels-ray.log >&2
        exit 1
    fi
    sleep 1
done
