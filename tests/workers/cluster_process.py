"""A real Ray cluster on loopback, driven by words on stdin. Run it only with the variables of a private Ray."""

import os
import sys

from ray.cluster_utils import Cluster

assert os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == "0"
cluster = Cluster()
try:
    head = cluster.add_node(num_cpus=1, include_dashboard=True, dashboard_port=int(sys.argv[1]))
    node = cluster.add_node(num_cpus=1)
    print("ready", cluster.address, flush=True)
    for word in sys.stdin:
        if word.strip() == "lose":
            cluster.remove_node(node, allow_graceful=False)
        else:
            node = cluster.add_node(num_cpus=1, num_gpus=int(word.strip() == "add-gpu"))
        print("ready", flush=True)
finally:
    cluster.shutdown()
