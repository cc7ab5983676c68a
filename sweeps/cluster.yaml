# A Ray cluster on machines that you can reach by SSH. Fill in the addresses and the user, then from the repository:
#
#   uv build --wheel
#   ray up sweeps/cluster.yaml
#   ray dashboard sweeps/cluster.yaml        # keeps a tunnel to the head node open
#   ray job submit --address http://127.0.0.1:8265 --working-dir sweeps -- \
#       jaxmodels sweep many.toml --address auto --out '$HOME/runs/many'
#   ray rsync-down sweeps/cluster.yaml '~/runs/many' runs/
#
# --out must be outside the working directory, which Ray deletes after the job.
cluster_name: jaxmodels
provider:
  type: local
  head_ip: HEAD_ADDRESS
  worker_ips: [WORKER_ADDRESS_1, WORKER_ADDRESS_2]
auth:
  ssh_user: USER
min_workers: 2
max_workers: 2
file_mounts:
  ~/jaxmodels-dist: dist
setup_commands:
  - pip install "$(ls ~/jaxmodels-dist/jaxmodels-*.whl)[cluster]"  # [cluster,cuda] where there are GPUs
head_start_ray_commands:
  - ray start --head --port=6379 --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray start --address=$RAY_HEAD_IP:6379
