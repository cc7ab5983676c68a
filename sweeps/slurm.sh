#!/usr/bin/env bash
# A sweep over several Slurm nodes:  sbatch sweeps/slurm.sh sweeps/many.toml runs/many
# Submit it with jaxmodels on your PATH. If time runs out, submit it again and it goes on.
# On one node you need no Ray: run `jaxmodels sweep` itself.
#SBATCH --job-name=jaxmodels
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=16
#SBATCH --time=01:00:00
#SBATCH --no-kill
set -euo pipefail

head=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
port=$((20000 + SLURM_JOB_ID % 10000))
# Other users of the cluster can reach these ports, so the nodes share a secret.
RAY_AUTH_TOKEN=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')
export RAY_AUTH_TOKEN RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0
step=(srun --cpus-per-task="$SLURM_CPUS_PER_TASK") # Slurm 22.05 to 23.11 does not pass it on
node=(--num-cpus="$SLURM_CPUS_PER_TASK" --num-gpus="${SLURM_GPUS_ON_NODE:-0}" --block)

"${step[@]}" --nodes=1 --ntasks=1 --nodelist="$head" ray start --head --port="$port" --include-dashboard=false "${node[@]}" &
for _ in $(seq 60); do
    if (exec 3<>"/dev/tcp/$head/$port") 2>/dev/null; then break; fi
    sleep 2
done
others=$((SLURM_JOB_NUM_NODES - 1))
if ((others)); then
    # A node that is lost must not take the others with it.
    "${step[@]}" --nodes="$others" --ntasks="$others" --exclude="$head" --no-kill --kill-on-bad-exit=0 --wait=0 \
        ray start --address="$head:$port" "${node[@]}" &
fi

jaxmodels sweep "$1" --out "$2" --address "$head:$port"
