# A Ray cluster on Linux machines that you can reach by SSH. Fill in the addresses and the user, then from the repository:
#
#   uv build --wheel
#   ray up sweeps/cluster.yaml
#   ray dashboard sweeps/cluster.yaml        # keeps a tunnel to the head node open, so go on in another terminal
#   ray job submit --address http://127.0.0.1:8265 --working-dir sweeps -- \
#       jaxmodels sweep many.toml --address auto --out '~/runs/many'
#   ray rsync-down sweeps/cluster.yaml '~/runs/many' runs/
#
# The quotes leave ~ for the head node. `ray up` again starts every node afresh, and `ray down` ends them.
cluster_name: jaxmodels
provider:
  type: local
  head_ip: HEAD_ADDRESS
  worker_ips: [WORKER_ADDRESS_1, WORKER_ADDRESS_2]
auth:
  ssh_user: USER
  ssh_private_key: ~/.ssh/id_ed25519  # the head gets a copy, with which it starts the workers
min_workers: 2
max_workers: 2
file_mounts:
  ~/jaxmodels-dist: dist
  ~/jaxmodels-ray-node.sh: sweeps/ray_node.sh
setup_commands:
  - pip install "$(ls ~/jaxmodels-dist/jaxmodels-*.whl)[cluster]"  # [cluster,cuda] where there are GPUs
  - pip install --force-reinstall --no-deps ~/jaxmodels-dist/jaxmodels-*.whl  # if only its code has changed
head_start_ray_commands:
  # Ray 2.61's newer autoscaler leaves one of these machines unused.
  - RAY_enable_autoscaler_v2=0 bash ~/jaxmodels-ray-node.sh --head --port=6379 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - bash ~/jaxmodels-ray-node.sh --address=$RAY_HEAD_IP:6379
